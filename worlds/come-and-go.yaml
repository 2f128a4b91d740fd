# The thesis' long hall, with a low light in an alcove and a random start.
format: 1
obstacles:
  - {box: [19, 0.1], at: [-3.5, 7]}
  - {box: [19, 0.1], at: [-3.5, -2]}
  - {box: [0.1, 9], at: [-13, 2.5]}
  - {box: [0.2, 2.2], at: [6, 2.5]}
  - {box: [1.5, 0.2], at: [5.25, 1.5]}
  - {box: [1.5, 0.2], at: [5.25, 3.5]}
  - {box: [0.2, 4.2], at: [4.5, -0.5]}
  - {box: [0.2, 4.2], at: [4.5, 5.5]}
lights:
  - {at: [5, 2.5], height: 0.5, intensity: 3}
start:
  at: [{uniform: [-1.5, 1.5]}, {uniform: [-0.5, 5.5]}]
  yaw: {uniform: [-1.5707964, 1.5707964]}
