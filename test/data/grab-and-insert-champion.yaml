# The champion of `esmac evolve grab-and-insert`, which takes minutes to evolve.
format: 1
robot: iiwa14
mode: ik-velocity
kind: state-machine
start: state_0
ties: first
states:
  state_0:
    outputs:
      x: {to_cube_x: 0.84}
      y: {to_cube_y: 0.84}
      z: {to_cube_z: 0.56}
    transitions:
      - {to: state_1, when: steps_in_state > 30}
  state_1:
    outputs:
      x: {to_drop_x: 0.17}
      y: {to_drop_y: 0.17}
      z: {bias: 0.5}
    transitions:
      - {to: state_2, when: steps_in_state > 30}
  state_2:
    outputs:
      x: {to_drop_x: 0.64}
      y: {to_drop_y: 0.64}
      z: {to_drop_z: 0.24}

task: grab-and-insert
noise: 0.0
report:
  seed: 0
  builtin_episodes: 1000
  gazebo_episodes: 100
