use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::common::Result;
use crate::common::check::{self, each_in_range};
use crate::controller::Team;

/// The section `esp` of an experiment. docs/methods.md explains each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "the settings of ESP and of the teams")]
pub struct Settings {
    pub networks: usize,
    pub hidden: Option<usize>,
    pub planner_hidden: usize,
    pub recurrent: bool,
    pub trials: usize,
    pub credit: CreditAssignment,
    pub mutation: f64,
    pub stagnation: u64,
    pub restart: u64,
    pub weight_cost: f64,
}

/// How a component's fitness is derived from the scores of the controllers that contained it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CreditAssignment {
    Mean,
    Best,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            networks: 3,
            hidden: None,
            planner_hidden: 0,
            recurrent: false,
            trials: 2,
            credit: CreditAssignment::Best,
            mutation: 0.7,
            stagnation: 10,
            restart: 12,
            weight_cost: 0.0003,
        }
    }
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        check::in_range("`hidden`", self.hidden.unwrap_or(0), 0..=64)?;
        each_in_range!(self, 1..=Team::MAX_MEMBERS, networks);
        each_in_range!(self, 0..=64, planner_hidden);
        each_in_range!(self, 1..=1000, trials);
        each_in_range!(self, 0.0..=1.0, mutation, weight_cost);
        each_in_range!(self, 1..=10_000_000, stagnation, restart);
        Ok(())
    }
}
