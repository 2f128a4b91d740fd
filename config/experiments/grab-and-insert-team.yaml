# Pick the cube up and seat it, with a team of networks that hand over to each other.
format: 1
task: grab-and-insert
robot: iiwa14
mode: ik-velocity
method: self-regulating
generations: 864
finals: {builtin_episodes: 1024}
