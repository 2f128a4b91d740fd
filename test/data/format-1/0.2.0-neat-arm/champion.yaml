format: 1
robot: iiwa14
mode: ik-velocity
kind: network
outputs:
  x: {to_drop_x: 0.088}
  y: {to_drop_y: 0.605}
  z: {to_drop_z: 0.052}

task: insert
noise: 0.0
