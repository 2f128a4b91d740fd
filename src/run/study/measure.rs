//! A run's champion on a test, and its learning curve.

use serde::{Deserialize, Serialize};

use super::file::StudyTest;
use crate::common::Result;
use crate::common::seed::Seed;
use crate::controller::Controller;
use crate::episode::{Setup, Simulator, Summary};
use crate::evaluate::Evaluator;
use crate::evolve::rank_scores;
use crate::run::ControllerScorer;

/// This seed is independent of the run's seed, so that every champion is tested on the same episodes.
pub fn get_test_seed() -> Seed {
    Seed(0).named("study")
}

/// The result of one champion on one test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub seed: u64,
    pub test: String,
    pub simulator: Simulator,
    pub episodes: u64,
    pub fitness: f64,
    /// `None` if the task defines no success.
    pub success_rate: Option<f64>,
    pub states: usize,
    pub weights: usize,
    pub states_used: usize,
    pub main_state_share: f64,
    /// The fitness of the most used state, run as a controller by itself.
    pub main_state_fitness: f64,
    pub main_state_success_rate: Option<f64>,
}

/// The controller that a run had chosen after a generation, on the episodes of the training test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CurvePoint {
    pub generation: u64,
    pub fitness: f64,
    pub states_used: usize,
    /// The fractions of its steps in its three most used states.
    pub main_state_share: f64,
    pub second_state_share: f64,
    pub third_state_share: f64,
}

impl Measurement {
    /// `setup` is the test's setup for the run's variant, and `seed` is the run's seed.
    pub(super) fn measure_champion(
        test: &StudyTest,
        setup: &Setup,
        seed: u64,
        champion: &Controller,
        evaluator: &mut dyn Evaluator,
    ) -> Result<Self> {
        let mut scorer = ControllerScorer { evaluator, setup, seed: get_test_seed() };
        let get_success_rate =
            |summary: &Summary| setup.task().defines_success.then(|| summary.compute_success_rate());
        let mut measure_summary = |controller| {
            scorer.measure_score(controller, test.simulator, test.episode_count).map(|score| score.summary)
        };
        let champion_summary = measure_summary(champion)?;
        let shares: Vec<f64> = champion_summary.compute_state_shares().collect();
        let main_state = rank_scores(&shares)[0];
        let main_state_controller =
            (champion_summary.count_used_states() > 1).then(|| champion.isolate_state(main_state));
        let main_state_summary =
            main_state_controller.as_ref().map_or(Ok(champion_summary.clone()), measure_summary)?;
        Ok(Self {
            seed,
            test: test.name.clone(),
            simulator: test.simulator,
            episodes: test.episode_count,
            fitness: champion_summary.compute_fitness(),
            success_rate: get_success_rate(&champion_summary),
            states: champion.count_states(),
            weights: champion.count_weights(),
            states_used: champion_summary.count_used_states(),
            main_state_share: shares[main_state],
            main_state_fitness: main_state_summary.compute_fitness(),
            main_state_success_rate: get_success_rate(&main_state_summary),
        })
    }
}

/// Scores each of `controllers`, which come with their generations, on the built-in simulator.
pub(super) fn measure_curve(
    controllers: &[(u64, Controller)],
    setup: &Setup,
    episode_count: u64,
    evaluator: &mut dyn Evaluator,
) -> Result<Vec<CurvePoint>> {
    let (mut scorer, mut curve) = (ControllerScorer { evaluator, setup, seed: get_test_seed() }, Vec::new());
    for unchanged in controllers.chunk_by(|first, second| first.1 == second.1) {
        let summary = scorer.measure_score(&unchanged[0].1, Simulator::Builtin, episode_count)?.summary;
        let shares = summary.compute_sorted_state_shares();
        let get_share = |rank: usize| shares.get(rank).copied().unwrap_or(0.0);
        curve.extend(unchanged.iter().map(|&(generation, _)| CurvePoint {
            generation,
            fitness: summary.compute_fitness(),
            states_used: summary.count_used_states(),
            main_state_share: get_share(0),
            second_state_share: get_share(1),
            third_state_share: get_share(2),
        }));
    }
    Ok(curve)
}
