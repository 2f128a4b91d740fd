# A wide U that opens away from the goal, with the start inside or in front of the U.
format: 1
obstacles:
  - {box: [8.2, 0.1], at: [0, 2.85]}
  - {box: [8.2, 0.1], at: [0, -2.85]}
  - {box: [0.1, 5.6], at: [4.05, 0]}
  - {box: [0.1, 5.6], at: [-4.05, 0]}
  - box: [{uniform: [0.3, 0.6]}, 2.9]
    at: [-0.6, 0]
    clearance: 0.3
  - box: [{uniform: [1.4, 2.2]}, {uniform: [0.3, 0.6]}]
    at: [-1.3, 1.3]
    clearance: 0.3
  - box: [{uniform: [1.4, 2.2]}, {uniform: [0.3, 0.6]}]
    at: [-1.3, -1.3]
    clearance: 0.3
lights:
  - {at: [{uniform: [1, 3.4]}, {uniform: [-2.2, 2.2]}]}
start:
  at: [{uniform: [-3.4, -1]}, {uniform: [-1.5, 1.5]}]
  yaw: {uniform: [-3.1415927, 3.1415927]}
spacing: {light_to_start: 3}
