use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::common::Result;
use crate::common::check::{self, each_in_range};

const MAX_STATES: usize = 64;

/// The section `thesis` of an experiment. The defaults are the thesis' (appendix A), and
/// docs/methods.md explains each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "the settings of the thesis' methods")]
pub struct Settings {
    pub states: usize,
    pub hidden: usize,
    pub elites: usize,
    pub parents: f64,
    pub crossover: f64,

    pub weight_limit: f32,
    pub weight_spread: f32,
    pub weight_perturb: f64,
    pub weight_step: f32,
    pub weight_redraw: f64,

    pub bias_limit: f32,
    pub bias_spread: f32,
    pub bias_perturb: f64,
    pub bias_step: f32,
    pub bias_redraw: f64,

    pub threshold_perturb: f64,
    pub threshold_step: f32,
    pub threshold_redraw: f64,

    pub input_redraw: f64,
    pub comparator_redraw: f64,
    pub enabled_redraw: f64,
    pub and_or_redraw: f64,
    pub add_condition: f64,
    pub remove_condition: f64,

    pub max_states: usize,
    pub add_state: f64,
    pub remove_state: f64,
    pub add_transition: f64,
    pub remove_transition: f64,
    pub structure_weight: f64,
    pub species_threshold: f64,

    pub state_cost: f64,
    pub state_use_reward: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            states: 3,
            hidden: 24,
            elites: 2,
            parents: 0.2,
            crossover: 1.0,
            weight_limit: 2.0,
            weight_spread: 2.0,
            weight_perturb: 0.8,
            weight_step: 0.5,
            weight_redraw: 0.1,
            bias_limit: 1.0,
            bias_spread: 1.0,
            bias_perturb: 0.7,
            bias_step: 0.5,
            bias_redraw: 0.1,
            threshold_perturb: 0.8,
            threshold_step: 0.5,
            threshold_redraw: 0.1,
            input_redraw: 0.5,
            comparator_redraw: 0.5,
            enabled_redraw: 0.01,
            and_or_redraw: 0.05,
            add_condition: 0.2,
            remove_condition: 0.2,
            max_states: 5,
            add_state: 0.05,
            remove_state: 0.05,
            add_transition: 0.05,
            remove_transition: 0.05,
            structure_weight: 0.5,
            species_threshold: 2.0,
            state_cost: 0.0,
            state_use_reward: 0.0,
        }
    }
}

impl Settings {
    pub fn check(&self, population: usize) -> Result<()> {
        each_in_range!(self, 1..=MAX_STATES, states, max_states);
        each_in_range!(self, 1..=256, hidden);
        each_in_range!(
            self,
            0.0..=1.0,
            add_state,
            remove_state,
            add_transition,
            remove_transition,
            structure_weight
        );
        each_in_range!(self, 0.0..=1e6, species_threshold, state_cost, state_use_reward);
        each_in_range!(self, 0..=population, elites);
        each_in_range!(self, 0.0..=1000.0, weight_limit, weight_spread, weight_step);
        each_in_range!(self, 0.0..=1000.0, bias_limit, bias_spread, bias_step, threshold_step);
        each_in_range!(
            self,
            0.0..=1.0,
            parents,
            crossover,
            weight_perturb,
            weight_redraw,
            bias_perturb,
            bias_redraw
        );
        each_in_range!(self, 0.0..=1.0, threshold_perturb, threshold_redraw, input_redraw, comparator_redraw);
        each_in_range!(self, 0.0..=1.0, enabled_redraw, and_or_redraw, add_condition, remove_condition);
        for (gene, probability) in [
            ("weight", self.weight_perturb + self.weight_redraw),
            ("bias", self.bias_perturb + self.bias_redraw),
            ("threshold", self.threshold_perturb + self.threshold_redraw),
        ] {
            check::in_range(
                format_args!("`{gene}_perturb` + `{gene}_redraw`"),
                probability as f32,
                0.0..=1.0,
            )?;
        }
        Ok(())
    }
}
