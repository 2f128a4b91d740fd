# The example's method against two of esmac's own, on a small budget.
format: 1
experiment: phototaxis
set: {generations: 90, population: 64}
seeds: 5
methods: [perceptron, hill-climber, esmac]
