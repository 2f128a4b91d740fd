# Reach the light, given only the brightness at the goal.
format: 1
task: phototaxis
generations: 270
goal:
  readings: {mean(light): 0.18}
