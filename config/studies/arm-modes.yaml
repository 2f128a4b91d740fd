# The proposal's figure 6: control modes in `reach`.
format: 1
experiment: reach
set: {generations: 60, population: 100, finals.builtin_episodes: 256, malfunctioning_joints: []}
seeds: 9
variants:
  velocity: {mode: joint-velocity}
  position: {mode: joint-position}
  torque: {mode: joint-torque}
