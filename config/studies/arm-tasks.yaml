# The proposal's figure 11: `reach` against `insert`, with joint velocities.
format: 1
experiment: reach
set: {generations: 60, population: 100, finals.builtin_episodes: 256, malfunctioning_joints: []}
seeds: 9
variants:
  reach: {task: reach}
  insert: {task: insert}
