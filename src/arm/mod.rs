//! The domain of serial arms with a suction cup: cells, URDF files, tasks, simulators and their presentation.

mod behavior;
pub mod builtin;
pub mod cell;
mod compatibility;
mod environment;
pub mod gazebo;
mod phases;
mod presentation;
pub mod robot;
pub mod simulation;
pub mod task;

pub use compatibility::find_output_difference;
pub use environment::ArmEnvironment;

use crate::episode::{Domain, Task};

pub struct ArmDomain;

impl Domain for ArmDomain {
    fn list_tasks(&self) -> Vec<Task> {
        task::ArmTask::ALL.map(Task::new).into()
    }

    #[cfg(feature = "gazebo")]
    fn list_gazebo_drivers(&self) -> Vec<crate::gazebo::DriverEntry> {
        vec![crate::gazebo::DriverEntry::new::<gazebo::driver::ArmDriver>()]
    }
}
