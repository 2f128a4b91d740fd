format: 1
robot: iiwa14
mode: ik-velocity
kind: team
design: self-regulating
networks:
  network_0:
    outputs:
      x: {to_drop_x: 0.535}
      y: {to_drop_y: 0.535}
      z: {bias: -0.397, to_cube_z: 0.007}
      activation: {bias: -0.217, to_cube_z: -1.957, to_drop_z: -1.412, length(to_cube): -2.593, horizontal(to_drop): -1.911}
      termination: {to_cube_z: 0.817, to_drop_z: -0.638, horizontal(to_drop): -0.239}
  network_1:
    outputs:
      x: {}
      y: {}
      z: {to_cube_z: -0.265, to_drop_z: -0.489}
      activation: {bias: -1.261, to_cube_z: -0.749, to_drop_z: -0.302, length(to_cube): -0.019, horizontal(to_drop): -0.413}
      termination: {to_cube_z: 0.556, to_drop_z: -0.371, length(to_cube): -1.266, horizontal(to_cube): 0.897}

task: grab-and-insert
noise: 0.0
