# A pocket that opens to one side, with the goal anywhere outside it.
format: 1
obstacles:
  - {box: [8.2, 0.1], at: [0, 2.85]}
  - {box: [8.2, 0.1], at: [0, -2.85]}
  - {box: [0.1, 5.6], at: [4.05, 0]}
  - {box: [0.1, 5.6], at: [-4.05, 0]}
  - box: [{uniform: [0.3, 0.6]}, {uniform: [1.6, 2.8]}]
    at: [-0.9, 0]
    clearance: 0.3
  - box: [{uniform: [0.3, 0.6]}, {uniform: [1.6, 2.8]}]
    at: [0.9, 0]
    clearance: 0.3
  - box: [2.2, {uniform: [0.3, 0.6]}]
    at: [0, -0.9]
    clearance: 0.3
lights:
  - {at: [{uniform: [-3.4, 3.4]}, {uniform: [-2.2, 2.2]}]}
start:
  at: [{uniform: [-0.5, 0.5]}, {uniform: [-0.5, 1]}]
  yaw: {uniform: [-3.1415927, 3.1415927]}
spacing: {light_to_start: 2.5}
