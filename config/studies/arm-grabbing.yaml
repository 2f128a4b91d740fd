# The proposal's figure 17: `insert` against `grab-and-insert`.
format: 1
experiment: insert
set: {generations: 60, population: 100, finals.builtin_episodes: 256}
seeds: 9
variants:
  insert: {task: insert}
  grab-and-insert: {task: grab-and-insert}
