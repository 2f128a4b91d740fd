//! A task with its robot and surroundings.

use std::any::Any;
use std::sync::Arc;

use super::presentation::Presentation;
use super::{DomainKeys, Episodes, Outcome, Quantity};
use crate::common::seed::Seed;
use crate::common::{Error, Result};
use crate::controller::Interface;
use crate::gazebo::Child;
use crate::lanes::InstructionSet;

/// An environment is always valid. Calls are dispatched dynamically for a batch of episodes, and statically
/// inside the batch.
pub trait Environment: Presentation + Any + Send + Sync {
    /// The sensors' inputs, and the outputs.
    fn build_interface(&self) -> Interface;

    /// Runs `episodes` on the built-in simulator, through [`Episodes::run_lanes`].
    fn run_builtin(&self, episodes: &Episodes, instruction_set: InstructionSet) -> Result<Vec<Outcome>>;

    fn run_in_gazebo(&self, _episodes: &Episodes, _child: &mut Child) -> Result<Vec<Outcome>> {
        Err(Error::input("this task has no Gazebo model"))
    }

    /// Samples what the episodes with these numbers and seeds start from. Jobs that run the same episodes share
    /// the result.
    fn sample_conditions(&self, _episodes: &[(u64, Seed)]) -> Result<Conditions> {
        Ok(Box::new(()))
    }

    /// The approximate size of one episode's conditions, which bounds how many are cached.
    fn estimate_condition_bytes(&self) -> usize {
        200
    }

    /// The keys that build this environment again, without any other file.
    fn get_keys(&self) -> DomainKeys {
        DomainKeys::default()
    }

    fn get_robot(&self) -> Option<RobotSummary<'_>> {
        None
    }

    /// The worlds' names. Episode `n` is in world `n % world_count`.
    fn list_worlds(&self) -> Vec<&str> {
        Vec::new()
    }

    /// The number of joints that `malfunctioning_joints` can name.
    fn count_joints(&self) -> usize {
        0
    }

    /// The names of the values of [`super::Readings::pose`].
    fn list_pose_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// What to add to the first two values of an episode's pose to get them in its world's frame.
    fn get_frame_offset(&self, _episode: u64) -> [f64; 2] {
        [0.0; 2]
    }

    /// A copy whose robot has `seconds` more latency, if the domain models latency.
    fn add_latency(&self, _seconds: f32) -> Option<Arc<dyn Environment>> {
        None
    }
}

pub struct RobotSummary<'a> {
    pub name: &'a str,
    /// In control steps per second.
    pub control_rate: Quantity,
}

/// A domain's own data for the start of some episodes.
pub type Conditions = Box<dyn Any + Send + Sync>;

/// Everything that is sampled before some episodes begin.
pub struct InitialConditions {
    pub seeds: Vec<Seed>,
    pub(super) conditions: Conditions,
}

impl InitialConditions {
    /// `T` is the type that [`Environment::sample_conditions`] returned.
    pub fn get<T: Any>(&self) -> &T {
        self.conditions.downcast_ref().expect("an environment reads only the conditions that it sampled")
    }
}
