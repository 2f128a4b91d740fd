//! Controllers, which map inputs to outputs. A control step does not allocate.

mod ablation;
mod condition;
mod interface;
mod machine;
mod network;
mod parse;
mod perceptron;
mod signal;
mod step;
mod team;
pub mod text;

pub use condition::{Comparator, Comparison, Condition, EQUALITY_TOLERANCE};
pub use interface::{Input, InputGroup, Interface, Symmetries};
pub use machine::{Machine, SelectorEntry, State, TieBreak, Transition};
pub use network::{Network, NetworkNode};
pub use perceptron::Perceptron;
use serde::{Deserialize, Serialize};
pub use signal::{Reduction, Signal};
pub use team::{PREFERENCES, Team, TeamDesign, TeamMember};

use self::network::RunningNetwork;
use self::step::RunningMachine;
use self::team::RunningTeam;
use crate::common::seed::Seed;
use crate::common::{Result, check};
use crate::lanes::{Lanes, outlined};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Controller {
    Machine(Machine),
    Network(Network),
    Team(Team),
}

impl Controller {
    /// The limit includes weights of 0, because a weight that a file omits still takes memory.
    const MAX_WEIGHTS: usize = 10_000_000;

    fn check_weight_slot_count(count: usize) -> Result<()> {
        check::in_range("the number of weights, including those that are 0,", count, 0..=Self::MAX_WEIGHTS)
    }

    /// Checks every invariant that a step relies on. It is called for every controller from a file or a message.
    pub fn check(&self, interface: &Interface) -> Result<()> {
        Self::check_weight_slot_count(
            self.iter_perceptrons().map(|perceptron| perceptron.weights.len()).sum(),
        )?;
        match self {
            Self::Machine(machine) => machine.check(interface),
            Self::Network(network) => network.check(interface),
            Self::Team(team) => team.check(interface),
        }
    }

    /// A network counts as one state, and so does each member of a team.
    pub fn list_state_names(&self) -> Vec<&str> {
        match self {
            Self::Machine(machine) => machine.states.iter().map(|state| state.name.as_str()).collect(),
            Self::Network(_) => vec!["network"],
            Self::Team(team) => team.members.iter().map(|member| member.name.as_str()).collect(),
        }
    }

    pub fn count_states(&self) -> usize {
        match self {
            Self::Machine(machine) => machine.states.len(),
            Self::Network(_) => 1,
            Self::Team(team) => team.members.len(),
        }
    }

    pub fn iter_perceptrons(&self) -> Box<dyn Iterator<Item = &Perceptron> + '_> {
        match self {
            Self::Machine(machine) => Box::new(machine.states.iter().flat_map(State::iter_perceptrons)),
            Self::Network(network) => Box::new(network.iter_perceptrons()),
            Self::Team(team) => Box::new(team.iter_networks().flat_map(Network::iter_perceptrons)),
        }
    }

    /// Counts the nonzero weights and biases.
    pub fn count_weights(&self) -> usize {
        self.iter_perceptrons().map(Perceptron::count_weights).sum()
    }

    pub fn count_comparisons(&self) -> usize {
        let Self::Machine(machine) = self else { return 0 };
        machine.states.iter().flat_map(State::iter_comparisons).count()
    }

    /// The total number of states, comparisons and nonzero weights.
    pub fn compute_size(&self) -> usize {
        self.count_states() + self.count_comparisons() + self.count_weights()
    }
}

/// A controller with its runtime state, for one episode in each lane.
pub enum RunningController<'a, L: Lanes> {
    Machine(RunningMachine<'a, L>),
    Network(RunningNetwork<L>),
    Team(RunningTeam<'a, L>),
}

impl<'a, L: Lanes> RunningController<'a, L> {
    #[inline(always)]
    pub fn start(zero: L, controller: &'a Controller, seeds: &[Seed]) -> Self {
        match controller {
            Controller::Machine(machine) => Self::Machine(RunningMachine::start(zero, machine, seeds)),
            Controller::Network(network) => Self::Network(RunningNetwork::start(zero, network)),
            Controller::Team(team) => Self::Team(RunningTeam::start(zero, team)),
        }
    }

    /// Returns the index of each lane's state. The outputs of lanes that are not `live` are unspecified.
    #[inline(always)]
    pub fn step(&mut self, inputs: &[L], outputs: &mut [L], live: L::Mask) -> L {
        let zero = inputs[0].splat(0.0);
        outlined!(
            zero,
            match self {
                Self::Machine(machine) => machine.step(inputs, outputs, live),
                Self::Network(network) => {
                    network.step(inputs, outputs);
                    zero
                }
                Self::Team(team) => outlined!(zero, team.step(inputs, outputs)),
            }
        )
    }

    /// The index of the transition that the last step took, among the transitions of its source state.
    pub fn get_taken_transition(&self, lane: usize) -> Option<usize> {
        let Self::Machine(machine) = self else { return None };
        (machine.taken_transition.get_lane(lane) as usize).checked_sub(1)
    }
}
