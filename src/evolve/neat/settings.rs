use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::common::Result;
use crate::common::check::{self, each_in_range};
use crate::controller::NetworkNode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NetworkKind {
    /// A node reads only inputs and earlier hidden nodes.
    FeedForward,
    /// A node may read any node.
    Recurrent,
    /// Recurrent, with a time constant for each node.
    Ctrnn,
}

/// Which inputs the outputs read in the first generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Connectivity {
    /// Each output reads all inputs.
    Full,
    /// Output j reads input i where j = i modulo the smaller of their counts.
    Partial,
    /// Each output reads one random input.
    Minimal,
}

/// The section `neat` of an experiment. docs/methods.md explains each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "the settings of the method `neat`")]
pub struct Settings {
    pub network: NetworkKind,
    pub connectivity: Connectivity,
    pub initial_bias: bool,
    pub max_hidden: usize,

    pub add_node: f64,
    pub add_connection: f64,
    pub add_bias: f64,
    pub disable_connection: f64,

    pub weight_spread: f32,
    pub weight_limit: f32,
    pub weight_perturb: f64,
    pub weight_redraw: f64,
    pub weight_step: f32,
    pub step_halvings: u32,

    pub time_constant_limit: f32,
    pub time_constant_perturb: f64,
    pub time_constant_step: f32,

    pub species: usize,
    pub structure_weight: f64,
    pub stagnation: u64,
    pub selection_pressure: u32,
    pub elites: usize,
    pub parents: f64,
    pub crossover: f64,
    pub interspecies: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            network: NetworkKind::FeedForward,
            connectivity: Connectivity::Full,
            initial_bias: true,
            max_hidden: 64,
            add_node: 0.05,
            add_connection: 0.2,
            add_bias: 0.1,
            disable_connection: 0.02,
            weight_spread: 1.0,
            weight_limit: 30.0,
            weight_perturb: 0.8,
            weight_redraw: 0.02,
            weight_step: 1.5,
            step_halvings: 3,
            time_constant_limit: 50.0,
            time_constant_perturb: 0.3,
            time_constant_step: 0.3,
            species: 10,
            structure_weight: 0.7,
            stagnation: 15,
            selection_pressure: 4,
            elites: 1,
            parents: 0.2,
            crossover: 0.75,
            interspecies: 0.001,
        }
    }
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        each_in_range!(self, 0..=256, max_hidden);
        each_in_range!(self, 0.0..=1.0, add_node, add_connection, add_bias, disable_connection);
        each_in_range!(self, 0.001..=1000.0, weight_spread, weight_limit);
        each_in_range!(self, 0.0..=1000.0, weight_step);
        each_in_range!(self, 0.0..=1.0, weight_perturb, weight_redraw, time_constant_perturb);
        each_in_range!(self, 0..=16, step_halvings, selection_pressure);
        each_in_range!(
            self,
            NetworkNode::MIN_TIME_CONSTANT..=NetworkNode::MAX_TIME_CONSTANT,
            time_constant_limit
        );
        each_in_range!(self, 0.0..=10.0, time_constant_step);
        each_in_range!(self, 1..=1000, species, elites);
        each_in_range!(self, 1..=10_000_000, stagnation);
        each_in_range!(self, 0.0..=1.0, structure_weight, parents, crossover, interspecies);
        let probability = self.weight_perturb + self.weight_redraw;
        check::in_range("`weight_perturb` + `weight_redraw`", probability as f32, 0.0..=1.0)
    }
}
