# The champion of `esmac evolve cued-choice`, which takes a minute to evolve.
format: 1
robot: footbot
kind: state-machine
start: state_0
ties: first
states:
  state_0:
    outputs:
      left: {bias: 1.57, light_3: -5.63}
      right: {bias: -1.13, prox_1: -4.31, light_0: 5.04, light_2: 4.26}
    transitions:
      - {to: state_1, when: cue > 0.149}
  state_1:
    outputs:
      left: {bias: -1.38, light2_1: 7.15, light2_9: 5.31}
      right: {bias: -3.85, prox_3: -4.06, light_7: -3.87}

task: cued-choice
noise: 0.05
worlds:
- two-lights
report:
  seed: 0
  builtin_episodes: 1000
  gazebo_episodes: 100
