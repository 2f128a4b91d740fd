# The TurtleBot3 Burger with the lidar LDS-02, sold from 2022, as 12 sectors.
format: 1
radius: 0.105
axle: 0.16
max_speed: 0.22
max_turn_rate: 2.84
# These two are estimates, and so ranges.
max_acceleration: {uniform: [1, 2.5]}
latency: {uniform: [0, 0.2]}
proximity:
  reach: 0.6
  rate: 5
  min_range: 0.16
  max_range: 8
  mount: {at: [-0.032, 0]}
