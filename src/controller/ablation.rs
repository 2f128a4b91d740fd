//! Removes states from a controller, to measure each state's contribution.

use super::perceptron::MAX_WEIGHT;
use super::{Controller, Machine, Network, Perceptron, Team};

impl Controller {
    /// Returns a copy without the state `removed`. The controller must have at least two states. If `removed` is
    /// the start state, its first other successor becomes the start state.
    #[must_use]
    pub fn without_state(&self, removed: usize) -> Self {
        match self {
            Self::Machine(machine) => {
                let fallback_start =
                    machine.states[removed].iter_successors().chain(0..2).find(|&state| state != removed);
                Self::Machine(
                    machine.without_state(
                        removed,
                        fallback_start.expect("the removed state is not both 0 and 1"),
                    ),
                )
            }
            Self::Team(team) => Self::Team(team.exclude_members(|member| member == removed)),
            Self::Network(_) => self.clone(),
        }
    }

    #[must_use]
    pub fn isolate_state(&self, kept: usize) -> Self {
        match self {
            Self::Machine(Machine { states, .. }) => {
                Self::Machine(Machine::of_one_state(&states[kept].name, states[kept].outputs.clone()))
            }
            Self::Team(team) => {
                let mut team = team.exclude_members(|member| member != kept);
                team.override_selection(kept, true);
                Self::Team(team)
            }
            Self::Network(_) => self.clone(),
        }
    }
}

impl Team {
    fn exclude_members(&self, is_excluded: impl Fn(usize) -> bool) -> Self {
        let mut team = self.clone();
        (0..self.members.len())
            .filter(|&member| is_excluded(member))
            .for_each(|member| team.override_selection(member, false));
        team
    }

    /// Sets the planner's vote for `member` to a constant. Without a planner, sets the member's termination output.
    fn override_selection(&mut self, member: usize, is_enabled: bool) {
        let (Network { nodes }, offset_from_end, is_high) = match &mut self.planner {
            Some(planner) => (planner, self.members.len() - member, is_enabled),
            None => (&mut self.members[member].network, 1, !is_enabled),
        };
        let (index, bias) = (nodes.len() - offset_from_end, if is_high { MAX_WEIGHT } else { -MAX_WEIGHT });
        nodes[index].perceptron =
            Perceptron { bias, ..Perceptron::silent(nodes[index].perceptron.weights.len()) };
    }
}
