//! The ROS 2 nodes. Nothing outside this module uses r2r. docs/nodes.md, docs/ros.md and
//! docs/hardware.md describe them.

mod arm;
pub mod controller;
mod diagnostics;
pub mod evaluator;
mod evolution_topics;
pub mod evolver;
mod genome_message;
mod markers;
mod mobile;
mod node;
mod registry;
pub mod robot_sim;
mod setup_message;

mod work_message;

use r2r::esmac::msg;

pub use self::mobile::watchdog;
use crate::common::Error;

impl From<r2r::Error> for Error {
    fn from(cause: r2r::Error) -> Self {
        Self::Failed(format!("ROS 2: {cause}"))
    }
}
