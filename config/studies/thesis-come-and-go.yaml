# Figures 5.1 and 5.2, and table 5.1 of the thesis.
format: 1
experiment: thesis
set: {task: come-and-go, worlds: come-and-go, noise: 0.2}
variants:
  standard-3: {}
  standard-5: {thesis.states: 5}
  perceptron: {method: perceptron}
  hidden-layer: {method: hidden-layer}
