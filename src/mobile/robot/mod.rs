//! Robot descriptions, and their sensor and actuator models.
//!
//! A [`Robot`] is a user's description, with ranges, and a [`Body`] is one sample of those ranges. The code
//! between a controller and the hardware, such as the [`Ring`], assumes the midpoint of each range.

mod body;

mod description;

mod ring;
pub mod scan;
pub mod scan_filter;
pub mod sensors;

mod readings;
pub mod trajectory;
mod wheels;

pub use body::Body;

pub use description::{Drive, ProximityConfig, Robot, SensorCoverage, SensorResponse};
pub use ring::Ring;

pub use readings::{LightObservation, Pose, WheeledReadings};
pub use wheels::{Twist, Wheels, ramp_speed};

use crate::common::Result;
use crate::episode::Simulation;
use crate::lanes::Lanes;

/// A simulation that also accepts the velocity commands of a real wheeled robot.
pub trait WheeledSimulation<L: Lanes>: Simulation<L, Readings = WheeledReadings<L>> {
    /// Moves for one control step under a command within the robot's limits.
    fn drive(&mut self, command: Twist<L>, live: L::Mask) -> Result<()>;
}
