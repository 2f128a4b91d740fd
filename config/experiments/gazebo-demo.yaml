# Small enough to evolve in Gazebo alone in a few minutes: reach the light in an empty arena.
format: 1
task: phototaxis
worlds: [scenario-1]
simulator: gazebo
method: standard
generations: 10
population: 20
episodes: 1
finals: {gazebo_finalists: 4, gazebo_episodes: 4}
report: {gazebo_episodes: 20}
thesis: {states: 1}
