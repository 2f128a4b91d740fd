# Hand-written: the arm aligns the cube faster than it lowers the cube.
format: 1
robot: iiwa14
mode: ik-velocity
task: insert
states:
  seat:
    outputs: {x: {to_drop_x: 0.8}, y: {to_drop_y: 0.8}, z: {to_drop_z: 0.2}}
