//! Runs and records episodes step by step, for the analysis of a controller.

use std::ops::Range;

use crate::common::Result;
use crate::common::seed::Seed;
use crate::controller::Controller;
use crate::episode::{InitialConditions, Outcome, Recording, Setup, Simulator, Summary};
use crate::evaluate::{EpisodeSample, Evaluator, Job, LocalEvaluator, Series};
use crate::run::derive_report_seed;

/// The maximum number of untraced episodes whose outcomes are in memory at once.
const MAX_BATCH_EPISODES: u64 = 1024;
/// The maximum number of trace values in memory at once, unless a single episode has more.
const MAX_BATCH_VALUES: u64 = 8_000_000;

/// A controller on the episodes that `esmac evaluate` runs with this seed.
#[derive(Clone, Copy)]
pub struct ControllerTrial<'a> {
    pub controller: &'a Controller,
    pub setup: &'a Setup,
    pub seed: Seed,
    pub simulator: Simulator,
}

impl<'a> ControllerTrial<'a> {
    pub fn new_builtin(controller: &'a Controller, setup: &'a Setup, seed: Seed) -> Self {
        Self { controller, setup, seed, simulator: Simulator::Builtin }
    }

    /// The weighted totals of `episode_count` episodes, as `esmac evaluate` reports them.
    pub fn summarize(self, evaluator: &mut LocalEvaluator, episode_count: u64) -> Result<Summary> {
        let controllers = std::slice::from_ref(self.controller);
        Ok(self.summarize_each(controllers, evaluator, episode_count)?.swap_remove(0))
    }

    /// Like [`Self::summarize`], but for each of `controllers` instead of the trial's controller.
    pub fn summarize_each(
        self,
        controllers: &[Controller],
        evaluator: &mut LocalEvaluator,
        episode_count: u64,
    ) -> Result<Vec<Summary>> {
        let sample = EpisodeSample::new(self.get_series(), episode_count);
        let mut summaries = vec![Summary::default(); controllers.len()];
        for indices in split_into_batches(episode_count) {
            let build_jobs = |controller| sample.build_jobs(controller, indices.clone());
            let jobs: Vec<Job> = controllers.iter().flat_map(build_jobs).collect();
            let mut outcomes = self.run_jobs(evaluator, &jobs)?.into_iter();
            for summary in &mut summaries {
                for (index, outcome) in indices.clone().zip(&mut outcomes) {
                    summary.add_weighted(&outcome, sample.get_weight(index));
                }
            }
        }
        Ok(summaries)
    }

    /// Calls `visit` with the recording and the weight of each of `episode_count` episodes, in order. The memory
    /// that it needs does not depend on `episode_count`.
    pub fn stream_recordings(
        self,
        evaluator: &mut LocalEvaluator,
        episode_count: u64,
        mut visit: impl FnMut(&Recording, f64) -> Result<()>,
    ) -> Result<()> {
        let sample = EpisodeSample::new(self.get_series(), episode_count);
        let row_length = 1 + self.get_widths().iter().sum::<usize>() as u64;
        for indices in split_into_batches(episode_count) {
            // Some tasks have no fixed episode length, so an untraced pass measures the traces first.
            let outcomes = self.run_jobs(evaluator, &sample.build_jobs(self.controller, indices.clone()))?;
            let mut first = indices.start;
            while first < indices.end {
                let mut value_count = 0;
                let fitting = outcomes[(first - indices.start) as usize..].iter().take_while(|outcome| {
                    value_count += outcome.count_steps() * row_length;
                    value_count <= MAX_BATCH_VALUES
                });
                let end = first + fitting.count().max(1) as u64;
                let recordings =
                    self.record_jobs(evaluator, &sample.build_jobs(self.controller, first..end))?;
                for (index, recording) in (first..end).zip(&recordings) {
                    visit(recording, sample.get_weight(index))?;
                }
                first = end;
            }
        }
        Ok(())
    }

    /// Records the episodes with these numbers in the series. All recordings are in memory at once.
    pub fn record_episodes(
        self,
        evaluator: &mut LocalEvaluator,
        episodes: Range<u64>,
    ) -> Result<Vec<Recording>> {
        self.record_jobs(evaluator, &[Job { controller: self.controller.clone(), episodes }])
    }

    fn record_jobs(self, evaluator: &mut LocalEvaluator, jobs: &[Job]) -> Result<Vec<Recording>> {
        let was_traced = std::mem::replace(&mut evaluator.traced, true);
        let outcomes = self.run_jobs(evaluator, jobs);
        evaluator.traced = was_traced;
        let (numbers, widths) = (jobs.iter().flat_map(|job| job.episodes.clone()), self.get_widths());
        Ok(numbers.zip(outcomes?).map(|(number, outcome)| Recording { number, outcome, widths }).collect())
    }

    fn run_jobs(self, evaluator: &mut LocalEvaluator, jobs: &[Job]) -> Result<Vec<Outcome>> {
        Ok(evaluator.evaluate(self.get_series(), jobs, &|_| {})?.into_iter().flatten().collect())
    }

    fn get_series(self) -> Series<'a> {
        Series { setup: self.setup, simulator: self.simulator, seed: derive_report_seed(self.seed) }
    }

    fn get_widths(self) -> [usize; 3] {
        let interface = self.setup.interface();
        [self.setup.environment().list_pose_names().len(), interface.inputs.len(), interface.outputs.len()]
    }

    /// The initial conditions of one episode.
    pub fn sample_conditions(self, episode: u64) -> Result<InitialConditions> {
        self.setup.sample_conditions(derive_report_seed(self.seed), episode..episode + 1)
    }
}

fn split_into_batches(episode_count: u64) -> impl Iterator<Item = Range<u64>> {
    let batch_starts = (0..episode_count).step_by(MAX_BATCH_EPISODES as usize);
    batch_starts.map(move |first| first..episode_count.min(first + MAX_BATCH_EPISODES))
}
