format: 1
robot: footbot
kind: state-machine
start: state_0
ties: first
states:
  state_0:
    outputs:
      left: {bias: 0.21, prox_0: -0.27, prox_1: 0.03, prox_2: 0.17, prox_3: 0.96,
             prox_4: -0.05, prox_5: 0.43, prox_6: 0.09, prox_7: 0.25, prox_8: -0.17,
             prox_9: 1.35, prox_11: 0.71, light_0: 0.21, light_1: 0.02, light_2: -0.44,
             light_3: 0.42, light_4: -0.47, light_5: 0.07, light_6: -0.01, light_7: -0.5,
             light_8: -0.73, light_9: -0.18, light_10: -0.05, light_11: -0.28}
      right: {bias: 0.06, prox_0: -0.15, prox_1: -0.19, prox_2: 0.15, prox_3: 0.05,
              prox_4: 0.64, prox_5: -0.15, prox_6: 0.18, prox_7: -0.01, prox_8: 0.33,
              prox_9: -0.35, prox_10: -0.06, prox_11: -0.67, light_1: 0.04, light_2: 0.27,
              light_3: -0.32, light_4: -0.79, light_5: -0.31, light_6: -0.34, light_7: -0.21,
              light_8: -0.45, light_9: -0.13, light_10: 0.8, light_11: 0.11}

task: phototaxis
noise: 0.2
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
