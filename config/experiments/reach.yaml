# Hold a cube on ten targets in turn, with NEAT and joint velocities.
format: 1
task: reach
robot: iiwa14
mode: joint-velocity
malfunctioning_joints: [1, 2, 4] # so that the champion tolerates a malfunctioning joint
method: neat
generations: 150
neat: {initial_bias: false, add_bias: 0.01}
