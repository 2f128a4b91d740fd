# Seat the cube in the block's hole, with NEAT and IK velocities.
format: 1
task: insert
robot: iiwa14
mode: ik-velocity
method: neat
generations: 80
neat: {connectivity: partial, initial_bias: false, add_bias: 0.01}
