//! Jobs, and the evaluators that distribute them over threads or remote workers.

mod chunk;
mod condition_cache;
mod local;
mod sample;
pub mod worker_pool;

use std::ops::Range;

pub use condition_cache::ConditionCache;
pub use local::LocalEvaluator;
pub use sample::{EpisodeSample, rotate_worlds};

use crate::common::Result;
use crate::common::seed::Seed;
use crate::controller::Controller;
use crate::episode::{Setup, Simulator};
// The public API exposes these two items at this path.
pub use crate::episode::Outcome;
pub use crate::mobile::task::register_task;

/// A controller and the episodes to evaluate it on.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub controller: Controller,
    pub episodes: Range<u64>,
}

/// An infinite, numbered series of episodes. An episode is a pure function of its series, its
/// number and the controller.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub setup: &'a Setup,
    pub simulator: Simulator,
    pub seed: Seed,
}

/// A callback that receives the number of newly finished episodes. Any thread may call it.
pub type ProgressCallback<'a> = &'a (dyn Fn(u64) + Sync);

pub trait Evaluator {
    /// Returns, for each job, the outcomes of the job's episodes in order.
    fn evaluate(
        &mut self,
        series: Series,
        jobs: &[Job],
        progress: ProgressCallback,
    ) -> Result<Vec<Vec<Outcome>>>;
}
