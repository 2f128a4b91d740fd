# The square and lights of `two-lights`, with three small boxes.
format: 1
obstacles:
  - {box: [6.2, 0.1], at: [0, 3.05]}
  - {box: [6.2, 0.1], at: [0, -3.05]}
  - {box: [0.1, 6], at: [3.05, 0]}
  - {box: [0.1, 6], at: [-3.05, 0]}
  - {box: [0.3, 0.3], at: [{uniform: [-2.85, 2.85]}, {uniform: [-2.85, 2.85]}], clearance: 0.6}
  - {box: [0.3, 0.3], at: [{uniform: [-2.85, 2.85]}, {uniform: [-2.85, 2.85]}], clearance: 0.6}
  - {box: [0.3, 0.3], at: [{uniform: [-2.85, 2.85]}, {uniform: [-2.85, 2.85]}], clearance: 0.6}
lights:
  - {at: [{uniform: [-2.5, 2.5]}, {uniform: [-2.5, 2.5]}], height: 0.5, intensity: 3}
  - {at: [{uniform: [-2.5, 2.5]}, {uniform: [-2.5, 2.5]}], height: 0.5, intensity: 3}
start: {at: [0, 0], yaw: {uniform: [-3.1415927, 3.1415927]}}
spacing: {between_lights: 2.5, light_to_start: 1}
