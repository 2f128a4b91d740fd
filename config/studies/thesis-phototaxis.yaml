# Figures 5.3 and 5.5 to 5.13, and tables 5.2 to 5.7 of the thesis.
format: 1
experiment: thesis
variants:
  standard-3: {}
  standard-5: {thesis.states: 5}
  perceptron: {method: perceptron}
  hidden-layer: {method: hidden-layer}
  seeded: {start_from: thesis-seed}
  selector: {method: selector}
  adaptive: {method: adaptive}
tests:
  scenario 1: {worlds: scenario-1, episodes: 100}
  scenario 2: {worlds: scenario-2, episodes: 100}
  scenario 3: {worlds: scenario-3, episodes: 100}
  scenario 4: {worlds: scenario-4, episodes: 100}
  scenario 5: {worlds: scenario-5, episodes: 100}
  scenario 6: {worlds: scenario-6, episodes: 100}
  noisy scenario 1: {worlds: scenario-1, episodes: 100, noise: 0.2}
  noisy scenario 2: {worlds: scenario-2, episodes: 100, noise: 0.2}
  noisy scenario 3: {worlds: scenario-3, episodes: 100, noise: 0.2}
  noisy scenario 4: {worlds: scenario-4, episodes: 100, noise: 0.2}
  noisy scenario 5: {worlds: scenario-5, episodes: 100, noise: 0.2}
  noisy scenario 6: {worlds: scenario-6, episodes: 100, noise: 0.2}
  random: {worlds: random-obstacles, noise: 0.2}
