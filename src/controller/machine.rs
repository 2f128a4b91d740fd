use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Comparison, Condition, Interface, Perceptron};
use crate::common::{Error, ErrorContext, Result, check};

/// A Mealy machine with a perceptron for each output in each state (the thesis, section 3.1).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub start: usize,
    pub ties: TieBreak,
    pub states: Vec<State>,
}

/// Which transition is taken when several conditions are true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TieBreak {
    #[default]
    First,
    Random,
}

impl TieBreak {
    /// The name of the random stream that `Random` samples from.
    pub const STREAM: &str = "ties";
}

/// A state has either transitions or a selector, never both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub name: String,
    pub outputs: Vec<Perceptron>,
    pub transitions: Vec<Transition>,
    /// The entry with the highest weighted sum gives the next state. On a tie, the first entry wins (section 3.2.4).
    pub selector: Vec<SelectorEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transition {
    pub to: usize,
    pub when: Condition,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelectorEntry {
    pub to: usize,
    pub vote: Perceptron,
}

impl Machine {
    pub const MAX_STATES: usize = 256;
    const MAX_COMPARISONS: usize = 250_000;

    /// Builds a machine with a single state and no transitions.
    pub fn of_one_state(name: &str, outputs: Vec<Perceptron>) -> Self {
        Self { start: 0, ties: TieBreak::First, states: vec![State::new(name.to_owned(), outputs)] }
    }

    /// The states that are reachable from the start state, including the start state.
    pub fn find_reachable_states<I: IntoIterator<Item = usize>>(
        &self,
        successors: impl Fn(usize) -> I,
    ) -> Vec<usize> {
        let (mut reached, mut pending) = (Vec::new(), vec![self.start]);
        while let Some(state) = pending.pop() {
            if !reached.contains(&state) {
                reached.push(state);
                pending.extend(successors(state));
            }
        }
        reached
    }

    /// Returns a copy without the state `removed` and the transitions into that state. If `removed` was the start
    /// state, `fallback_start` replaces it.
    #[must_use]
    pub fn without_state(&self, removed: usize, fallback_start: usize) -> Self {
        let reindex = |state: &mut usize| {
            let is_kept = *state != removed;
            *state -= usize::from(*state > removed);
            is_kept
        };
        let mut machine = self.clone();
        machine.start = if self.start == removed { fallback_start } else { self.start };
        reindex(&mut machine.start);
        machine.states.remove(removed);
        for state in &mut machine.states {
            state.transitions.retain_mut(|transition| reindex(&mut transition.to));
            state.selector.retain_mut(|entry| reindex(&mut entry.to));
        }
        machine
    }

    /// `size` is the sum of [`State::compute_condition_size`] over all states.
    pub(super) fn check_condition_size(size: usize) -> Result<()> {
        check::in_range("the number of comparisons in all states", size, 0..=Self::MAX_COMPARISONS)
    }

    pub(super) fn check(&self, interface: &Interface) -> Result<()> {
        check::in_range("the number of states", self.states.len(), 1..=Self::MAX_STATES)?;
        check::in_range("the start state", self.start, 0..=self.states.len() - 1)?;
        Self::check_condition_size(self.states.iter().map(State::compute_condition_size).sum())?;
        self.states.iter().try_for_each(|state| {
            check::name_length(&state.name)?;
            state.check(interface, &self.states).add_context(format_args!("state `{}`", state.name))
        })
    }
}

impl State {
    const MAX_TRANSITIONS: usize = 1000;

    pub fn new(name: String, outputs: Vec<Perceptron>) -> Self {
        Self { name, outputs, transitions: Vec::new(), selector: Vec::new() }
    }

    pub fn iter_perceptrons(&self) -> impl Iterator<Item = &Perceptron> {
        self.outputs.iter().chain(self.selector.iter().map(|entry| &entry.vote))
    }

    /// The target state of each transition and selector entry.
    pub fn iter_successors(&self) -> impl Iterator<Item = usize> {
        self.transitions
            .iter()
            .map(|transition| transition.to)
            .chain(self.selector.iter().map(|entry| entry.to))
    }

    pub fn iter_comparisons(&self) -> impl Iterator<Item = &Comparison> {
        self.transitions.iter().flat_map(|transition| transition.when.any_of.iter().flatten())
    }

    pub(super) fn compute_condition_size(&self) -> usize {
        self.transitions.iter().map(|transition| Condition::count_comparisons(&transition.when.any_of)).sum()
    }

    pub(super) fn check_transition_count(count: usize) -> Result<()> {
        check::in_range("the number of transitions", count, 0..=Self::MAX_TRANSITIONS)
    }

    fn check(&self, Interface { inputs, outputs, .. }: &Interface, states: &[Self]) -> Result<()> {
        Self::check_transition_count(self.iter_successors().count())?;
        self.transitions.iter().try_for_each(|transition| Condition::check_size(&transition.when.any_of))?;
        if self.outputs.len() != outputs.len() {
            return Err(Error::Input(format!(
                "expected {} outputs, found {}",
                outputs.len(),
                self.outputs.len()
            )));
        }
        if !self.transitions.is_empty() && !self.selector.is_empty() {
            return Err(Error::input("has both `transitions` and a `selector`, but only one is allowed"));
        }
        self.iter_successors()
            .try_for_each(|to| check::in_range("a next state", to, 0..=states.len() - 1))?;
        self.outputs.iter().zip(outputs).try_for_each(|(perceptron, name)| perceptron.check(name, inputs))?;
        self.selector
            .iter()
            .try_for_each(|SelectorEntry { to, vote }| vote.check(&states[*to].name, inputs))?;
        match self.iter_comparisons().find(|comparison| !comparison.value.is_finite()) {
            Some(comparison) => Err(Error::Input(format!(
                "a condition's threshold is {}, but must be finite",
                comparison.value
            ))),
            None => Ok(()),
        }
    }
}
