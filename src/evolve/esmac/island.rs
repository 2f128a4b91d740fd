//! One machine, and the evolution strategy that tunes its weights and thresholds.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::structure;
use crate::common::seed::{Generator, Seed};
use crate::controller::{Comparison, InputGroup, Interface, Machine, Perceptron, Signal, State};
use crate::evolve::connectivity;

const MAX_WEIGHT: f32 = 20.0;
/// The fraction of an epoch's tuning after which the smallest weights are pruned. The parameters are averaged
/// over the remaining generations.
const PRUNING_POINT: f64 = 0.6;
const PRUNING_FRACTIONS: [f32; 6] = [0.0, 0.0, 0.1, 0.2, 0.3, 0.5];

/// The step sizes of an untrained island, and the ranges of all step sizes.
const INITIAL_STD_DEV: f32 = 0.6;
const INITIAL_LEARNING_RATE: f32 = 0.7;
const STD_DEV_RANGE: (f32, f32) = (0.15, 2.0);
const LEARNING_RATE_RANGE: (f32, f32) = (0.2, 2.0);
/// The mutation scales of an arm's biases and weights. At half its speed, an arm hits objects too hard.
const VECTOR_MUTATION_SCALES: (f32, f32) = (0.17, 0.6);
/// Decays weights towards 0, in proportion to the step size, so that unused weights become the smallest.
const WEIGHT_DECAY: f32 = 0.015;

#[derive(Clone, Serialize, Deserialize)]
pub struct Island {
    /// A weight of exactly 0 is absent, and is not tuned.
    pub machine: Machine,
    /// The number of epochs since the weights were all 0.
    pub epochs: u64,
    /// The standard deviation of a weight's mutation.
    spread: f32,
    /// The learning rate: how far a generation moves each parameter, in units of one mutation.
    rate: f32,
    /// The fraction of the weights to prune in this epoch.
    pruning: f32,
    /// The mean of each parameter since the pruning point. It is less noisy than the latest value.
    average: Vec<f32>,
}

impl Island {
    pub fn new(start: Option<&Machine>, interface: &Interface, seed: Seed) -> Self {
        let zero_outputs = vec![Perceptron::silent(interface.inputs.len()); interface.outputs.len()];
        let mut machine = start.cloned().unwrap_or_else(|| Machine::of_one_state("state_0", zero_outputs));
        // The alternatives differ only for vector inputs. Few tasks need full connectivity, but those tasks
        // need it from the start.
        let connectivity_choice = seed.named("breadth").0 % 6;
        for state in &mut machine.states {
            if connectivity_choice == 0 {
                structure::enable_all_weights(state, interface)
            } else {
                structure::enable_initial_weights(state, interface)
            }
            if connectivity_choice > 1 {
                structure::remove_untrained_biases(state, interface);
            }
        }
        Self::with_large_steps(machine, 0, &mut seed.generator())
    }

    fn with_large_steps(machine: Machine, epochs: u64, generator: &mut Generator) -> Self {
        let spread = INITIAL_STD_DEV * *[0.6, 1.0, 1.6].choose(generator).expect("the array is not empty");
        Self { machine, epochs, spread, rate: INITIAL_LEARNING_RATE, pruning: 0.0, average: Vec::new() }
    }

    /// Returns this island for another epoch. A trained island that still has most of its weights prunes
    /// some, because otherwise a new state's gain would never exceed the cost of its weights.
    pub fn start_next_epoch(&self) -> Self {
        let mut next = Self { epochs: self.epochs + 1, ..self.clone() };
        let absent: Vec<bool> = iter_weights_mut(&mut next.machine).map(|weight| *weight == 0.0).collect();
        let is_dense = 5 * absent.iter().filter(|&&is_absent| is_absent).count() < 2 * absent.len();
        next.pruning = if is_dense && next.epochs >= 2 { 0.15 } else { 0.0 };
        next
    }

    /// Returns a copy with a mutated structure, or with other step sizes and fewer weights.
    pub fn create_trial(&self, interface: &Interface, max_states: usize, generator: &mut Generator) -> Self {
        let mut machine = structure::mutate_structure(&self.machine, interface, max_states, generator);
        let epochs = self.epochs + 1;
        if machine.states.len() > self.machine.states.len() {
            // Weights that were a compromise between two subtasks can take longer to adapt than to learn from
            // 0. With vector inputs the subtasks build on each other, so the weights are kept.
            if generator.random_bool(0.35) && interface.symmetries.vectors.is_empty() {
                machine.states.iter_mut().for_each(|state| structure::reset_parameters(state, interface));
                return Self::with_large_steps(machine, 0, generator);
            }
            if generator.random_bool(0.6) {
                return Self::with_large_steps(machine, epochs, generator);
            }
        }
        let mut vary =
            |value: f32| value * *[0.7, 1.0, 1.4].choose(generator).expect("the array is not empty");
        let (spread, rate) = (
            vary(self.spread).clamp(STD_DEV_RANGE.0, STD_DEV_RANGE.1),
            vary(self.rate).clamp(LEARNING_RATE_RANGE.0, LEARNING_RATE_RANGE.1),
        );
        let pruning = *PRUNING_FRACTIONS.choose(generator).expect("the array is not empty");
        Self { machine, epochs, spread, rate, pruning, average: Vec::new() }
    }

    /// Samples `count` perturbations of all parameters, in the order of `iter_parameters_mut`.
    pub fn sample_directions(&self, interface: &Interface, seed: Seed, count: usize) -> Vec<Vec<f32>> {
        let (groups, vectors) =
            (interface.list_declared_groups(), connectivity::find_aligned_vectors(interface));
        let (bias_scale, weight_scale) = if vectors.is_empty() { (1.0, 1.0) } else { VECTOR_MUTATION_SCALES };
        let scale = |input| connectivity::get_weight_scale(input, interface) * weight_scale;
        let scales: Vec<f32> = (0..interface.inputs.len()).map(scale).collect();
        let mut generator = seed.generator();
        let mut normal = || self.spread * generator.sample::<f32, _>(StandardNormal);
        let direction = |direction_index: usize| {
            let mut changes = Vec::new();
            for state in &self.machine.states {
                let first = changes.len();
                for Perceptron { bias, weights } in &state.outputs {
                    changes.push(normal() * bias_scale * f32::from(*bias != 0.0 || vectors.is_empty()));
                    for &group in &groups {
                        let raw: Vec<f32> = (0..group.count).map(|_| normal()).collect();
                        let group_changes = if direction_index % 2 == 1 { smooth_ring(&raw) } else { raw };
                        let members = group_changes
                            .iter()
                            .zip(group.slice_inputs(weights))
                            .zip(group.slice_inputs(&scales));
                        changes.extend(
                            members
                                .map(|((change, &weight), scale)| change * scale * f32::from(weight != 0.0)),
                        );
                    }
                }
                // Equal weights of x and y stay equal.
                for &InputGroup { first: x, .. } in &vectors {
                    if state.outputs[0].weights[x] == state.outputs[1].weights[x + 1] {
                        changes[first + (1 + scales.len()) + 1 + x + 1] = changes[first + 1 + x];
                    }
                }
                changes.extend(
                    state
                        .iter_comparisons()
                        .map(|comparison| get_threshold_scale(comparison, interface) * normal()),
                );
            }
            changes
        };
        (0..count).map(direction).collect()
    }

    pub fn create_mutant(&self, direction: &[f32], distance: f32) -> Machine {
        let mut machine = self.machine.clone();
        shift_parameters(&mut machine, direction, distance);
        machine
    }

    /// Moves the parameters towards the better mutant of each mirrored pair, in proportion to the score
    /// difference. `generation` counts from 0 within the epoch's `tuning_generations`.
    pub fn update_parameters(
        &mut self,
        interface: &Interface,
        seed: Seed,
        scores: &[f64],
        generation: u64,
        tuning_generations: u64,
    ) {
        let difference =
            |pair: &[f64]| Some(pair[0] - pair[1]).filter(|difference| difference.is_finite()).unwrap_or(0.0);
        let differences: Vec<f64> = scores.chunks(2).map(difference).collect();
        let norm = differences
            .iter()
            .map(|difference| difference * difference)
            .sum::<f64>()
            .sqrt()
            .max(f64::MIN_POSITIVE);
        for (direction, difference) in
            self.sample_directions(interface, seed, differences.len()).iter().zip(differences)
        {
            shift_parameters(&mut self.machine, direction, self.rate * (difference / norm) as f32);
        }
        let decay = 1.0 - WEIGHT_DECAY * self.spread * self.rate;
        iter_weights_mut(&mut self.machine)
            .for_each(|weight| *weight = (*weight * decay).clamp(-MAX_WEIGHT, MAX_WEIGHT));

        let pruning_generation = (tuning_generations as f64 * PRUNING_POINT) as u64;
        if generation == pruning_generation {
            self.prune_weights();
            self.average = iter_parameters_mut(&mut self.machine).map(|parameter| *parameter).collect();
        }
        if generation > pruning_generation {
            for (average, parameter) in self.average.iter_mut().zip(iter_parameters_mut(&mut self.machine)) {
                *average += (*parameter - *average) / (generation - pruning_generation + 1) as f32;
            }
        }
        if generation + 1 == tuning_generations {
            iter_parameters_mut(&mut self.machine)
                .zip(self.average.drain(..))
                .for_each(|(parameter, average)| *parameter = average);
            self.machine = self.to_rounded_machine();
        }
    }

    fn prune_weights(&mut self) {
        let mut present: Vec<&mut f32> =
            iter_weights_mut(&mut self.machine).filter(|weight| **weight != 0.0).collect();
        present.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
        let count = (self.pruning * present.len() as f32).ceil() as usize;
        // Weights that tie with the largest pruned weight are pruned too, so that shared weights are removed
        // together.
        let largest_pruned = present[..count].last().map_or(0.0, |weight| weight.abs());
        let is_pruned = |(index, weight): &(usize, &mut f32)| {
            *index < count || (weight.abs() == largest_pruned && largest_pruned > structure::SEED_WEIGHT)
        };
        present.into_iter().enumerate().take_while(is_pruned).for_each(|(_, weight)| *weight = 0.0);
    }

    /// Returns the machine with its parameters rounded for readability.
    pub fn to_rounded_machine(&self) -> Machine {
        let mut machine = self.machine.clone();
        for state in &mut machine.states {
            state
                .outputs
                .iter_mut()
                .flat_map(Perceptron::numbers_mut)
                .for_each(|parameter| round_value(parameter, 100.0));
            for comparison in state
                .transitions
                .iter_mut()
                .flat_map(|transition| transition.when.any_of.iter_mut().flatten())
            {
                round_value(
                    &mut comparison.value,
                    if comparison.signal == Signal::StepsInState { 1.0 } else { 1000.0 },
                );
            }
        }
        machine
    }
}

/// Adjacent sensors in a ring usually need similar weights, so half of all mutations are smoothed along the
/// ring. The variance is unchanged.
fn smooth_ring(ring: &[f32]) -> Vec<f32> {
    let width = ring.len().min(3);
    let window = |first: usize| (first..first + width).map(|member| ring[member % ring.len()]).sum::<f32>();
    (0..ring.len()).map(|first| window(first) / (width as f32).sqrt()).collect()
}

fn shift_parameters(machine: &mut Machine, direction: &[f32], distance: f32) {
    let mut changes = direction.iter();
    // `zip` is slower here, because it would advance the nested iterators one parameter at a time.
    iter_parameters_mut(machine).for_each(|parameter| {
        *parameter += distance * changes.next().expect("`direction` covers every parameter")
    });
}

fn round_value(value: &mut f32, scale: f32) {
    *value = (*value * scale).round() / scale + 0.0;
}

/// Returns the scale of a threshold's mutation, relative to a weight's.
fn get_threshold_scale(comparison: &Comparison, interface: &Interface) -> f32 {
    match comparison.signal.get_range(interface) {
        Some((_, max_length)) if matches!(comparison.signal, Signal::Length(_)) => {
            0.3 * comparison.value.max(max_length / 256.0)
        }
        Some((low, high)) => {
            0.1 * (comparison.value - low).abs().clamp(0.1 * (high - low), 0.5 * (high - low))
        }
        None => 0.3 * comparison.value.abs().clamp(3.0, 300.0),
    }
}

/// Iterates over every bias, weight and threshold.
fn iter_parameters_mut(machine: &mut Machine) -> impl Iterator<Item = &mut f32> {
    machine.states.iter_mut().flat_map(|State { outputs, transitions, .. }| {
        let comparisons =
            transitions.iter_mut().flat_map(|transition| transition.when.any_of.iter_mut().flatten());
        outputs
            .iter_mut()
            .flat_map(Perceptron::numbers_mut)
            .chain(comparisons.map(|comparison| &mut comparison.value))
    })
}

fn iter_weights_mut(machine: &mut Machine) -> impl Iterator<Item = &mut f32> {
    machine
        .states
        .iter_mut()
        .flat_map(|state| &mut state.outputs)
        .flat_map(|perceptron| &mut perceptron.weights)
}
