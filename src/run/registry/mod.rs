//! The domain registry. Outside the domains, only this module and the registry of `ros` name a kind of robot.

mod config;
mod robot;
mod task;

use std::path::Path;
use std::sync::RwLock;

pub use config::SetupConfig;
pub use robot::{AnyRobot, BUILTIN_ROBOTS, RobotSource};

// The types of the domains' keys in an experiment or a controller file.
pub use crate::arm::cell::{Cell, CellLayout};
pub use crate::arm::robot::ControlMode;
pub use crate::mobile::world::{BUILTIN_WORLDS, World, WorldList, WorldStart};

use crate::arm::ArmDomain;
use crate::common::seed::Seed;
use crate::common::{Result, Source};
use crate::episode::{Domain, Task};
use crate::mobile::task::MobileTask;
use crate::mobile::{self, MobileDomain};

const BUILTIN_DOMAINS: [&dyn Domain; 2] = [&MobileDomain, &ArmDomain];

static REGISTERED_DOMAINS: RwLock<Vec<&dyn Domain>> = RwLock::new(Vec::new());

/// Makes a domain's tasks known to every file and message that this process reads from now on.
pub fn register_domain(domain: &'static dyn Domain) {
    REGISTERED_DOMAINS.write().expect("no thread panics with the lock").push(domain);
}

fn list_domains() -> Vec<&'static dyn Domain> {
    [&BUILTIN_DOMAINS[..], &REGISTERED_DOMAINS.read().expect("no thread panics with the lock")].concat()
}

/// The tasks that a file can select by name.
pub fn list_tasks() -> Vec<Task> {
    list_domains().into_iter().flat_map(Domain::list_tasks).collect()
}

/// The main function of the process that hosts a Gazebo server.
pub fn serve_gazebo() -> Result<()> {
    #[cfg(not(feature = "gazebo"))]
    return Err(crate::gazebo::build_missing_error());
    #[cfg(feature = "gazebo")]
    crate::gazebo::serve(
        &list_domains().into_iter().flat_map(Domain::list_gazebo_drivers).collect::<Vec<_>>(),
    )
}

/// A `world` with the `robot` at its start, as SDF. Each is a built-in name or a path.
pub fn export_sdf(world: &str, robot: Option<&str>, seed: Seed) -> Result<String> {
    let robot = RobotSource::Named(robot.unwrap_or(MobileTask::DEFAULT_ROBOT).to_owned());
    mobile::gazebo::export_world(
        &Source::Named(world.to_owned()),
        &robot.load(Path::new(""))?.into_wheeled()?,
        seed,
    )
}
