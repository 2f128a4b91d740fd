//! The controller node's parameters. config/nodes/controller.yaml and docs/hardware.md list them too.

use crate::ros::node::Declaration;

pub const INPUT_PREFIX: &str = "inputs.";

pub const DECLARATIONS: &[Declaration] = &[
    Declaration::text("controller", "", "A controller file, or a built-in controller's name."),
    Declaration::text("robot", "", "A built-in robot's name, or a file. Default: the controller's."),
    Declaration::bool("enable", "Whether the robot may move. Turning it off drops the goal.").writable(),
    Declaration::double(
        "speed",
        1.0,
        [0.01, 1.0],
        "The fraction of its full speed that the robot may reach.",
    )
    .writable(),
    Declaration::text(
        "base_frame",
        "base_link",
        "The robot's frame. For an arm, the default is its URDF's base link.",
    ),
    Declaration::timeout("timeout", 0.1, "The seconds after which a scan, a ring or a joint state is stale."),
    Declaration::timeout("pose_timeout", 1.0, "The seconds after which a transform is stale."),
    Declaration::timeout(
        "input_timeout",
        1.0,
        "The seconds after which a single input or an object's pose is stale.",
    ),
    Declaration::timeout(
        "progress_timeout",
        30.0,
        "The robot gives up after driving for this many seconds without getting nearer to its goal.",
    )
    .writable(),
    Declaration::bool("stamped", "Wheeled: send TwistStamped instead of Twist."),
    Declaration::bool(
        "use_watchdog",
        "Wheeled: publish on cmd_vel_unguarded, for the watchdog, and not on cmd_vel.",
    ),
    Declaration::text(
        "scan_topic",
        "",
        "Wheeled: the LaserScan topic. Default: scan, unless `range_topics` is set.",
    ),
    Declaration::text_list("range_topics", "Wheeled: the Range topics."),
    Declaration::text_list(INPUT_PREFIX, "Wheeled: the topics of this input."),
    Declaration::double("full_scale_lux", 1000.0, [1e-3, 1e6], "Wheeled: the illuminance that reads as 1."),
    Declaration::text(
        "map_frame",
        "map",
        "Wheeled: the frame of a task's zones, and of a goal that names no frame.",
    ),
    Declaration::double(
        "goal_tolerance",
        0.3,
        [0.01, 100.0],
        "Wheeled: the robot has arrived within this many metres of a goal.",
    )
    .writable(),
    Declaration::timeout(
        "goal_timeout",
        60.0,
        "Wheeled: a goal is dropped after the robot has been stopped for this many seconds.",
    )
    .writable(),
    Declaration::double(
        "stop_distance",
        0.02,
        [0.0, 10.0],
        "Wheeled: the gap in metres to keep to an obstacle in the robot's path. 0 disables this check.",
    )
    .writable(),
    Declaration::text_list(
        "joints",
        "Arm: the order of a command's joints, if the position controller does not report it.",
    ),
    Declaration::double(
        "start_tolerance",
        0.05,
        [0.001, 3.2],
        "Arm: the radians by which a joint may deviate from the start pose.",
    )
    .writable(),
    Declaration::double(
        "tracking_tolerance",
        0.01,
        [0.001, 1.0],
        "Arm: the radians by which a joint may deviate from its command.",
    )
    .writable(),
];

pub const WHEELED_ONLY: &[&str] =
    &["scan_topic", "range_topics", "full_scale_lux", "goal_tolerance", "goal_timeout", "stop_distance"];
pub const ARM_ONLY: &[&str] = &["joints", "start_tolerance", "tracking_tolerance"];
