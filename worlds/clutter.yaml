# Any start and goal among boxes and cylinders of any size and pose.
format: 1
obstacles:
  - {box: [8.2, 0.1], at: [0, 2.85]}
  - {box: [8.2, 0.1], at: [0, -2.85]}
  - {box: [0.1, 5.6], at: [4.05, 0]}
  - {box: [0.1, 5.6], at: [-4.05, 0]}
  - box: [{uniform: [0.3, 2]}, {uniform: [0.2, 0.6]}]
    at: [{uniform: [-2.5, 2.5]}, {uniform: [-2, 2]}]
    yaw: {uniform: [-3.1415927, 3.1415927]}
    clearance: 0.3
  - box: [{uniform: [0.3, 2]}, {uniform: [0.2, 0.6]}]
    at: [{uniform: [-2.5, 2.5]}, {uniform: [-2, 2]}]
    yaw: {uniform: [-3.1415927, 3.1415927]}
    clearance: 0.3
  - box: [{uniform: [0.3, 2]}, {uniform: [0.2, 0.6]}]
    at: [{uniform: [-2.5, 2.5]}, {uniform: [-2, 2]}]
    yaw: {uniform: [-3.1415927, 3.1415927]}
    clearance: 0.3
  - box: [{uniform: [0.3, 0.8]}, {uniform: [0.3, 0.8]}]
    at: [{uniform: [-3, 3]}, {uniform: [-2.2, 2.2]}]
    clearance: 0.3
  - box: [{uniform: [0.3, 0.8]}, {uniform: [0.3, 0.8]}]
    at: [{uniform: [-3, 3]}, {uniform: [-2.2, 2.2]}]
    clearance: 0.3
  - {cylinder: {uniform: [0.15, 0.4]}, at: [{uniform: [-3, 3]}, {uniform: [-2.2, 2.2]}], clearance: 0.3}
lights:
  - {at: [{uniform: [-3.4, 3.4]}, {uniform: [-2.2, 2.2]}]}
start:
  at: [{uniform: [-3.4, 3.4]}, {uniform: [-2.2, 2.2]}]
  yaw: {uniform: [-3.1415927, 3.1415927]}
spacing: {light_to_start: 3}
