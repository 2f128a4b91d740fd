# Written, not evolved: the four phases of grab-and-insert.
format: 1
robot: iiwa14
mode: ik-velocity
task: grab-and-insert
states:
  reach:
    outputs: {x: {to_cube_x: 0.8}, y: {to_cube_y: 0.8}, z: {to_cube_z: 0.3}}
    transitions: [{to: lift, when: to_cube_z > -0.05}]
  lift:
    outputs: {z: {bias: 1}}
    transitions: [{to: carry, when: to_drop_z < -1.2}]
  carry:
    outputs: {x: {to_drop_x: 0.8}, y: {to_drop_y: 0.8}}
    transitions: [{to: seat, when: steps_in_state > 45}]
  seat:
    outputs: {x: {to_drop_x: 0.8}, y: {to_drop_y: 0.8}, z: {to_drop_z: 0.3}}
