use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Totals;
use crate::episode::{Simulator, Task};
use crate::evolve::Standing;

/// A row of `stats.csv`. It has no timing column, so that the file is reproducible byte for byte.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    pub generation: u64,
    pub simulator: Simulator,
    pub total_episodes: u64,
    pub total_steps: u64,
    pub best_fitness: f32,
    /// Both rates are NaN, and their cells empty, if the task does not define success.
    #[serde(serialize_with = "serialize_rate", deserialize_with = "deserialize_rate")]
    pub best_success_rate: f32,
    pub mean_fitness: f32,
    #[serde(serialize_with = "serialize_rate", deserialize_with = "deserialize_rate")]
    pub mean_success_rate: f32,
    pub best_states: u32,
    pub best_states_used: u32,
    /// The fractions of its steps that the best controller spent in its three most used states.
    pub best_main_state_share: f32,
    pub best_second_state_share: f32,
    pub best_third_state_share: f32,
    pub mean_states_used: f32,
    pub mean_main_state_share: f32,
    /// 0 in a file that lacks the column.
    #[serde(default)]
    pub species: u32,
}

impl Stats {
    pub(super) fn new(totals: Totals, simulator: Simulator, standing: &Standing, task: &Task) -> Self {
        let convert_rate = |rate: f64| if task.defines_success { rate as f32 } else { f32::NAN };
        let best = &standing.best;
        let shares = best.compute_sorted_state_shares();
        let get_share = |index: usize| shares.get(index).map_or(0.0, |&share| share as f32);
        Self {
            generation: totals.generations,
            simulator,
            total_episodes: totals.episodes,
            total_steps: totals.steps,
            best_fitness: best.compute_fitness() as f32,
            best_success_rate: convert_rate(best.compute_success_rate()),
            mean_fitness: standing.mean_fitness as f32,
            mean_success_rate: convert_rate(standing.mean_success_rate),
            best_states: shares.len() as u32,
            best_states_used: best.count_used_states() as u32,
            best_main_state_share: get_share(0),
            best_second_state_share: get_share(1),
            best_third_state_share: get_share(2),
            mean_states_used: standing.mean_states_used as f32,
            mean_main_state_share: standing.mean_main_state_share as f32,
            species: standing.species_count as u32,
        }
    }
}

fn serialize_rate<S: Serializer>(rate: &f32, serializer: S) -> Result<S::Ok, S::Error> {
    Some(rate).filter(|rate| !rate.is_nan()).serialize(serializer)
}

fn deserialize_rate<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f32::NAN))
}
