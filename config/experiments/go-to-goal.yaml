# Drive a TurtleBot to a goal. Give it your own Nav2 map with --set worlds=MAP.yaml.
format: 1
task: go-to-goal
robot: turtlebot3-burger
worlds: [clutter]
generations: 540
esmac: {weight_allowance: 24}
