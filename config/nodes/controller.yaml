# Parameters of the controller node. Pass this file as `params_file:=`. A launch argument overrides a value here.
# A commented-out parameter shows its default or an example. `ros2 param describe` explains each parameter.
/**/controller:
  ros__parameters:
    # Send TwistStamped instead of Twist. A TurtleBot3 on Jazzy needs true.
    stamped: false
    base_frame: base_link
    # The fraction of full speed that the robot may reach. Default: 1 for a wheeled robot, and 0.25 for an arm.
    # speed: 0.5

    # The gap, in metres, that the robot keeps to an obstacle in its path.
    # stop_distance: 0.02
    # The robot has reached a goal, and stops, when it is within this many metres of the goal.
    # goal_tolerance: 0.3
    # The frame of a task's zones, and of a goal with no frame_id.
    # map_frame: map

    # The LaserScan topic and the Range topics. With range_topics, a scan is read only if scan_topic is set too.
    # scan_topic: scan
    # range_topics: [sonar/left, sonar/front, sonar/right]

    # The topics of other inputs. Setting `light` reads real light sensors instead of computing that input from a goal.
    # inputs: {light: light_ring, cue: button}
    # The illuminance that reads as 1.
    # full_scale_lux: 1000

    # The robot stops when its data is older than these timeouts, in seconds:
    # timeout: 0.5           # for scans, ranges and light rings. Default: 2.5 periods of the robot's `rate`
    # pose_timeout: 1.0      # for transforms
    # input_timeout: 1.0     # for single-value inputs
    # The node discards its goal after these timeouts, in seconds:
    # progress_timeout: 30.0 # when the robot drives without getting nearer to the goal
    # goal_timeout: 60.0     # when the robot stays stopped
