# The proposal's figure 7: kinds of network in `reach`.
format: 1
experiment: reach
set: {generations: 60, population: 100, finals.builtin_episodes: 256, malfunctioning_joints: []}
seeds: 9
variants:
  feed-forward: {neat.network: feed-forward}
  recurrent: {neat.network: recurrent}
  ctrnn: {neat.network: ctrnn}
