# Seat the cube, given only the input readings of the seated cube.
format: 1
task: insert
robot: iiwa14
mode: ik-velocity
generations: 96
population: 108
esmac: {islands: 9, epoch: 16}
goal:
  readings: {to_drop_x: 0, to_drop_y: 0, to_drop_z: 0}
