format: 1
esmac_version: 0.2.0
name: go-to-goal
task: go-to-goal
robot: turtlebot3-burger
mode: null
cell: null
worlds:
- format: 1
  name: room
  map:
    image: data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAADwAAAAyCAAAAAAlnefeAAAAOUlEQVR4nO3VsQ0AMAgDQYf9dw4STABuKP77k0vHNwoZgcFg8F38Ku2wtQwe4v4j7bC1DAaDwedxAlIWQimqwMHoAAAAAElFTkSuQmCC
    resolution: 0.05
    origin:
    - 0.0
    - 0.0
    - 0.0
    negate: 0
    occupied_thresh: 0.65
    free_thresh: 0.25
    mode: trinary
  obstacles: []
  lights: []
  start: null
  spacing:
    between_lights: 0.0
    light_to_start: 0.0
    path_to_goal:
    - 1.0
    - 8.0
start: null
noise: 0.05
broken_sensors:
  stuck: 0
  random: 0
actuation_noise: 0.0
malfunctioning_joints: []
goal: null
method: adaptive
start_from: null
generations: 4
population: 4
episodes: 2
select_on: guidance
selection: merit
objectives: []
seed: 0
simulator: builtin
gazebo_generations: 0
gazebo_episodes: 2
finals:
  builtin_episodes: 4
  gazebo_finalists: 8
  gazebo_episodes: 20
report:
  builtin_episodes: 8
  gazebo_episodes: 100
esmac:
  islands: null
  epoch: 45
  max_states: 5
  state_cost: 0.02
  comparison_cost: 0.001
  weight_cost: 0.0003
  weight_allowance: 24
esp:
  networks: 3
  hidden: null
  planner_hidden: 0
  recurrent: false
  trials: 2
  credit: best
  mutation: 0.7
  stagnation: 10
  restart: 12
  weight_cost: 0.0003
neat:
  network: feed-forward
  connectivity: full
  initial_bias: true
  max_hidden: 64
  add_node: 0.05
  add_connection: 0.2
  add_bias: 0.1
  disable_connection: 0.02
  weight_spread: 1.0
  weight_limit: 30.0
  weight_perturb: 0.8
  weight_redraw: 0.02
  weight_step: 1.5
  step_halvings: 3
  time_constant_limit: 50.0
  time_constant_perturb: 0.3
  time_constant_step: 0.3
  species: 10
  structure_weight: 0.7
  stagnation: 15
  selection_pressure: 4
  elites: 1
  parents: 0.2
  crossover: 0.75
  interspecies: 0.001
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
