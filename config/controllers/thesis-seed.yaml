# The seed of the thesis' section 5.2.1: go to the light, and first turn away from any obstacle.
# The thesis gives only its structure, so the numbers are chosen here. A proximity reading is 0 or above 0.6,
# and so a threshold of 0.4 means "sees something", under noise of 0.2 too.
format: 1
robot: footbot
kind: state-machine
start: go_to_light
states:
  go_to_light:
    outputs:
      left:  {bias: 1, light_1: -1, light_3: -2, light_5: -2, light_8: 1, light_10: 1}
      right: {bias: 1, light_1: 1, light_3: 1, light_6: -2, light_8: -2, light_10: -1}
    transitions:
      - {to: turn_right, when: prox_0 > 0.4 or prox_1 > 0.4}
      - {to: turn_left, when: prox_11 > 0.4}
  turn_right:
    outputs:
      left:  {bias: 1}
      right: {bias: 1, prox_0: -2, prox_1: -1, prox_11: -1}
    transitions:
      - to: go_to_light
        when: prox_11 < 0.4 and prox_0 < 0.4 and prox_1 < 0.4 and prox_2 < 0.4 and prox_3 < 0.4
  turn_left:
    outputs:
      left:  {bias: 1, prox_0: -1, prox_10: -1, prox_11: -2}
      right: {bias: 1}
    transitions:
      - to: go_to_light
        when: prox_0 < 0.4 and prox_11 < 0.4 and prox_10 < 0.4 and prox_9 < 0.4 and prox_8 < 0.4
