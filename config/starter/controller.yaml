# yaml-language-server: $schema=schemas/controller.json
# A hand-written controller. Score it with: esmac evaluate controller.yaml
# Each output is tanh(bias + weighted inputs). light_0 to light_5 see the goal on the left, and the others on the right.
format: 1
robot: robot.yaml
task: go-to-goal
worlds: [world.yaml]
start: seek
states:
  seek:
    outputs:
      left: {bias: 1, light_2: -2, light_9: 1, prox_1: 2, prox_10: -2}
      right: {bias: 1, light_9: -2, light_2: 1, prox_10: 2, prox_1: -2}
    transitions:
      - {to: turn, when: prox_0 > 0.7 or prox_11 > 0.7}
  turn:
    outputs: {left: {bias: -0.6}, right: {bias: 0.6}}
    transitions:
      - {to: seek, when: prox_0 < 0.5 and prox_11 < 0.5}
