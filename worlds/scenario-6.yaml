# The thesis' second evaluation world: one winding path to the light.
format: 1
obstacles:
  - {box: [8, 0.1], at: [2.5, 5]}
  - {box: [8, 0.1], at: [2.5, 0]}
  - {box: [0.1, 5], at: [-1.5, 2.5]}
  - {box: [0.1, 5], at: [6.5, 2.5]}
  - {box: [2, 0.5], at: [0.5, 3.5]}
  - {box: [0.5, 2.5], at: [0.75, 2.5]}
  - {box: [1, 0.5], at: [2.75, 2]}
  - {box: [0.5, 2.5], at: [3.5, 1]}
  - {box: [0.5, 1.5], at: [2.5, 4.5]}
lights:
  - {at: [5, 2.5], height: 1.5, intensity: 3}
start: {at: [0, 2.5], yaw: 0}
