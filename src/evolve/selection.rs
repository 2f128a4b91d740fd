use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::episode::{Outcome, Summary};

/// Which of a task's two values ranks controllers. Reports always give the score.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SelectOn {
    Score,
    #[default]
    Guidance,
}

/// How a generation is ranked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Selection {
    /// By the one value that `select_on` names.
    #[default]
    Merit,
    /// By Pareto front and crowding distance, over several `objectives`.
    Nsga2,
}

impl SelectOn {
    /// Returns the value that ranks a controller. A summary with a non-finite value ranks last.
    pub fn get_selection_score(self, summary: &Summary) -> f64 {
        match self {
            _ if !is_finite(summary) => f64::NEG_INFINITY,
            Self::Score => summary.compute_fitness(),
            Self::Guidance => summary.guidance(),
        }
    }

    pub fn rank(self, summaries: &[Summary]) -> Vec<usize> {
        rank_scores(&summaries.iter().map(|summary| self.get_selection_score(summary)).collect::<Vec<_>>())
    }
}

/// Returns the indices of `scores`, the highest score first. Equal scores keep their order.
pub fn rank_scores(scores: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}

/// Returns a summary of each job's outcomes.
pub fn summarise(outcomes: &[Vec<Outcome>]) -> Vec<Summary> {
    outcomes.iter().map(|outcomes| Summary::from_outcomes(outcomes)).collect()
}

fn is_finite(summary: &Summary) -> bool {
    summary.compute_fitness().is_finite() && summary.guidance().is_finite()
}

/// A generation's statistics on its training episodes. `best` is selected on the same episodes, so it is
/// optimistically biased.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub best: Summary,
    pub mean_fitness: f64,
    pub mean_success_rate: f64,
    pub mean_states_used: f64,
    pub mean_main_state_share: f64,
    /// The number of species, or of distinct structures, in the population.
    pub species_count: usize,
    /// The number of genomes whose score was NaN or infinite. The means exclude these genomes.
    pub non_finite_count: usize,
}

impl Standing {
    pub fn new(summaries: &[Summary], best_index: usize) -> Self {
        let finite: Vec<&Summary> = summaries.iter().filter(|summary| is_finite(summary)).collect();
        let mean =
            |value: fn(&Summary) -> f64| finite.iter().copied().map(value).sum::<f64>() / finite.len() as f64;
        Self {
            best: summaries[best_index].clone(),
            mean_fitness: mean(Summary::compute_fitness),
            mean_success_rate: mean(Summary::compute_success_rate),
            mean_states_used: mean(|summary| summary.count_used_states() as f64),
            mean_main_state_share: mean(|summary| summary.compute_sorted_state_shares()[0]),
            species_count: 1,
            non_finite_count: summaries.len() - finite.len(),
        }
    }
}
