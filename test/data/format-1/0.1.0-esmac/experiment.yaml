format: 1
esmac_version: 0.1.0
name: phototaxis
task: phototaxis
robot: footbot
worlds:
- format: 1
  name: room
  obstacles:
  - box:
    - 0.5
    - 1.0
    at:
    - 1.5
    - uniform:
      - -1.0
      - 1.0
    yaw: 0.0
    height: 0.1
    clearance: 0.0
  lights:
  - at:
    - 3.0
    - 0.0
    height: 1.5
    intensity: 3.0
  start:
    at:
    - 0.0
    - 0.0
    yaw: 0.0
  spacing:
    between_lights: 0.0
    light_to_start: 0.0
start: null
noise: 0.2
broken_sensors:
  stuck: 0
  random: 0
method: esmac
start_from: null
generations: 6
population: 4
episodes: 2
select_on: guidance
seed: 0
simulator: builtin
gazebo_generations: 0
gazebo_episodes: 2
finals:
  builtin_episodes: 8
  gazebo_finalists: 8
  gazebo_episodes: 20
report:
  builtin_episodes: 40
  gazebo_episodes: 100
esmac:
  islands: 1
  epoch: 5
  max_states: 5
  state_cost: 0.02
  comparison_cost: 0.001
  weight_cost: 0.0003
  weight_allowance: 24
thesis:
  states: 3
  hidden: 24
  elites: 2
  parents: 0.2
  crossover: 1.0
  weight_limit: 2.0
  weight_spread: 2.0
  weight_perturb: 0.8
  weight_step: 0.5
  weight_redraw: 0.1
  bias_limit: 1.0
  bias_spread: 1.0
  bias_perturb: 0.7
  bias_step: 0.5
  bias_redraw: 0.1
  threshold_perturb: 0.8
  threshold_step: 0.5
  threshold_redraw: 0.1
  input_redraw: 0.5
  comparator_redraw: 0.5
  enabled_redraw: 0.01
  and_or_redraw: 0.05
  add_condition: 0.2
  remove_condition: 0.2
  max_states: 5
  add_state: 0.05
  remove_state: 0.05
  add_transition: 0.05
  remove_transition: 0.05
  structure_weight: 0.5
  species_threshold: 2.0
  state_cost: 0.0
  state_use_reward: 0.0
