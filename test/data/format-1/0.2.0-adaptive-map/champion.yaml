format: 1
robot: turtlebot3-burger
kind: state-machine
start: state_0
ties: first
states:
  state_0:
    outputs:
      left: {bias: -1, prox_0: 1.809, prox_1: -0.211, prox_2: 2, prox_3: -1.742,
             prox_4: 2, prox_5: 1.694, prox_6: -2, prox_7: -0.344, prox_8: -1.827,
             prox_9: -0.396, prox_10: 0.255, prox_11: 1.457, light_0: -1.696, light_1: -0.025,
             light_2: 1.77, light_3: 0.435, light_4: 0.752, light_5: -0.855, light_6: 0.212,
             light_7: -1.385, light_8: 0.098, light_9: -1.468, light_10: 0.367, light_11: -2}
      right: {bias: -0.775, prox_0: -1.223, prox_1: -1.794, prox_2: 0.278, prox_3: 1.754,
              prox_4: 0.334, prox_5: -0.592, prox_6: 0.962, prox_7: -1.898, prox_8: 0.728,
              prox_9: -1.868, prox_10: 1.226, prox_11: -0.871, light_0: -1.911, light_1: 1.625,
              light_2: 0.12, light_3: -0.072, light_4: 1.238, light_5: -2, light_6: -1.993,
              light_7: -1.795, light_8: 1.778, light_9: 1.049, light_10: 0.787, light_11: -0.431}

task: go-to-goal
noise: 0.05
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
