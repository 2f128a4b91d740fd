# The foot-bot of the ARGoS simulator: two wheels, 12 proximity rays and 12 light sensors.
format: 1
radius: 0.08503676
axle: 0.14
max_speed: 0.5
drive: argos
proximity:
  covers: rays
  first_angle: 0.1308997 # 7.5 degrees, so the ring is not symmetric about the heading
  response: exponential
  reach: 0.5
  max_range: 0.6
  rate: 10
