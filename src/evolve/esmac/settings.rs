use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::common::Result;
use crate::common::check::{self, each_in_range};
use crate::controller::{Machine, Perceptron, State};

/// With fewer mutants, an island learns too slowly to be useful.
const MUTANTS_PER_ISLAND: usize = 24;
/// Each weight beyond `weight_allowance` has an extra cost of this many weights.
const EXCESS_WEIGHT_PENALTY: usize = 10;

/// The section `esmac` of an experiment. docs/methods.md explains each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "the settings of the method `esmac`")]
pub struct Settings {
    pub islands: Option<usize>,
    pub epoch: u64,
    pub max_states: usize,
    pub state_cost: f64,
    pub comparison_cost: f64,
    pub weight_cost: f64,
    pub weight_allowance: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            islands: None,
            epoch: 45,
            max_states: 5,
            state_cost: 0.02,
            comparison_cost: 0.001,
            weight_cost: 0.0003,
            weight_allowance: None,
        }
    }
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        check::in_range("`islands`", self.islands.unwrap_or(1), 1..=1000)?;
        each_in_range!(self, 5..=100_000, epoch);
        each_in_range!(self, 1..=64, max_states);
        each_in_range!(self, 0.0..=1.0, state_cost, comparison_cost, weight_cost);
        Ok(())
    }

    /// Each island needs at least one pair of mutants.
    pub(super) fn count_islands(&self, population: usize) -> usize {
        self.islands.unwrap_or(population.div_ceil(MUTANTS_PER_ISLAND)).min(population / 2)
    }

    /// Returns the size penalty as a fraction of the best selection score.
    pub(super) fn compute_relative_size_penalty(&self, machine: &Machine) -> f64 {
        let states = || machine.states.iter();
        let weight_count: usize =
            states().flat_map(State::iter_perceptrons).map(Perceptron::count_weights).sum();
        let excess_count =
            self.weight_allowance.map_or(0, |allowance| weight_count.saturating_sub(allowance));
        self.state_cost * states().len() as f64
            + self.comparison_cost * states().flat_map(State::iter_comparisons).count() as f64
            + self.weight_cost * (weight_count + EXCESS_WEIGHT_PENALTY * excess_count) as f64
    }
}
