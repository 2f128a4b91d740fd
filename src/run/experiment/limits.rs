//! The limits on the size of an experiment. docs/files.md lists them.

use super::Experiment;
use crate::common::{Result, check};
use crate::controller::Interface;
use crate::episode::Setup;
use crate::evolve::{Budget, MAX_LEADERS};

const MAX_GENERATIONS: u64 = 10_000_000;
const MAX_POPULATION: usize = 100_000;
const MAX_EPISODES: u64 = 100_000;
/// A generation's outcomes are all in memory at once.
const MAX_EPISODES_PER_GENERATION: u64 = 10_000_000;
/// A generation's genomes are also all in memory at once.
const MAX_PARAMETERS_PER_GENERATION: u64 = 250_000_000;
/// A transition of the thesis' methods takes as much memory as this many weights.
const PARAMETERS_PER_TRANSITION: usize = 32;

impl Experiment {
    pub(super) fn check_budget(&self, budget: Budget) -> Result<()> {
        check::in_range("`generations`", budget.generations, 1..=MAX_GENERATIONS)?;
        check::in_range("`gazebo_generations`", self.gazebo_generations, 0..=MAX_GENERATIONS)?;
        check::in_range("`population`", budget.population, 2..=MAX_POPULATION)?;
        for (key, episodes) in
            [("episodes", budget.episodes), ("gazebo_episodes", self.get_gazebo_episodes())]
        {
            check::in_range(format_args!("`{key}`"), episodes, 1..=MAX_EPISODES)?;
            let episodes_per_generation = episodes * budget.population as u64;
            check::in_range(
                format_args!("`population` x `{key}`"),
                episodes_per_generation,
                1..=MAX_EPISODES_PER_GENERATION,
            )?;
        }
        for (key, episodes) in [
            ("`finals.builtin_episodes`", self.finals.builtin_episodes),
            ("`finals.gazebo_episodes`", self.finals.gazebo_episodes),
            ("`report.builtin_episodes`", self.report.builtin_episodes),
            ("`report.gazebo_episodes`", self.report.gazebo_episodes),
        ] {
            check::in_range(key, episodes, 1..=MAX_EPISODES)?;
        }
        check::in_range("`finals.gazebo_finalists`", self.finals.gazebo_finalists, 1..=MAX_LEADERS)?;
        Ok(())
    }

    /// Rejects a `budget` that is within the limits, but needs too much memory for the genomes of `setup`.
    pub fn check_memory(&self, budget: Budget, setup: &Setup) -> Result<()> {
        let parameter_count = self.estimate_genome_size(setup.interface());
        check::in_range(
            format_args!("`population` x the {parameter_count} numbers of a genome"),
            budget.population as u64 * parameter_count as u64,
            0..=MAX_PARAMETERS_PER_GENERATION,
        )
    }

    /// Estimates the parameter count in the first generation. Unlisted methods start with one weight for each
    /// pair of an input and an output.
    fn estimate_genome_size(&self, Interface { inputs, outputs, .. }: &Interface) -> usize {
        let (inputs, outputs, states) = (inputs.len(), outputs.len(), self.thesis.states);
        let count_network_weights = |hidden: usize| (hidden + outputs) * (inputs + hidden + outputs);
        let hidden = self.esp.hidden.unwrap_or(0);
        match self.method.as_str() {
            "standard" => states * (outputs * inputs + states * PARAMETERS_PER_TRANSITION),
            "selector" => states * (outputs + states) * inputs,
            "hidden-layer" => count_network_weights(self.thesis.hidden),
            "esp" => count_network_weights(hidden),
            "self-regulating" | "input-grounded" | "asn-assisted" => {
                self.esp.networks * count_network_weights(hidden)
                    + count_network_weights(self.esp.planner_hidden)
            }
            _ => outputs * inputs,
        }
    }
}
