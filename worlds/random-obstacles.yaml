# The thesis' random world: four boxes, each shifted by up to 1 m in every episode.
format: 1
obstacles:
  - {box: [8, 0.1], at: [2.5, 5]}
  - {box: [8, 0.1], at: [2.5, 0]}
  - {box: [0.1, 5], at: [-1.5, 2.5]}
  - {box: [0.1, 5], at: [6.5, 2.5]}
  - {box: [0.5, 2.5], at: [1, {uniform: [1.5, 3.5]}]}
  - {box: [0.5, 2.5], at: [3.5, {uniform: [1.5, 3.5]}]}
  - {box: [0.5, 1.5], at: [2.25, {uniform: [0.5, 2.5]}]}
  - {box: [0.5, 1.5], at: [2.25, {uniform: [2.5, 4.5]}]}
lights:
  - {at: [5, 2.5], height: 1.5, intensity: 3}
start: {at: [0, 2.5], yaw: 0}
