//! Converts a controller to and from its message.

use super::msg;
use crate::common::{Result, check, from_name, to_name};
use crate::controller::{
    Comparator, Comparison, Condition, Controller, Interface, Machine, Network, NetworkNode, Perceptron,
    SelectorEntry, Signal, State, Team, TeamMember, Transition,
};

impl From<Perceptron> for msg::Perceptron {
    fn from(Perceptron { bias, weights }: Perceptron) -> Self {
        Self { bias, weights }
    }
}

impl From<msg::Perceptron> for Perceptron {
    fn from(msg::Perceptron { bias, weights }: msg::Perceptron) -> Self {
        Self { bias, weights }
    }
}

pub fn write_genome(controller: Controller, interface: &Interface) -> msg::Genome {
    let write_state = |State { name, outputs, transitions, selector }| msg::State {
        name,
        outputs: outputs.into_iter().map(Into::into).collect(),
        transitions: transitions.iter().map(|transition| write_transition(transition, interface)).collect(),
        selector: selector
            .into_iter()
            .map(|SelectorEntry { to, vote }| msg::Choice { to: to as u32, vote: vote.into() })
            .collect(),
    };
    let write_node = |NetworkNode { name, perceptron, time_constant }| msg::Node {
        name,
        perceptron: perceptron.into(),
        time_constant,
    };
    let write_nodes = |network: Network| network.nodes.into_iter().map(write_node).collect();
    match controller {
        Controller::Machine(Machine { start, ties, states }) => msg::Genome {
            start: start as u32,
            ties: to_name(ties),
            states: states.into_iter().map(write_state).collect(),
            ..Default::default()
        },
        Controller::Network(network) => msg::Genome { nodes: write_nodes(network), ..Default::default() },
        Controller::Team(Team { design, members, planner, .. }) => msg::Genome {
            design: to_name(design),
            members: members
                .into_iter()
                .map(|TeamMember { name, network }| msg::Member { name, nodes: write_nodes(network) })
                .collect(),
            nodes: planner.map(write_nodes).unwrap_or_default(),
            ..Default::default()
        },
    }
}

fn write_transition(transition: &Transition, interface: &Interface) -> msg::Transition {
    let write_comparison = |&Comparison { signal, comparator, value }: &Comparison| msg::Comparison {
        signal: signal.to_text(interface),
        comparator: comparator.to_symbol().to_owned(),
        value,
    };
    let write_clause = |comparisons: &Vec<Comparison>| msg::Clause {
        all_of: comparisons.iter().map(write_comparison).collect(),
    };
    msg::Transition {
        to: transition.to as u32,
        any_of: transition.when.any_of.iter().map(write_clause).collect(),
    }
}

pub fn read_genome(genome: msg::Genome, interface: &Interface) -> Result<Controller> {
    let read_state = |msg::State { name, outputs, transitions, selector }| {
        Ok(State {
            name,
            outputs: outputs.into_iter().map(Into::into).collect(),
            transitions: transitions
                .iter()
                .map(|transition| read_transition(transition, interface))
                .collect::<Result<_>>()?,
            selector: selector
                .into_iter()
                .map(|msg::Choice { to, vote }| SelectorEntry { to: to as usize, vote: vote.into() })
                .collect(),
        })
    };
    let read_node = |msg::Node { name, perceptron, time_constant }| NetworkNode {
        name,
        perceptron: perceptron.into(),
        time_constant,
    };
    let read_network = |nodes: Vec<msg::Node>| Network { nodes: nodes.into_iter().map(read_node).collect() };
    let controller = if !genome.members.is_empty() {
        Controller::Team(Team {
            design: from_name(&genome.design)?,
            lengths: interface.list_length_signals(),
            members: genome
                .members
                .into_iter()
                .map(|msg::Member { name, nodes }| TeamMember { name, network: read_network(nodes) })
                .collect(),
            planner: Some(genome.nodes).filter(|nodes| !nodes.is_empty()).map(read_network),
        })
    } else if genome.states.is_empty() {
        Controller::Network(read_network(genome.nodes))
    } else {
        let states = genome.states.into_iter().map(read_state).collect::<Result<_>>()?;
        Controller::Machine(Machine { start: genome.start as usize, ties: from_name(&genome.ties)?, states })
    };
    controller.check(interface).map(|()| controller)
}

fn read_transition(transition: &msg::Transition, interface: &Interface) -> Result<Transition> {
    let read_comparison = |msg::Comparison { signal, comparator, value }: &msg::Comparison| {
        let index = check::find_index("comparator", comparator, &Comparator::ALL.map(Comparator::to_symbol))?;
        Ok(Comparison {
            signal: Signal::parse(signal, interface)?,
            comparator: Comparator::ALL[index],
            value: *value,
        })
    };
    let read_clause = |clause: &msg::Clause| clause.all_of.iter().map(read_comparison).collect();
    let any_of = transition.any_of.iter().map(read_clause).collect::<Result<_>>()?;
    Ok(Transition { to: transition.to as usize, when: Condition { any_of } })
}
