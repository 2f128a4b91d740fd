# The default method against a perceptron, on the built-in foraging experiment. It takes ten minutes.
format: 1
experiment: foraging
methods: [perceptron, esmac]
