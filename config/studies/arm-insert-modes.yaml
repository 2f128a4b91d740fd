# The proposal's figure 14: joint control against IK in `insert`.
format: 1
experiment: insert
set: {generations: 60, population: 100, finals.builtin_episodes: 256}
seeds: 9
variants:
  IK velocity: {mode: ik-velocity}
  IK position: {mode: ik-position}
  joint velocity: {mode: joint-velocity, neat.connectivity: full}
