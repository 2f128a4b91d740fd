# The TurtleBot3 Burger with the LDS-03 lidar (sold from 2025), read as 12 sectors.
format: 1
radius: 0.105
axle: 0.16
max_speed: 0.22
max_turn_rate: 2.84
# The acceleration and the latency are estimates, so they are given as ranges.
max_acceleration: {uniform: [1, 2.5]}
latency: {uniform: [0, 0.2]}
proximity:
  reach: 0.6
  rate: 10
  min_range: 0.05
  max_range: 12
  beams: 400
  mount: {at: [-0.032, 0]}
