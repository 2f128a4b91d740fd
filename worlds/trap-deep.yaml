# A deep, narrow U that opens away from the goal, with the start inside or in front of the U.
format: 1
obstacles:
  - {box: [8.2, 0.1], at: [0, 2.85]}
  - {box: [8.2, 0.1], at: [0, -2.85]}
  - {box: [0.1, 5.6], at: [4.05, 0]}
  - {box: [0.1, 5.6], at: [-4.05, 0]}
  - box: [{uniform: [0.3, 0.6]}, 2.0]
    at: [-0.4, 0]
    clearance: 0.3
  - box: [{uniform: [2.2, 2.8000000000000003]}, {uniform: [0.3, 0.6]}]
    at: [-1.5, 0.85]
    clearance: 0.3
  - box: [{uniform: [2.2, 2.8000000000000003]}, {uniform: [0.3, 0.6]}]
    at: [-1.5, -0.85]
    clearance: 0.3
lights:
  - {at: [{uniform: [1, 3.4]}, {uniform: [-2.2, 2.2]}]}
start:
  at: [{uniform: [-3.2, -0.8]}, {uniform: [-0.8, 0.8]}]
  yaw: {uniform: [-3.1415927, 3.1415927]}
spacing: {light_to_start: 3}
