# The proposal's figure 8: the initial networks' connections in `reach`.
format: 1
experiment: reach
set: {generations: 60, population: 100, finals.builtin_episodes: 256, malfunctioning_joints: []}
seeds: 9
variants:
  full: {neat.connectivity: full}
  partial: {neat.connectivity: partial}
  minimal: {neat.connectivity: minimal}
