//! A serial arm with a suction cup.
//!
//! An [`ArmFile`] is what a user writes, and a [`Chain`] is the numeric model of its URDF. An [`ArmWorkcell`] is an
//! arm in its cell, in one [`ControlMode`]. A [`CommandGenerator`] converts outputs into joint commands, for both
//! simulators and for hardware.

mod chain;
mod collision;
mod distance;
pub mod dynamics;
mod file;
mod fit;
mod ik;
pub mod jerk;
mod limits;
mod motion;
mod reach;
mod readings;
mod servo;
pub mod sweep;
mod urdf;
mod workcell;

pub use chain::{Capsule, Chain, FixedObstacle, Joint, Joints, MAX_JOINTS, Posture};
pub use distance::ConvexSolid;
pub use file::ArmFile;
pub use ik::Jacobian;
pub use limits::{AccelerationLimit, SafetyLimits};
pub use motion::{ArmCommand, CommandGenerator, ControlMode};
pub use readings::{ArmReadings, ContactState, GRIP_HEIGHT, MAX_IMPACT_SPEED};
pub use servo::Servos;
pub use workcell::{ArmWorkcell, CONTROL_PERIOD, CUP_WIDTH};
