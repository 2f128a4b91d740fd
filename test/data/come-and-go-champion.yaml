# The champion of `esmac evolve come-and-go`, which takes a minute to evolve.
format: 1
robot: footbot
kind: state-machine
start: state_0
ties: first
states:
  state_0:
    outputs:
      left: {bias: 3.33, prox_0: -3.83, prox_4: 1.67, prox_8: 2.42, prox_9: -1.17,
             prox_11: -3.43, light_1: -5.08, light_2: -2.07, light_8: 2.91, light_10: 2.12}
      right: {bias: 2.6, prox_0: -1.65, prox_1: -2.38, prox_8: 1.78, light_2: 3.93,
              light_9: -2.02, light_10: -2.05}

task: come-and-go
noise: 0.2
worlds:
- come-and-go
report:
  seed: 0
  builtin_episodes: 1000
  gazebo_episodes: 100
