# The proposal's figure 9: actuation noise in training, against a malfunctioning joint.
format: 1
experiment: reach
set: {generations: 60, population: 100, finals.builtin_episodes: 256, malfunctioning_joints: []}
seeds: 9
variants:
  sigma 0: {actuation_noise: 0}
  sigma 0.01: {actuation_noise: 0.01}
  sigma 0.1: {actuation_noise: 0.1}
  sigma 0.25: {actuation_noise: 0.25}
tests:
  malfunction: {malfunctioning_joints: [1, 2, 4]}
