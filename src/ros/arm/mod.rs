//! An arm's topics: on the controller node, on `robot_sim` and in RViz.

pub mod hardware;
pub mod markers;
pub mod simulator;

/// The default command topic of ros2_control's forward position controller.
const JOINT_COMMAND_TOPIC: &str = "forward_position_controller/commands";
