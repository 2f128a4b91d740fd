# The champion of `esmac evolve foraging`, which takes a minute to evolve.
format: 1
robot: footbot
kind: state-machine
start: state_0
ties: first
states:
  state_0:
    outputs:
      left: {bias: -0.26, prox_2: 2.71, prox_3: 2.63, prox_4: 7.11, prox_6: -0.87,
             prox_8: 2.44, prox_11: -4.25, source_1: -6.58, source_2: -5.32, source_3: -3.51,
             source_4: -5.49, source_5: -2.84, source_6: -3.32, source_8: -6.28, source_10: 4.29,
             source_11: 5.54, nest_0: 0.75, nest_4: 5.36, nest_7: 3.17, nest_9: 6.13,
             nest_10: 2.15}
      right: {bias: 0.96, prox_0: -0.65, prox_1: -8.56, prox_2: -4.88, prox_4: 4.46,
              prox_8: 2.61, prox_9: 0.55, prox_10: 3.37, source_0: 4.8, source_1: 3.22,
              source_2: 6.4, source_3: 7.75, source_5: 9.12, source_6: -2.47, source_7: 2.04,
              source_9: 6.01, source_10: 7.38, source_11: 3.7, nest_0: -4.15, nest_2: -5.56,
              nest_4: 4.97, nest_5: 1.44, nest_6: -4.8, nest_8: 4.85}
    transitions:
      - {to: state_1, when: carrying > 0.585}
      - {to: state_1, when: steps_in_state > 173}
  state_1:
    outputs:
      left: {bias: -3.64, prox_1: -7.11, prox_2: -8.49, prox_3: -0.98, prox_4: -2.7,
             prox_8: 3.61, prox_11: 1.72, source_1: 4.97, source_2: -5.47, source_3: -9.62,
             source_4: -7.26, source_5: -9.11, source_6: -7.93, source_7: -9.48, source_8: -3.35,
             source_9: -4.91, source_10: -1.17, nest_0: 7.1, nest_1: 9.41, nest_2: 8.49,
             nest_4: 4.8, nest_5: 2.55, nest_7: -7.55, nest_10: 3.4, nest_11: 6.07,
             carrying: 0.14}
      right: {bias: 1.13, prox_0: 2.59, prox_4: 1.07, prox_5: 2.56, prox_6: 3.47,
              prox_8: -6.13, prox_9: -0.99, source_1: -0.76, source_3: -6.71, source_4: -2.56,
              source_6: 2.44, source_8: -3.04, source_9: -2.8, nest_1: -4.9, nest_2: -6.64,
              nest_3: -7.42, nest_4: -4.93, nest_5: -3.53, nest_8: 9.78, nest_11: -3.87}
    transitions:
      - {to: state_0, when: carrying < 0.761}

task: foraging
noise: 0.05
worlds:
- two-lights-and-boxes
report:
  seed: 0
  builtin_episodes: 1000
  gazebo_episodes: 100
