# yaml-language-server: $schema=schemas/robot.json
# A round robot with two driven wheels, in metres, seconds and radians. These are a TurtleBot3 Burger's numbers,
# and the ranges under `proximity` cover its three lidars: the LDS-01, the LDS-02 and the LDS-03.
# Write {uniform: [low, high]} for an uncertain value, and the controller is trained on that whole range.
format: 1
radius: 0.105 # the radius of a disc that is centred on the axle and contains the whole robot
axle: 0.16 # the distance between the wheels
max_speed: 0.22
max_turn_rate: 2.84
max_acceleration: {uniform: [1, 2.5]}
latency: {uniform: [0, 0.2]} # the time from a reading until its command reaches the wheels
proximity:
  sensors: 12 # the inputs prox_0 to prox_11: sectors, anticlockwise from the heading
  reach: 0.6 # an input falls from 1 at the robot's rim to 0 at this distance from the rim
  rate: {uniform: [5, 10]} # scans per second. The controller takes one step per scan
  min_range: {uniform: [0.05, 0.16]} # the sensor detects nothing closer than this distance
  max_range: 3.5
  mount: {at: [-0.032, 0], yaw: 0} # from the middle of the axle, with x forwards
