# Reach the light past four boxes that move in every episode, under sensor noise.
format: 1
task: phototaxis
worlds: [random-obstacles]
generations: 405
esmac: {weight_allowance: 24}
