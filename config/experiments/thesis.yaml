# The thesis' own run: its settings, its score and its four training worlds, without noise.
format: 1
task: phototaxis
worlds: [scenario-1, scenario-2, scenario-3, scenario-4]
noise: 0
method: standard
generations: 100
population: 100
episodes: 4
select_on: score
thesis:
  crossover: 0 # the thesis describes crossover, but its runs used none
finals: {builtin_episodes: 64}
