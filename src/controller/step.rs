use super::{Machine, State, TieBreak};
use crate::common::seed::Seed;
use crate::lanes::{Lanes, RandomLanes, math};

pub struct RunningMachine<'a, L: Lanes> {
    machine: &'a Machine,
    /// The index of each lane's state.
    state: L,
    steps_in_state: L,
    /// The 1-based index of the transition that the last step took, or 0 for no transition.
    pub(super) taken_transition: L,
    tie_breaker: RandomLanes<L>,
    /// A scratch buffer with, for each transition of a state, the lanes in which its condition is true.
    condition_masks: Vec<L::Mask>,
}

impl<'a, L: Lanes> RunningMachine<'a, L> {
    #[inline(always)]
    pub(super) fn start(zero: L, machine: &'a Machine, seeds: &[Seed]) -> Self {
        let state = zero.splat(machine.start as f32);
        let max_transition_count = machine.states.iter().map(|state| state.transitions.len()).max();
        Self {
            machine,
            state,
            steps_in_state: zero,
            taken_transition: zero,
            tie_breaker: RandomLanes::new(zero, seeds, TieBreak::STREAM),
            condition_masks: vec![zero.splat_mask(false); max_transition_count.unwrap_or(0)],
        }
    }

    /// Changes state at most once, then computes the outputs in the new state. Returns the new state's index.
    #[inline(always)]
    pub(super) fn step(&mut self, inputs: &[L], outputs: &mut [L], live: L::Mask) -> L {
        self.change_state(inputs, live);
        for (index, state) in self.machine.states.iter().enumerate() {
            let in_state = self.is_in_state(index) & live;
            if L::any(in_state) {
                for (output, perceptron) in outputs.iter_mut().zip(&state.outputs) {
                    *output = L::select(in_state, perceptron.compute_sum(inputs), *output);
                }
            }
        }
        for output in outputs {
            *output = math::tanh(output.zero_unless(live));
        }
        self.state
    }

    #[inline(always)]
    fn is_in_state(&self, state: usize) -> L::Mask {
        self.state.eq(self.state.splat(state as f32))
    }

    #[inline(always)]
    fn change_state(&mut self, inputs: &[L], live: L::Mask) {
        // Sampled at every step, so that a lane's random stream does not depend on the other lanes.
        let random_fraction = match self.machine.ties {
            TieBreak::First => None,
            TieBreak::Random => Some(self.tie_breaker.sample_pair(0.5)[0] + 0.5),
        };
        let mut next_state = self.state;
        self.taken_transition = next_state.splat(0.0);
        for (index, state) in self.machine.states.iter().enumerate() {
            let in_state = self.is_in_state(index) & live;
            if L::any(in_state) {
                next_state = self.apply_transitions(state, inputs, in_state, random_fraction, next_state);
                next_state = apply_selector(state, inputs, in_state, next_state);
            }
        }
        self.steps_in_state = self.steps_in_state.zero_unless(next_state.eq(self.state)) + 1.0;
        self.state = next_state;
    }

    /// Of the n transitions whose condition is true, takes the first, or with a `random_fraction` the transition
    /// with index floor(`random_fraction` * n).
    #[inline(always)]
    fn apply_transitions(
        &mut self,
        state: &State,
        inputs: &[L],
        in_state: L::Mask,
        random_fraction: Option<L>,
        mut next_state: L,
    ) -> L {
        let (zero, one) = (next_state.splat(0.0), next_state.splat(1.0));
        let mut true_count = zero;
        for (is_true, transition) in self.condition_masks.iter_mut().zip(&state.transitions) {
            *is_true = transition.when.evaluate(inputs, self.steps_in_state, in_state);
            true_count = true_count + one.zero_unless(*is_true);
        }
        if !L::any(true_count.gt_scalar(0.0)) {
            return next_state;
        }
        let mut skip_count = true_count * random_fraction.unwrap_or(zero);
        for ((number, transition), &is_true) in (1_u32..).zip(&state.transitions).zip(&self.condition_masks) {
            let is_taken = is_true & zero.le(skip_count);
            next_state = L::select(is_taken, next_state.splat(transition.to as f32), next_state);
            self.taken_transition =
                L::select(is_taken, next_state.splat(number as f32), self.taken_transition);
            skip_count = skip_count - one.zero_unless(is_true);
        }
        next_state
    }
}

/// The thesis applies a sigmoid to each sum. It is omitted here because it does not change the order of the sums.
#[inline(always)]
fn apply_selector<L: Lanes>(state: &State, inputs: &[L], in_state: L::Mask, mut next_state: L) -> L {
    let mut max_vote = next_state.splat(f32::MIN);
    for entry in &state.selector {
        let vote = entry.vote.compute_sum(inputs);
        next_state = L::select(in_state & max_vote.lt(vote), next_state.splat(entry.to as f32), next_state);
        max_vote = max_vote.max(vote);
    }
    next_state
}
