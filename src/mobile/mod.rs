//! The domain of wheeled robots in a plane: worlds, robot files, tasks, simulators and their presentation.

mod behavior;
pub mod builtin;
mod compatibility;
mod environment;
pub mod gazebo;
mod presentation;
pub mod robot;
pub mod task;
pub mod world;

pub use compatibility::find_sensor_difference;
pub use environment::{MobileConditions, MobileEnvironment};

use crate::episode::{Domain, Task};

pub struct MobileDomain;

impl Domain for MobileDomain {
    fn list_tasks(&self) -> Vec<Task> {
        task::MobileTask::list_named().into_iter().map(Task::new).collect()
    }

    #[cfg(feature = "gazebo")]
    fn list_gazebo_drivers(&self) -> Vec<crate::gazebo::DriverEntry> {
        vec![crate::gazebo::DriverEntry::new::<gazebo::driver::WheeledDriver>()]
    }
}
