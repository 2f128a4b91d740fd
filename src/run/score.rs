//! Scores controllers on held-out episodes, which evolution did not use.

use super::ProgressReporter;
use crate::common::seed::Seed;
use crate::common::{Result, to_name};
use crate::controller::Controller;
use crate::episode::{Outcome, Setup, Simulator, Summary};
use crate::evaluate::{EpisodeSample, Evaluator, Job, Series};

/// Bounds the memory use for any number of episodes.
const EPISODES_PER_BATCH: u64 = 1024;

/// The seed of the series that a run with `seed` is reported on.
pub fn derive_report_seed(seed: Seed) -> Seed {
    seed.named("report")
}

/// A controller's result, with the simulator that it was measured on.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    pub simulator: Simulator,
    pub summary: Summary,
}

pub struct ControllerScorer<'a> {
    pub evaluator: &'a mut dyn Evaluator,
    pub setup: &'a Setup,
    /// The seed of a run, or of `evaluate`.
    pub seed: Seed,
}

impl ControllerScorer<'_> {
    /// Measures the score to report, on episodes that were not used for any selection.
    pub fn measure_score(
        &mut self,
        controller: &Controller,
        simulator: Simulator,
        episodes: u64,
    ) -> Result<Score> {
        let series = Series { setup: self.setup, simulator, seed: derive_report_seed(self.seed) };
        let progress = ProgressReporter::new(
            format!("Scoring on {episodes} {} episodes", to_name(simulator)),
            0,
            episodes,
        );
        let (sample, mut summary) = (EpisodeSample::new(series, episodes), Summary::default());
        for first_index in (0..episodes).step_by(EPISODES_PER_BATCH as usize) {
            let jobs =
                sample.build_jobs(controller, first_index..episodes.min(first_index + EPISODES_PER_BATCH));
            let outcomes = self
                .evaluator
                .evaluate(series, &jobs, &|completed_count| progress.advance(completed_count))?
                .concat();
            (first_index..)
                .zip(&outcomes)
                .for_each(|(index, outcome)| summary.add_weighted(outcome, sample.get_weight(index)));
        }
        Ok(Score { simulator, summary })
    }

    /// Runs all `controllers` on the same episodes, for the final selection.
    pub fn evaluate_finalists(
        &mut self,
        controllers: &[Controller],
        simulator: Simulator,
        episodes: u64,
    ) -> Result<FinalistResults> {
        let name = to_name(simulator);
        let series = Series { setup: self.setup, simulator, seed: self.seed.named("finals").named(&name) };
        // Built-in episodes are cheap, so every world takes part.
        let episode_count =
            if simulator == Simulator::Builtin { episodes.max(self.setup.count_worlds()) } else { episodes };
        let title = format!("Choosing among {} finalists on {name}", controllers.len());
        let progress = ProgressReporter::new(title, 0, episode_count * controllers.len() as u64);
        let sample = EpisodeSample::new(series, episode_count);
        let jobs: Vec<Job> = controllers
            .iter()
            .flat_map(|controller| sample.build_jobs(controller, 0..episode_count))
            .collect();
        let mut outcomes = self
            .evaluator
            .evaluate(series, &jobs, &|completed_count| progress.advance(completed_count))?
            .into_iter()
            .flatten();
        Ok(FinalistResults {
            outcomes: controllers
                .iter()
                .map(|_| outcomes.by_ref().take(episode_count as usize).collect())
                .collect(),
            weights: (0..episode_count).map(|index| sample.get_weight(index)).collect(),
        })
    }
}

pub struct FinalistResults {
    /// For each controller, the outcome of each episode.
    pub outcomes: Vec<Vec<Outcome>>,
    /// The weight of each episode, with which every world counts equally.
    pub weights: Vec<f64>,
}

impl FinalistResults {
    pub fn build_summaries(&self) -> Vec<Summary> {
        let build_summary = |outcomes: &Vec<Outcome>| {
            let mut summary = Summary::default();
            outcomes
                .iter()
                .zip(&self.weights)
                .for_each(|(outcome, &weight)| summary.add_weighted(outcome, weight));
            summary
        };
        self.outcomes.iter().map(build_summary).collect()
    }
}
