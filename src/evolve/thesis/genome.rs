use serde::{Deserialize, Serialize};

use super::ThesisVariant;
use crate::controller::{
    Comparison, Condition, Controller, Interface, Machine, Network, NetworkNode, Perceptron, SelectorEntry,
    State, TieBreak, Transition,
};

/// The thesis' genotype (section 3.2.1). A baseline has one state and no links.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThesisGenome {
    /// Sorted by identifier. The first state is the start state, and is never removed.
    pub states: Vec<StateGene>,
    pub links: Vec<LinkGene>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StateGene {
    pub id: usize,
    /// The perceptrons of the hidden layer, if there is one, and then one perceptron for each output.
    pub units: Vec<Perceptron>,
}

/// A link from one state to another. `from` and `to` are state identifiers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkGene {
    pub from: usize,
    pub to: usize,
    pub enabled: bool,
    pub gate: Gate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Gate {
    /// A transition. Without `needs_all` its comparisons are joined by OR.
    Conditions { needs_all: bool, comparisons: Vec<Comparison> },
    /// One output of a selector.
    Vote(Perceptron),
}

impl ThesisGenome {
    pub fn find_state(&self, id: usize) -> Option<&StateGene> {
        self.states.iter().find(|state| state.id == id)
    }

    /// Finds this genome's link between the same two states as `other`.
    pub fn find_matching_link(&self, other: &LinkGene) -> Option<&LinkGene> {
        self.links.iter().find(|link| (link.from, link.to) == (other.from, other.to))
    }

    pub fn to_controller(&self, variant: ThesisVariant, interface: &Interface) -> Controller {
        if variant == ThesisVariant::HiddenLayer {
            return Controller::Network(build_layered_network(&self.states[0].units, interface));
        }
        let index = |id: usize| {
            self.states.iter().position(|state| state.id == id).expect("a link connects existing states")
        };
        let state = |gene: &StateGene| State::new(format!("state_{}", gene.id), gene.units.clone());
        let mut states: Vec<State> = self.states.iter().map(state).collect();
        for link in self.links.iter().filter(|link| link.enabled) {
            let (from, to) = (&mut states[index(link.from)], index(link.to));
            match &link.gate {
                Gate::Vote(vote) => from.selector.push(SelectorEntry { to, vote: vote.clone() }),
                Gate::Conditions { needs_all: true, comparisons } => {
                    from.transitions.push(Transition { to, when: Condition::from_conjunction(comparisons) })
                }
                Gate::Conditions { comparisons, .. } if comparisons.is_empty() => {}
                Gate::Conditions { comparisons, .. } => {
                    from.transitions.push(Transition { to, when: Condition::from_disjunction(comparisons) })
                }
            }
        }
        let has_transitions = states.iter().any(|state| !state.transitions.is_empty());
        Controller::Machine(Machine {
            start: 0,
            ties: if has_transitions { TieBreak::Random } else { TieBreak::First },
            states,
        })
    }
}

/// The hidden units read the inputs, and the outputs read the hidden units.
fn build_layered_network(units: &[Perceptron], interface: &Interface) -> Network {
    let (input_count, hidden_count) = (interface.inputs.len(), units.len() - interface.outputs.len());
    let node = |(index, unit): (usize, &Perceptron)| {
        let (name, first_source) = match index.checked_sub(hidden_count) {
            None => (format!("hidden_{index}"), 0),
            Some(output) => (interface.outputs[output].clone(), input_count),
        };
        let mut weights = vec![0.0; input_count + units.len()];
        weights[first_source..][..unit.weights.len()].copy_from_slice(&unit.weights);
        NetworkNode::new(name, Perceptron { bias: unit.bias, weights })
    };
    Network { nodes: units.iter().enumerate().map(node).collect() }
}
