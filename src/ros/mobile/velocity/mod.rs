//! Velocity commands as `Twist` or as `TwistStamped`, and the processes that stop a wheeled robot.

pub mod failsafe;
mod output;
mod publisher;

use r2r::geometry_msgs::msg::{Twist as TwistMessage, TwistStamped, Vector3};

pub use self::output::VelocityOutput;
use crate::common::Result;
use crate::mobile::robot::Twist;
use crate::ros::node::{Node, Receiver, qos};

/// The default command topic of a robot's driver.
pub const ROBOT_TOPIC: &str = "cmd_vel";
/// The command topic from the controller to the watchdog.
pub const UNGUARDED_TOPIC: &str = "cmd_vel_unguarded";
pub const STAMPED_TYPE: &str = "geometry_msgs/msg/TwistStamped";
pub const UNSTAMPED_TYPE: &str = "geometry_msgs/msg/Twist";

pub fn subscribe(node: &Node, topic: &str, is_stamped: bool) -> Result<Receiver<TwistStamped>> {
    if is_stamped {
        return node.subscribe(topic, qos::sensor_data());
    }
    Ok(node.subscribe(topic, qos::sensor_data())?.map(|twist| TwistStamped { twist, ..Default::default() }))
}

/// A command that is not finite reads as a stop.
pub fn read_twist(TwistMessage { linear, angular }: &TwistMessage) -> Twist {
    let twist = Twist { speed: linear.x as f32, turn_rate: angular.z as f32 };
    if twist.speed.is_finite() && twist.turn_rate.is_finite() { twist } else { Twist::default() }
}

pub fn write_twist(Twist { speed, turn_rate }: Twist) -> TwistMessage {
    TwistMessage {
        linear: Vector3 { x: widen_to_decimal(speed), ..Vector3::default() },
        angular: Vector3 { z: widen_to_decimal(turn_rate), ..Vector3::default() },
    }
}

/// A plain cast converts 0.22 to 0.2199999988, which a driver that truncates to 0.01 reads as 0.21.
fn widen_to_decimal(value: f32) -> f64 {
    value.to_string().parse().expect("a float parses as it prints")
}
