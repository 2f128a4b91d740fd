//! A kind of robot, and its tasks.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use super::{DomainKeys, Environment, Simulator};
use crate::common::{Error, Result, to_name};

/// One kind of robot. It is registered once, in `run::registry`.
pub trait Domain: Sync {
    /// The tasks that a file can select by name.
    fn list_tasks(&self) -> Vec<Task>;

    /// The drivers that its Gazebo episodes need in the process that hosts the server.
    #[cfg(feature = "gazebo")]
    fn list_gazebo_drivers(&self) -> Vec<crate::gazebo::DriverEntry> {
        Vec::new()
    }
}

/// The part of a [`Task`] that its domain implements.
pub trait DomainTask: Any + Send + Sync {
    fn build_info(&self) -> TaskInfo;

    /// Takes the `keys` that apply to this task, and reads the files that they name from `directory`.
    fn build_environment(&self, keys: &mut DomainKeys, directory: &Path) -> Result<Arc<dyn Environment>>;
}

/// What a task declares before any episode.
#[derive(Clone)]
pub struct TaskInfo {
    /// The value of the key `task`, or the key under it for a task that the file describes.
    pub name: &'static str,
    /// The name that the file gives such a task.
    pub declared_name: Option<String>,
    pub description: &'static str,
    /// The maximum number of control steps in an episode.
    pub max_steps: u32,
    /// The outputs are 0 for this many steps at the start.
    pub locked_steps: u32,
    /// The names of the means of [`super::Verdict::measures`].
    pub measures: Vec<String>,
    /// The measures that NSGA-II maximises, unless an experiment names other objectives.
    pub objectives: &'static [&'static str],
    /// Without a success criterion, no success rate is reported.
    pub defines_success: bool,
    pub simulators: &'static [Simulator],
    pub default_robot: Option<&'static str>,
    pub default_noise: f32,
    /// A study may compare tasks that name the same scale, whatever their inputs and outputs.
    pub score_scale: Option<&'static str>,
}

impl TaskInfo {
    pub fn new(name: &'static str, description: &'static str, max_steps: u32) -> Self {
        Self {
            name,
            declared_name: None,
            description,
            max_steps,
            locked_steps: 0,
            measures: Vec::new(),
            objectives: &[],
            defines_success: true,
            simulators: &[Simulator::Builtin, Simulator::External],
            default_robot: None,
            default_noise: 0.0,
            score_scale: None,
        }
    }

    pub fn get_display_name(&self) -> &str {
        self.declared_name.as_deref().unwrap_or(self.name)
    }

    /// Whether esmac can run its episodes without a user's evaluator nodes.
    pub fn has_builtin_simulator(&self) -> bool {
        self.simulators.contains(&Simulator::Builtin)
    }

    pub fn check_simulator(&self, simulator: Simulator) -> Result<()> {
        if self.simulators.contains(&simulator) {
            return Ok(());
        }
        let supported: Vec<String> = self.simulators.iter().map(to_name).collect();
        Err(Error::Input(format!(
            "the task `{}` runs only on the simulator `{}`, not on `{}`",
            self.get_display_name(),
            supported.join("` or `"),
            to_name(simulator)
        )))
    }
}

/// The key `task`, of any domain. `run::registry` reads and writes it.
#[derive(Clone)]
pub struct Task {
    info: TaskInfo,
    pub(super) implementation: Arc<dyn DomainTask>,
}

impl Task {
    pub fn new(implementation: impl DomainTask) -> Self {
        Self { info: implementation.build_info(), implementation: Arc::new(implementation) }
    }

    pub fn downcast<T: DomainTask>(&self) -> Option<&T> {
        (&*self.implementation as &dyn Any).downcast_ref()
    }
}

impl std::ops::Deref for Task {
    type Target = TaskInfo;

    fn deref(&self) -> &TaskInfo {
        &self.info
    }
}
