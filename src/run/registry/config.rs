//! A setup as files give it, and the self-contained form in which it is stored and sent to evaluators.

use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{AnyRobot, Cell, ControlMode, RobotSource, WorldList, WorldStart};
use crate::arm::task::ArmTask;
use crate::common::{Result, Source, yaml};
use crate::episode::faults::FaultConfig;
use crate::episode::{DomainKeys, Goal, Setup, Task};

/// A key that is `None` has the task's default.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SetupConfig {
    pub task: Task,
    pub robot: Option<RobotSource>,
    pub worlds: Option<WorldList>,
    /// Replaces the start of every world.
    pub start: Option<WorldStart>,
    pub mode: Option<ControlMode>,
    pub cell: Option<Cell>,
    pub noise: Option<f32>,
    pub faults: FaultConfig,
    pub goal: Option<Goal>,
}

impl SetupConfig {
    /// The configuration that builds `setup` again without any other file.
    pub fn describe(setup: &Setup) -> Self {
        let keys = &mut setup.environment().get_keys();
        Self {
            task: setup.task().clone(),
            robot: AnyRobot::take_from(keys).map(RobotSource::from_robot),
            worlds: keys.take(),
            start: keys.take(),
            mode: keys.take(),
            cell: keys.take(),
            noise: Some(setup.noise()),
            faults: setup.faults().clone(),
            goal: setup.goal().map(|validated| validated.goal.clone()),
        }
    }

    /// The text that evaluators receive, and the hash by which jobs refer to the setup.
    pub fn serialize_setup(setup: &Setup) -> (String, u64) {
        let text = yaml::to_text(&Self::describe(setup));
        let hash = xxh3_64(text.as_bytes());
        (text, hash)
    }

    pub fn hash_setup(setup: &Setup) -> u64 {
        Self::serialize_setup(setup).1
    }

    /// Reads the files that the configuration names. Relative paths are resolved against `directory`.
    pub fn load(mut self, directory: &Path) -> Result<Setup> {
        let keys = self.load_robot(directory)?.map_or_else(DomainKeys::default, AnyRobot::into_keys);
        // A user's evaluators get the worlds, and no domain reads their files.
        if let Some(worlds) = self.worlds.as_mut().filter(|_| !self.task.has_builtin_simulator()) {
            *worlds = WorldList::from_worlds(&worlds.load_each(directory, self.start.take(), Ok)?);
        }
        let keys = keys
            .with("worlds", self.worlds)
            .with("start", self.start)
            .with("mode", self.mode)
            .with("cell", self.cell);
        let noise = self.noise.unwrap_or(self.task.default_noise);
        let setup = Setup::new(self.task, keys, directory)?;
        setup.with_noise(noise)?.with_faults(self.faults)?.with_goal(self.goal, directory)
    }

    pub fn load_robot(&self, directory: &Path) -> Result<Option<AnyRobot>> {
        let default = self.task.default_robot.map(|name| Source::Named(name.to_owned()));
        self.robot.as_ref().or(default.as_ref()).map(|robot| robot.load(directory)).transpose()
    }

    /// Sets `mode` if the task needs that key and it is missing.
    #[must_use]
    pub fn with_default_mode(self, mode: ControlMode) -> Self {
        Self { mode: self.mode.or(self.task.downcast::<ArmTask>().map(|_| mode)), ..self }
    }

    /// The task of a controller file that has no `task` key.
    pub fn choose_default_task(mode: Option<ControlMode>) -> Task {
        mode.map_or_else(Task::default, |_| Task::new(ArmTask::Insert))
    }
}
