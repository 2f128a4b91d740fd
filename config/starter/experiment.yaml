# yaml-language-server: $schema=schemas/experiment.json
# What to evolve. Run it with: esmac evolve experiment.yaml
format: 1
robot: robot.yaml # or a built-in robot, such as turtlebot3-burger
worlds: [world.yaml] # a Nav2 map's YAML file is also accepted
generations: 540
seed: 0
esmac: {max_states: 3, weight_allowance: 24} # keeps the controller short enough to read

task: go-to-goal
# Or replace that line with a composed task:
# task:
#   composed:
#     seconds: 90
#     zones: [{at: [2, 1.2]}, {at: [-2, 1.2]}, {at: [0, -1.2], radius: 0.5}]
#     score: {zones: 1, distance: -0.2, clearance: 1, smoothness: 0.5, collisions: -2}
