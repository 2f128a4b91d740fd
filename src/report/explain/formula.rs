//! Perceptrons as formulas. In each function, `abridged` is the controller without the terms to omit.

use crate::controller::{Controller, Interface, Network, NetworkNode, Perceptron};
use crate::report::sanitize_text;

/// The formulas of a state's outputs, and of its votes if the state has a selector.
pub fn format_control_laws(
    controller: &Controller,
    abridged: &Controller,
    state: usize,
    interface: &Interface,
) -> Vec<String> {
    match (controller, abridged) {
        (Controller::Machine(machine), Controller::Machine(abridged)) => {
            let (state, abridged) = (&machine.states[state], &abridged.states[state]);
            let sources: Vec<&str> = interface.inputs.iter().map(AsRef::as_ref).collect();
            let outputs = interface.outputs.iter().zip(state.outputs.iter().zip(&abridged.outputs));
            let votes = state.selector.iter().zip(&abridged.selector).map(|(choice, abridged)| {
                let name = sanitize_text(&machine.states[choice.to].name);
                format!("vote for {name} = {}", format_sum(&choice.vote, &abridged.vote, &sources))
            });
            outputs
                .map(|(name, (output, abridged))| format_control_law(name, output, abridged, &sources))
                .chain(votes)
                .collect()
        }
        (Controller::Network(network), Controller::Network(abridged)) => {
            format_network(network, abridged, interface)
        }
        (Controller::Team(team), Controller::Team(abridged)) => format_network(
            &team.members[state].network,
            &abridged.members[state].network,
            &team.design.build_member_interface(interface),
        ),
        _ => unreachable!("removing terms keeps the kind of a controller"),
    }
}

pub fn format_planner_votes(
    controller: &Controller,
    abridged: &Controller,
    interface: &Interface,
    labels: &[&str],
) -> Vec<String> {
    let (Controller::Team(team), Controller::Team(abridged)) = (controller, abridged) else {
        return Vec::new();
    };
    let labels = labels.iter().map(|&label| label.to_owned()).collect();
    let (Some(mut planner), Some(abridged), Some(interface)) =
        (team.planner.clone(), &abridged.planner, team.design.build_planner_interface(interface, labels))
    else {
        return Vec::new();
    };
    planner
        .nodes
        .iter_mut()
        .rev()
        .zip(interface.outputs.iter().rev())
        .for_each(|(node, label)| node.name.clone_from(label));
    format_network(&planner, abridged, &interface)
}

fn format_network(network: &Network, abridged: &Network, interface: &Interface) -> Vec<String> {
    let sources = network.list_sources(interface);
    let format_node = |(node, abridged): (&NetworkNode, &NetworkNode)| {
        let lag =
            if node.has_lag() { format!(", lagging by {} steps", node.time_constant) } else { String::new() };
        format_control_law(&node.name, &node.perceptron, &abridged.perceptron, &sources) + &lag
    };
    network.nodes.iter().zip(&abridged.nodes).map(format_node).collect()
}

fn format_control_law(
    name: &str,
    perceptron: &Perceptron,
    abridged: &Perceptron,
    sources: &[&str],
) -> String {
    sanitize_text(&match perceptron.count_weights() {
        0 => format!("{name} = 0"),
        _ => format!("{name} = tanh({})", format_sum(perceptron, abridged, sources)),
    })
}

fn format_sum(perceptron: &Perceptron, abridged: &Perceptron, sources: &[&str]) -> String {
    let shown = abridged.weights.iter().zip(sources).filter(|(weight, _)| **weight != 0.0);
    let mut terms: Vec<String> = shown.map(|(weight, source)| format!("{weight} {source}")).collect();
    if perceptron.bias != 0.0 || terms.is_empty() {
        terms.insert(0, perceptron.bias.to_string());
    }
    let omitted_count = perceptron.count_weights() - abridged.count_weights();
    terms.extend((omitted_count > 0).then(|| format!("{omitted_count} minor terms")));
    let format_signed = |term: &String| {
        term.strip_prefix('-').map_or_else(|| format!(" + {term}"), |magnitude| format!(" - {magnitude}"))
    };
    terms[0].clone() + &terms[1..].iter().map(format_signed).collect::<String>()
}
