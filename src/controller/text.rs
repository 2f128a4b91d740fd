//! The file representation of controllers, which has names instead of indices.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Condition, Controller, Interface, Machine, Network, NetworkNode, Perceptron, SelectorEntry, State, Team,
    TeamDesign, TeamMember, TieBreak, Transition,
};
use crate::common::yaml::format_scalar;
use crate::common::{Error, ErrorContext, Result, check, to_name};

const TERMS_PER_LINE: usize = 5;

/// Maps each name to its `bias`, its weights and, in a network, its `time_constant`.
pub type Perceptrons = IndexMap<String, IndexMap<String, f32>>;
pub type States = IndexMap<String, StateText>;
pub type Networks = IndexMap<String, NetworkText>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a network with `outputs`, and optionally `hidden`")]
pub struct NetworkText {
    hidden: Perceptrons,
    outputs: Perceptrons,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a state with `outputs` and `transitions`")]
pub struct StateText {
    outputs: Perceptrons,
    transitions: Vec<TransitionText>,
    selector: Perceptrons,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a transition such as {to: avoid, when: prox_0 > 0.7}")]
struct TransitionText {
    to: String,
    when: String,
}

/// Without a `start`, the machine starts in its first state.
pub fn read_machine(
    start: Option<&str>,
    ties: TieBreak,
    states: &States,
    interface: &Interface,
) -> Result<Machine> {
    check::in_range("the number of states", states.len(), 1..=Machine::MAX_STATES)?;
    let names: Vec<&String> = states.keys().collect();
    let start = start.map_or(Ok(0), |name| check::find_index("state", name, &names)).add_context("start")?;
    // The weight and comparison limits are checked before allocating, because a short text can expand to a very
    // large machine.
    let perceptron_count: usize =
        states.values().map(|state| interface.outputs.len() + state.selector.len()).sum();
    Controller::check_weight_slot_count(perceptron_count * interface.inputs.len())?;
    let mut condition_size = 0;
    let read_state = |(name, text): (&String, &StateText)| {
        let state = text.read(name, &names, interface).add_context(format_args!("state `{name}`"))?;
        condition_size += state.compute_condition_size();
        Machine::check_condition_size(condition_size).map(|()| state)
    };
    Ok(Machine { start, ties, states: states.iter().map(read_state).collect::<Result<_>>()? })
}

pub fn read_network(hidden: &Perceptrons, outputs: &Perceptrons, interface: &Interface) -> Result<Network> {
    check::in_range("the number of nodes", hidden.len() + interface.outputs.len(), 1..=Network::MAX_NODES)?;
    let names = hidden.keys().chain(&interface.outputs);
    let sources: Vec<&str> =
        interface.inputs.iter().map(AsRef::as_ref).chain(names.clone().map(String::as_str)).collect();
    for output in outputs.keys() {
        check::find_index("output", output, &interface.outputs)?;
    }
    let terms = hidden.values().map(Some).chain(interface.outputs.iter().map(|output| outputs.get(output)));
    let read_node = |(name, terms): (&String, Option<&IndexMap<_, _>>)| {
        let mut terms = terms.cloned().unwrap_or_default();
        let is_reserved = !sources.contains(&NetworkNode::TIME_CONSTANT_KEY);
        let time_constant = is_reserved.then(|| terms.shift_remove(NetworkNode::TIME_CONSTANT_KEY)).flatten();
        Ok(NetworkNode {
            name: name.clone(),
            perceptron: read_perceptron(&terms, &sources)?,
            time_constant: time_constant.unwrap_or(NetworkNode::MIN_TIME_CONSTANT),
        })
    };
    Ok(Network { nodes: names.zip(terms).map(read_node).collect::<Result<_>>()? })
}

pub fn read_team(
    design: TeamDesign,
    networks: &Networks,
    planner: Option<&NetworkText>,
    interface: &Interface,
) -> Result<Team> {
    check::in_range("the number of `networks`", networks.len(), 1..=Team::MAX_MEMBERS)?;
    let read_text = |text: &NetworkText, interface| read_network(&text.hidden, &text.outputs, interface);
    let member_interface = design.build_member_interface(interface);
    let mut weight_slot_count = 0;
    let read_member = |(name, text): (&String, _)| {
        let network = read_text(text, &member_interface).add_context(format_args!("network `{name}`"))?;
        weight_slot_count += network.nodes.len() * network.list_sources(&member_interface).len();
        Controller::check_weight_slot_count(weight_slot_count)
            .map(|()| TeamMember { name: name.clone(), network })
    };
    let members = networks.iter().map(read_member).collect::<Result<_>>()?;
    let planner_interface = design.build_planner_interface(interface, networks.keys().cloned().collect());
    let planner = match (planner, &planner_interface) {
        (Some(text), Some(interface)) => Some(read_text(text, interface).add_context("planner")?),
        (Some(_), None) => return Err(Error::input(super::team::UNEXPECTED_PLANNER_MESSAGE)),
        (None, _) => None,
    };
    Ok(Team { design, lengths: interface.list_length_signals(), members, planner })
}

impl StateText {
    fn read(&self, name: &str, states: &[&String], interface: &Interface) -> Result<State> {
        State::check_transition_count(self.transitions.len())?;
        let read_transition = |TransitionText { to, when }: &TransitionText| {
            let context = format_args!("transition to `{to}`");
            Ok(Transition {
                to: check::find_index("state", to, states).add_context(context)?,
                when: Condition::parse(when, interface).add_context(context)?,
            })
        };
        let read_entry = |(to, terms): (&String, _)| {
            Ok(SelectorEntry {
                to: check::find_index("state", to, states)?,
                vote: read_perceptron(terms, &interface.inputs)?,
            })
        };
        Ok(State {
            name: name.to_owned(),
            outputs: read_outputs(&self.outputs, &interface.inputs, interface)?,
            transitions: self.transitions.iter().map(read_transition).collect::<Result<_>>()?,
            selector: self.selector.iter().map(read_entry).collect::<Result<_>>().add_context("selector")?,
        })
    }
}

fn read_outputs(
    output_terms: &Perceptrons,
    sources: &[impl AsRef<str>],
    interface: &Interface,
) -> Result<Vec<Perceptron>> {
    let mut outputs = vec![Perceptron::silent(sources.len()); interface.outputs.len()];
    for (output, terms) in output_terms {
        outputs[check::find_index("output", output, &interface.outputs)?] = read_perceptron(terms, sources)?;
    }
    Ok(outputs)
}

fn read_perceptron(terms: &IndexMap<String, f32>, sources: &[impl AsRef<str>]) -> Result<Perceptron> {
    let mut perceptron = Perceptron::silent(sources.len());
    for (term, &value) in terms {
        match term.as_str() {
            "bias" => perceptron.bias = value,
            source => perceptron.weights[check::find_index("input", source, sources)?] = value,
        }
    }
    Ok(perceptron)
}

/// Formats the keys that follow `kind`. Serde is not used because it has no flow style, and would put every
/// weight on a separate line.
pub fn format_controller(controller: &Controller, interface: &Interface) -> String {
    match controller {
        Controller::Machine(machine) => format_machine(machine, interface),
        Controller::Network(network) => format_network("", network, interface),
        Controller::Team(team) => format_team(team, interface),
    }
}

fn format_network(indent: &str, network: &Network, interface: &Interface) -> String {
    let sources = network.list_sources(interface);
    let (hidden, outputs) = network.nodes.split_at(network.nodes.len() - interface.outputs.len());
    let format_nodes = |key, nodes: &[NetworkNode]| {
        format_section(indent, key, nodes.iter().map(|node| (&node.name, format_node_terms(node, &sources))))
    };
    format_nodes("hidden", hidden) + &format_nodes("outputs", outputs)
}

fn format_team(team: &Team, interface: &Interface) -> String {
    let mut text = format!("design: {}\nnetworks:\n", to_name(team.design));
    for TeamMember { name, network } in &team.members {
        let body = format_network("    ", network, &team.design.build_member_interface(interface));
        text += &format!("  {}:\n{body}", format_scalar(name));
    }
    if let Some((planner, interface)) = team.planner.as_ref().zip(team.build_planner_interface(interface)) {
        text += &format!("planner:\n{}", format_network("  ", planner, &interface));
    }
    text
}

fn format_machine(machine: &Machine, interface: &Interface) -> String {
    let get_name = |state: usize| &machine.states[state].name;
    let mut text = format!(
        "start: {}\nties: {}\nstates:\n",
        format_scalar(get_name(machine.start)),
        to_name(machine.ties)
    );
    for state in &machine.states {
        text += &format!("  {}:\n", format_scalar(&state.name));
        let outputs = state.outputs.iter().map(|output| format_terms(output, &interface.inputs));
        text += &format_section("    ", "outputs", interface.outputs.iter().zip(outputs));
        let entries = state
            .selector
            .iter()
            .map(|entry| (get_name(entry.to), format_terms(&entry.vote, &interface.inputs)));
        text += &format_section("    ", "selector", entries);
        if !state.transitions.is_empty() {
            text += "    transitions:\n";
        }
        for Transition { to, when } in &state.transitions {
            text += &format!(
                "      - {{to: {}, when: {}}}\n",
                format_scalar(get_name(*to)),
                when.to_text(interface)
            );
        }
    }
    text
}

/// Formats the nonzero bias and weights as `name: value`.
fn format_terms(perceptron: &Perceptron, sources: &[impl AsRef<str>]) -> Vec<String> {
    let terms =
        ["bias"].into_iter().chain(sources.iter().map(AsRef::as_ref)).zip(perceptron.iter_parameters());
    terms
        .filter(|(_, number)| *number != 0.0)
        .map(|(name, number)| format!("{}: {number}", format_scalar(name)))
        .collect()
}

fn format_node_terms(node: &NetworkNode, sources: &[&str]) -> Vec<String> {
    let time_constant =
        node.has_lag().then(|| format!("{}: {}", NetworkNode::TIME_CONSTANT_KEY, node.time_constant));
    time_constant.into_iter().chain(format_terms(&node.perceptron, sources)).collect()
}

/// Returns an empty string if there are no entries.
fn format_section<'a>(
    indent: &str,
    key: &str,
    entries: impl Iterator<Item = (&'a String, Vec<String>)>,
) -> String {
    let format_entry = |(name, terms): (&String, Vec<String>)| {
        let lines: Vec<String> = terms.chunks(TERMS_PER_LINE).map(|line| line.join(", ")).collect();
        let prefix = format!("{indent}  {}: {{", format_scalar(name));
        format!("{prefix}{}}}\n", lines.join(&format!(",\n{}", " ".repeat(prefix.len()))))
    };
    let entries: String = entries.map(format_entry).collect();
    if entries.is_empty() { entries } else { format!("{indent}{key}:\n{entries}") }
}
