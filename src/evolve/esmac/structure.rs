//! Mutations of a machine's states, transitions and conditions.

use rand::RngExt;
use rand::seq::{IndexedMutRandom, IndexedRandom};

use super::conditions::{mutate_condition, negate_condition, sample_condition, sample_timer};
use crate::common::seed::Generator;
use crate::controller::{Condition, Interface, Machine, Perceptron, Signal, State, Transition};
use crate::episode::Summary;
use crate::evolve::connectivity;

/// The value of a weight that is present and tuned, but too small to have an effect yet.
pub const SEED_WEIGHT: f32 = 1e-4;
const MAX_TRANSITIONS: usize = 4;

/// Applies at most one random mutation. Without a mutation, a trial differs only in pruning and step sizes.
pub fn mutate_structure(
    parent: &Machine,
    interface: &Interface,
    max_states: usize,
    generator: &mut Generator,
) -> Machine {
    let mut machine = parent.clone();
    let state_count = machine.states.len();
    let state = generator.random_range(0..state_count);
    let simplify =
        |generator: &mut Generator| list_simplifications(parent).choose(generator).unwrap_or(parent).clone();
    if !interface.symmetries.vectors.is_empty() {
        // Short epochs add structure quickly, so it must be removed as quickly.
        if state_count > 2 && generator.random_bool(0.3) {
            return bypass_state(parent, state)
                .filter(|_| generator.random())
                .unwrap_or_else(|| simplify(generator));
        }
        if state_count > 1 && generator.random_bool(0.2) {
            reset_parameters(&mut machine.states[state], interface);
            remove_untrained_biases(&mut machine.states[state], interface);
            return machine;
        }
    }
    match generator.random_range(0..100) {
        0..50 if state_count < max_states => split_state(&mut machine, state, interface, generator),
        50..57 if state_count > 1 && machine.states[state].transitions.len() < MAX_TRANSITIONS => {
            let to = (state + generator.random_range(1..state_count)) % state_count;
            machine.states[state]
                .transitions
                .push(Transition { to, when: sample_condition(interface, generator) });
        }
        57..64 => {
            if let Some(transition) = machine.states[state].transitions.choose_mut(generator) {
                mutate_condition(&mut transition.when, interface, generator);
            }
        }
        64..72 => machine = simplify(generator),
        72..74 => enable_all_weights(&mut machine.states[state], interface),
        74..80 => enable_initial_weights(&mut machine.states[state], interface),
        _ => {}
    }
    machine
}

/// Adds a state that is a copy of the state `from`, or has zero weights. The new state does little harm until
/// tuning specialises it.
fn split_state(machine: &mut Machine, from: usize, interface: &Interface, generator: &mut Generator) {
    let when = sample_condition(interface, generator);
    let return_condition = match generator.random_range(0..10) {
        0..4 if when.any_of[0][0].signal != Signal::StepsInState => Some(negate_condition(&when)),
        0..8 => None,
        8 => Some(Condition::from_conjunction(&[sample_timer(generator)])),
        _ => Some(sample_condition(interface, generator)),
    };
    if generator.random() {
        enable_initial_weights(&mut machine.states[from], interface);
    }
    let name = (0..)
        .map(|number| format!("state_{number}"))
        .find(|name| machine.states.iter().all(|state| state.name != *name));
    let mut copy = State { name: name.expect("the range is unbounded"), ..machine.states[from].clone() };
    // Once a vector is short, the old state's subtask is complete and its weights are no longer useful.
    if generator.random_bool(if interface.symmetries.vectors.is_empty() { 0.2 } else { 0.7 }) {
        reset_parameters(&mut copy, interface);
    }
    enable_initial_weights(&mut copy, interface);
    if !interface.symmetries.vectors.is_empty() && generator.random() {
        remove_untrained_biases(&mut copy, interface);
    }
    copy.transitions.extend(return_condition.map(|when| Transition { to: from, when }));
    let to = machine.states.len();
    machine.states[from].transitions.push(Transition { to, when });
    machine.states.push(copy);
}

pub fn reset_parameters(state: &mut State, interface: &Interface) {
    state.outputs.iter_mut().flat_map(Perceptron::numbers_mut).for_each(|parameter| *parameter = 0.0);
    enable_initial_weights(state, interface);
}

/// With vector inputs, removes the biases that are still `SEED_WEIGHT`. A state without a bias can only
/// reduce an offset, so it slows down as it arrives. A state with a bias learns as quickly, but then pushes
/// against whatever it touches.
pub fn remove_untrained_biases(state: &mut State, interface: &Interface) {
    let biases = state.outputs.iter_mut().map(|perceptron| &mut perceptron.bias);
    biases
        .filter(|bias| **bias == SEED_WEIGHT && !interface.symmetries.vectors.is_empty())
        .for_each(|bias| *bias = 0.0);
}

/// Re-enables the absent weights of the initial connectivity, so that they are tuned again.
pub fn enable_initial_weights(state: &mut State, interface: &Interface) {
    enable_parameters(
        state,
        connectivity::build_policy_genes(interface, 0).into_iter().flat_map(|gene| gene.terms),
        interface,
    );
}

/// Re-enables all weights, including those between different axes, in case the task is less symmetric than
/// its inputs.
pub fn enable_all_weights(state: &mut State, interface: &Interface) {
    let output_terms = |output| (0..=interface.inputs.len()).map(move |index| (output, index));
    enable_parameters(state, (0..interface.outputs.len()).flat_map(output_terms), interface);
}

/// Without vectors, a bias is always tuned.
fn enable_parameters(state: &mut State, terms: impl Iterator<Item = (usize, usize)>, interface: &Interface) {
    let has_vectors = !connectivity::find_aligned_vectors(interface).is_empty();
    for (output, index) in terms.filter(|&(_, index)| index > 0 || has_vectors) {
        let parameter = connectivity::get_parameter_mut(&mut state.outputs[output], index);
        *parameter = if *parameter == 0.0 { SEED_WEIGHT } else { *parameter };
    }
}

/// Lists each machine that results from removing one state, one transition or one comparison.
pub fn list_simplifications(machine: &Machine) -> Vec<Machine> {
    let state_count = machine.states.len();
    let mut simplified = Vec::new();
    for removed in 0..state_count {
        let replacements = (0..state_count)
            .filter(|&replacement| replacement != removed)
            .take(if removed == machine.start { state_count } else { 1 });
        simplified.extend(replacements.map(|replacement| machine.without_state(removed, replacement)));
    }
    for (from, state) in machine.states.iter().enumerate() {
        for (transition_index, transition) in state.transitions.iter().enumerate() {
            let mut add_variant = |edit: &dyn Fn(&mut Vec<Transition>)| {
                let mut machine = machine.clone();
                edit(&mut machine.states[from].transitions);
                simplified.push(machine);
            };
            add_variant(&|transitions| drop(transitions.remove(transition_index)));
            for (clause_index, comparisons) in transition.when.any_of.iter().enumerate() {
                if transition.when.any_of.len() > 1 {
                    add_variant(&|transitions| {
                        drop(transitions[transition_index].when.any_of.remove(clause_index))
                    });
                }
                for comparison in (0..comparisons.len()).filter(|_| comparisons.len() > 1) {
                    add_variant(&|transitions| {
                        _ = transitions[transition_index].when.any_of[clause_index].remove(comparison)
                    });
                }
            }
        }
    }
    simplified.into_iter().map(remove_unreachable_states).collect()
}

/// Removes the state `removed`, and redirects its incoming transitions to the target of its first outgoing
/// transition.
fn bypass_state(machine: &Machine, removed: usize) -> Option<Machine> {
    let replacement = machine.states[removed]
        .transitions
        .iter()
        .map(|transition| transition.to)
        .find(|&to| to != removed)?;
    let mut machine = machine.clone();
    for (from, state) in machine.states.iter_mut().enumerate() {
        state
            .transitions
            .iter_mut()
            .filter(|transition| transition.to == removed && from != replacement)
            .for_each(|transition| transition.to = replacement);
    }
    Some(remove_unreachable_states(machine.without_state(removed, replacement)))
}

fn remove_unreachable_states(machine: Machine) -> Machine {
    let reached = machine.find_reachable_states(|state| machine.states[state].iter_successors());
    keep_states(machine, &reached)
}

/// Removes the states that were active in no step, except the start state.
pub fn remove_unvisited_states(machine: &mut Machine, summary: &Summary) {
    let visited = summary
        .compute_state_shares()
        .enumerate()
        .filter(|&(state, share)| share > 0.0 || state == machine.start);
    let visited: Vec<usize> = visited.map(|(state, _)| state).collect();
    *machine = keep_states(machine.clone(), &visited);
}

/// `kept` must include the start state.
fn keep_states(machine: Machine, kept: &[usize]) -> Machine {
    let removed = (0..machine.states.len()).rev().filter(|state| !kept.contains(state));
    removed.fold(machine, |machine, state| machine.without_state(state, machine.start))
}

/// Numbers the evolved states in order. States that a user named keep their names.
pub fn renumber_states(mut machine: Machine) -> Machine {
    let is_evolved =
        |name: &str| name.strip_prefix("state_").is_some_and(|number| number.parse::<u32>().is_ok());
    let evolved = machine.states.iter_mut().filter(|state| is_evolved(&state.name));
    evolved.enumerate().for_each(|(number, state)| state.name = format!("state_{number}"));
    machine
}
