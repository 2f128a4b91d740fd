# Pick the cube up, and seat it in the block's hole.
format: 1
task: grab-and-insert
robot: iiwa14
mode: ik-velocity
generations: 864
population: 108
# A state machine on vector inputs has few parameters to tune, so many small islands try many structures.
esmac: {islands: 18, epoch: 16, comparison_cost: 0.004}
finals: {builtin_episodes: 1024}
