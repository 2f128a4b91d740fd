//! Static analysis of a state machine: constant conditions, unreachable states and states without an exit.

use crate::controller::{Comparison, Condition, Controller, EQUALITY_TOLERANCE, Interface, Signal, TieBreak};
use crate::episode::Setup;

/// After this many search steps, the analysis assumes that a condition can be false.
const MAX_SEARCH_STEPS: u32 = 20_000;

/// The values that each signal can take.
struct SignalRanges<'a> {
    interface: &'a Interface,
    /// Whether the inputs stay within their declared ranges.
    is_bounded: bool,
}

/// A comparison and its required truth value.
type Constraint<'a> = (&'a Comparison, bool);

pub fn list_flags(controller: &Controller, setup: &Setup, labels: &[&str]) -> Vec<String> {
    let Controller::Machine(machine) = controller else { return Vec::new() };
    let (interface, mut flags) = (setup.interface(), Vec::new());
    let ranges = SignalRanges { interface, is_bounded: setup.environment().has_bounded_inputs() };
    let mut successors: Vec<Vec<usize>> = Vec::new();
    for (state, from) in machine.states.iter().zip(labels) {
        let (mut targets, mut is_shadowed): (Vec<usize>, _) =
            (state.selector.iter().map(|choice| choice.to).collect(), false);
        for transition in &state.transitions {
            let (can_hold, always_holds) =
                (ranges.can_be_true(&transition.when), !ranges.can_be_false(&transition.when));
            let finding = match () {
                () if !can_hold => Some("is never true"),
                () if is_shadowed => Some("is never tested, since one before it is always true"),
                () => always_holds.then_some("is always true"),
            };
            let (when, to) = (transition.when.to_text(interface), labels[transition.to]);
            flags.extend(finding.map(|finding| format!("from `{from}` to `{to}`, `{when}` {finding}")));
            targets.extend((can_hold && !is_shadowed).then_some(transition.to));
            is_shadowed |= always_holds && machine.ties == TieBreak::First;
        }
        successors.push(targets);
    }
    let reachable = machine.find_reachable_states(|state| successors[state].iter().copied());
    for (state, label) in labels.iter().enumerate() {
        if !reachable.contains(&state) {
            flags.push(format!("`{label}` can never be reached"));
        } else if labels.len() > 1 && successors[state].iter().all(|&to| to == state) {
            flags.push(format!("`{label}` has no way out"));
        }
    }
    flags
}

impl SignalRanges<'_> {
    fn can_be_true(&self, condition: &Condition) -> bool {
        condition.any_of.iter().any(|clause| {
            let constraints: Vec<Constraint> = clause.iter().map(|comparison| (comparison, true)).collect();
            clause.iter().all(|comparison| self.is_satisfiable(comparison.signal, &constraints))
        })
    }

    fn can_be_false(&self, condition: &Condition) -> bool {
        self.can_all_be_false(&condition.any_of, &mut Vec::new(), &mut MAX_SEARCH_STEPS.clone())
    }

    /// Searches for one comparison in each clause such that all of those comparisons can be false together.
    fn can_all_be_false<'a>(
        &self,
        clauses: &'a [Vec<Comparison>],
        constraints: &mut Vec<Constraint<'a>>,
        remaining_steps: &mut u32,
    ) -> bool {
        let Some((clause, rest)) = clauses.split_first() else { return true };
        clause.iter().any(|comparison| {
            *remaining_steps = remaining_steps.saturating_sub(1);
            constraints.push((comparison, false));
            let is_possible = *remaining_steps == 0
                || (self.is_satisfiable(comparison.signal, constraints)
                    && self.can_all_be_false(rest, constraints, remaining_steps));
            constraints.pop();
            is_possible
        })
    }

    /// Signals are assumed to be independent, which can miss a flag but never gives a false flag. A comparison changes
    /// only near its threshold, so it is enough to test the values there and at the ends of the signal's range.
    fn is_satisfiable(&self, signal: Signal, constraints: &[Constraint]) -> bool {
        let (low, high) = match (signal, signal.get_range(self.interface)) {
            (_, Some(range)) if self.is_bounded && !matches!(signal, Signal::Length(_)) => range,
            (Signal::Length(_) | Signal::StepsInState, _) => (0.0, f32::MAX),
            _ => (f32::MIN, f32::MAX),
        };
        let signal_constraints = || constraints.iter().filter(|(comparison, _)| comparison.signal == signal);
        let edges = signal_constraints().flat_map(|(comparison, _)| {
            [comparison.value - EQUALITY_TOLERANCE, comparison.value, comparison.value + EQUALITY_TOLERANCE]
        });
        let list_nearby_values = |edge: f32| match signal {
            Signal::StepsInState => vec![edge.floor(), edge.floor() + 1.0, edge.floor() - 1.0],
            // The wider step is for `==`, whose edges are rounded.
            _ => vec![edge, edge.next_up(), edge.next_down(), edge + 1e-8, edge - 1e-8],
        };
        let satisfies_all = |value: f32| {
            signal_constraints().all(|&(comparison, expected)| {
                Comparison { signal: Signal::StepsInState, ..*comparison }.evaluate(&[], value) == expected
            })
        };
        edges
            .flat_map(list_nearby_values)
            .chain([low, high])
            .filter(|value| (low..=high).contains(value))
            .any(satisfies_all)
    }
}
