# Staggered walls between the start and the goal, each with a gap at one end.
format: 1
obstacles:
  - {box: [8.2, 0.1], at: [0, 2.85]}
  - {box: [8.2, 0.1], at: [0, -2.85]}
  - {box: [0.1, 5.6], at: [4.05, 0]}
  - {box: [0.1, 5.6], at: [-4.05, 0]}
  - box: [{uniform: [0.2, 0.6]}, {uniform: [1.5, 3.6]}]
    at: [{uniform: [-1.8, -1]}, {uniform: [-1.6, 1.6]}]
    clearance: 0.3
  - box: [{uniform: [0.3, 1.2]}, {uniform: [0.3, 1]}]
    at: [{uniform: [-0.3, 0.3]}, {uniform: [-2, 2]}]
    clearance: 0.3
  - box: [{uniform: [0.2, 0.6]}, {uniform: [1.5, 3.6]}]
    at: [{uniform: [1, 1.8]}, {uniform: [-1.6, 1.6]}]
    clearance: 0.3
lights:
  - {at: [{uniform: [2.4, 3.4]}, {uniform: [-2.2, 2.2]}]}
start:
  at: [{uniform: [-3.4, -2.2]}, {uniform: [-2.2, 2.2]}]
  yaw: {uniform: [-3.1415927, 3.1415927]}
spacing: {light_to_start: 3}
