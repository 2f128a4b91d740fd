# What the thesis proposes: a cost for each state, adaptive selectors, a reward for using states, broken sensors.
format: 1
experiment: thesis
set: {method: adaptive}
variants:
  adaptive: {}
  state cost: {thesis.state_cost: 10}
  state use reward: {thesis.state_use_reward: 30}
  adaptive selectors: {method: adaptive-selector}
  trained with a broken sensor: {broken_sensors.random: 1}
tests:
  random: {worlds: random-obstacles, noise: 0.2}
  a stuck sensor: {broken_sensors: {stuck: 1}}
  a random sensor: {broken_sensors: {random: 1}}
