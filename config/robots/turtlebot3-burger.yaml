# The TurtleBot3 Burger with the LDS-01 lidar (sold until 2022), read as 12 sectors.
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
  rate: 5
  min_range: 0.12
  max_range: 3.5
  mount: {at: [-0.032, 0]}
