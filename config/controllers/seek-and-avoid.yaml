# An example to start from: drive to the light, and turn away from whatever is close ahead.
format: 1
robot: footbot
kind: state-machine
start: seek
states:
  seek: # a light on one side slows that side's wheel
    outputs:
      left:  {bias: 3, light_4: -10}
      right: {bias: 3, light_7: -10}
    transitions:
      - {to: avoid, when: prox_0 > 0.5 or prox_11 > 0.5 or prox_1 > 0.5 or prox_10 > 0.5}
  avoid: # spins right while an obstacle is ahead on the left, and otherwise veers left
    outputs:
      left:  {bias: 1}
      right: {bias: 4, prox_0: -10, prox_1: -10}
    transitions:
      - to: seek
        when: prox_0 < 0.5 and prox_11 < 0.5 and prox_1 < 0.5 and prox_10 < 0.5 and steps_in_state > 4
