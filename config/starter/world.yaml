# yaml-language-server: $schema=schemas/world.json
# Where the robot trains, in metres and radians. Each episode samples every {uniform: [low, high]} again.
format: 1

# To train in your own building, name its Nav2 map and delete the rest. Starts and goals then come from its free space.
# map: my-lab.yaml

obstacles:
  - {box: [6.2, 0.1], at: [0, 2.05]} # size, centre
  - {box: [6.2, 0.1], at: [0, -2.05]}
  - {box: [0.1, 4], at: [3.05, 0]}
  - {box: [0.1, 4], at: [-3.05, 0]}
  - {box: [0.8, 0.4], at: [{uniform: [-1, 1]}, 0], yaw: {uniform: [-1.6, 1.6]}}
  - {cylinder: 0.03, at: [{uniform: [-2.5, 2.5]}, {uniform: [-1.5, 1.5]}]} # radius: a table leg
lights: # the first light is the goal
  - {at: [{uniform: [-2.7, 2.7]}, {uniform: [-1.7, 1.7]}]}
start:
  at: [{uniform: [-2.7, 2.7]}, {uniform: [-1.7, 1.7]}]
  yaw: {uniform: [-3.14, 3.14]}
