# The proposal's figure 15: the initial networks' connections in `insert`.
format: 1
experiment: insert
set: {generations: 60, population: 100, finals.builtin_episodes: 256}
seeds: 9
variants:
  partial: {neat.connectivity: partial}
  full: {neat.connectivity: full}
  minimal: {neat.connectivity: minimal}
