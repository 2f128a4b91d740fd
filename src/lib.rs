//! esmac evolves robot controllers that a person can read. docs/architecture.md describes the modules: each
//! imports only from the groups that are listed after it.

pub mod cli;
#[cfg(feature = "ros")]
pub mod ros;

pub mod report;

pub mod run;

pub mod evolve;

pub mod evaluate;

pub mod arm;
pub mod external;
pub mod mobile;

pub mod episode;
pub mod gazebo;

pub mod controller;

pub mod common;
pub mod lanes;

/// What a task for a wheeled robot reads from the robot.
pub mod robot {
    pub use crate::mobile::robot::{Pose, WheeledReadings, sensors};
}

/// The traits and types for adding a task for a wheeled robot. `examples/docking.rs` uses them.
pub mod task {
    pub use crate::episode::{Referee, Verdict};
    pub use crate::mobile::task::{Briefing, Guide, Rules, WheeledTask, ending};
}

/// What a task for a wheeled robot reads from the world.
pub mod world {
    pub use crate::mobile::world::Scene;
}
