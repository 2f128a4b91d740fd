//! Samples genomes, and mutates their parameters and conditions.

use rand::RngExt;

use super::genome::{Gate, LinkGene, StateGene, ThesisGenome};
use super::{Settings, ThesisVariant};
use crate::common::seed::{Generator, Seed};
use crate::controller::{Comparator, Comparison, Condition, Interface, Perceptron, Signal};
use crate::evolve::parameter::ParameterDistribution;

const COMPARATORS: [Comparator; 3] = [Comparator::Below, Comparator::Above, Comparator::Equal];

/// The range of a threshold on the steps in a state. Such a threshold comes only from a user's controller.
const TIMER_RANGE: (f32, f32) = (0.0, 600.0);

pub struct ThesisMutator<'a> {
    pub(super) variant: ThesisVariant,
    pub(super) settings: &'a Settings,
    pub(super) interface: &'a Interface,
    pub(super) generator: Generator,
    weight: ParameterDistribution,
    bias: ParameterDistribution,
}

impl<'a> ThesisMutator<'a> {
    pub fn new(variant: ThesisVariant, settings: &'a Settings, interface: &'a Interface, seed: Seed) -> Self {
        let distribution = |limit: f32, spread, perturb, step, redraw| ParameterDistribution {
            low: -limit,
            high: limit,
            initial_std_dev: Some(spread),
            perturb_probability: perturb,
            step_size: step,
            resample_probability: redraw,
        };
        let s = settings;
        Self {
            variant,
            settings,
            interface,
            weight: distribution(
                s.weight_limit,
                s.weight_spread,
                s.weight_perturb,
                s.weight_step,
                s.weight_redraw,
            ),
            bias: distribution(s.bias_limit, s.bias_spread, s.bias_perturb, s.bias_step, s.bias_redraw),
            generator: seed.generator(),
        }
    }

    pub fn sample_genome(&mut self) -> ThesisGenome {
        let state_count =
            if self.variant.is_adaptive() || self.variant.is_baseline() { 1 } else { self.settings.states };
        ThesisGenome {
            states: (0..state_count).map(|id| self.sample_state(id)).collect(),
            links: self.sample_all_links(state_count),
        }
    }

    pub(super) fn sample_state(&mut self, id: usize) -> StateGene {
        let (inputs, outputs) = (self.interface.inputs.len(), self.interface.outputs.len());
        let layers = match self.variant {
            ThesisVariant::HiddenLayer => [(self.settings.hidden, inputs), (outputs, self.settings.hidden)],
            _ => [(0, 0), (outputs, inputs)],
        };
        let widths = layers.into_iter().flat_map(|(units, width)| std::iter::repeat_n(width, units));
        StateGene { id, units: widths.map(|width| self.sample_perceptron(width)).collect() }
    }

    /// Samples a link from every state to every other state and, for selectors, to the same state.
    pub(super) fn sample_all_links(&mut self, state_count: usize) -> Vec<LinkGene> {
        let has_selectors = self.variant.has_selectors();
        let pairs = (0..state_count).flat_map(|from| (0..state_count).map(move |to| (from, to)));
        pairs
            .filter(|(from, to)| has_selectors || from != to)
            .map(|(from, to)| self.sample_link(from, to))
            .collect()
    }

    pub(super) fn sample_link(&mut self, from: usize, to: usize) -> LinkGene {
        let gate = if self.variant.has_selectors() {
            Gate::Vote(self.sample_perceptron(self.interface.inputs.len()))
        } else {
            Gate::Conditions { needs_all: true, comparisons: vec![self.sample_comparison()] }
        };
        LinkGene { from, to, enabled: true, gate }
    }

    pub fn mutate_genome(&mut self, genome: &mut ThesisGenome) {
        for unit in genome.states.iter_mut().flat_map(|state| &mut state.units) {
            self.mutate_perceptron(unit);
        }
        for link in &mut genome.links {
            match &mut link.gate {
                Gate::Vote(vote) => self.mutate_perceptron(vote),
                Gate::Conditions { needs_all, comparisons } => {
                    self.resample_flag(&mut link.enabled, self.settings.enabled_redraw);
                    self.resample_flag(needs_all, self.settings.and_or_redraw);
                    self.mutate_conditions(comparisons);
                }
            }
        }
        if self.variant.is_adaptive() {
            self.mutate_structure(genome);
        }
    }

    fn mutate_perceptron(&mut self, Perceptron { bias, weights }: &mut Perceptron) {
        self.bias.mutate(bias, &mut self.generator);
        for weight in weights {
            self.weight.mutate(weight, &mut self.generator);
        }
    }

    fn resample_flag(&mut self, flag: &mut bool, probability: f64) {
        if self.sample_bool(probability) {
            *flag = self.generator.random();
        }
    }

    fn mutate_conditions(&mut self, comparisons: &mut Vec<Comparison>) {
        let settings = self.settings;
        comparisons.retain(|_| !self.sample_bool(settings.remove_condition));
        for comparison in comparisons.iter_mut() {
            let sampled = self.sample_comparison();
            if self.sample_bool(settings.input_redraw) {
                comparison.signal = sampled.signal;
            }
            if self.sample_bool(settings.comparator_redraw) {
                comparison.comparator = sampled.comparator;
            }
            self.get_threshold_distribution(comparison.signal)
                .mutate(&mut comparison.value, &mut self.generator);
        }
        if self.sample_bool(settings.add_condition) && comparisons.len() < Condition::MAX_COMPARISONS {
            comparisons.push(self.sample_comparison());
        }
    }

    fn sample_perceptron(&mut self, width: usize) -> Perceptron {
        let weights = (0..width).map(|_| self.weight.sample_value(&mut self.generator)).collect();
        Perceptron { bias: self.bias.sample_value(&mut self.generator), weights }
    }

    fn sample_comparison(&mut self) -> Comparison {
        let signal = Signal::Input(self.generator.random_range(0..self.interface.inputs.len()));
        let comparator = COMPARATORS[self.generator.random_range(0..COMPARATORS.len())];
        Comparison {
            signal,
            comparator,
            value: self.get_threshold_distribution(signal).sample_value(&mut self.generator),
        }
    }

    fn get_threshold_distribution(&self, signal: Signal) -> ParameterDistribution {
        let (low, high) = signal.get_range(self.interface).unwrap_or(TIMER_RANGE);
        let Settings { threshold_perturb: perturb, threshold_step, threshold_redraw: redraw, .. } =
            *self.settings;
        ParameterDistribution {
            low,
            high,
            initial_std_dev: None,
            perturb_probability: perturb,
            step_size: threshold_step * (high - low),
            resample_probability: redraw,
        }
    }

    pub(super) fn sample_bool(&mut self, probability: f64) -> bool {
        self.generator.random_bool(probability)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evolve::thesis::build_test_interface;

    /// The fraction of mutations of a random parent for which `predicate` is true, with the thesis' settings.
    fn measure_rate(predicate: impl Fn(&ThesisGenome, &ThesisGenome) -> bool) -> f64 {
        let (settings, interface) = (Settings::default(), build_test_interface());
        let mut mutator = ThesisMutator::new(ThesisVariant::Standard, &settings, &interface, Seed(0));
        let trial = |_: &u32| {
            let parent = mutator.sample_genome();
            let mut child = parent.clone();
            mutator.mutate_genome(&mut child);
            predicate(&parent, &child)
        };
        (0..20_000).filter(trial).count() as f64 / 20_000.0
    }

    fn get_first_gate(genome: &ThesisGenome) -> (bool, &[Comparison]) {
        let Gate::Conditions { needs_all, comparisons } = &genome.links[0].gate else {
            panic!("no transition")
        };
        (*needs_all, comparisons)
    }

    fn assert_near(measured: f64, expected: f64) {
        let standard_error = (expected * (1.0 - expected) / 20_000.0).sqrt();
        assert!(
            (measured - expected).abs() < 4.0 * standard_error,
            "expected {expected}, measured {measured}"
        );
    }

    #[test]
    fn a_third_of_new_weights_lie_at_a_limit() {
        assert_near(measure_rate(|parent, _| parent.states[0].units[0].weights[0].abs() == 2.0), 0.317);
    }

    #[test]
    fn each_mutation_of_a_transition_has_its_rate() {
        assert_near(measure_rate(|_, child| !child.links[0].enabled), 0.01 / 2.0);
        assert_near(measure_rate(|_, child| !get_first_gate(child).0), 0.05 / 2.0);
        assert_near(measure_rate(|_, child| get_first_gate(child).1.is_empty()), 0.2 * 0.8);
        assert_near(measure_rate(|_, child| get_first_gate(child).1.len() == 2), 0.8 * 0.2);
    }

    #[test]
    fn a_comparison_keeps_its_input_and_comparator_in_28_percent_of_children() {
        let shape = |genome: &ThesisGenome| {
            get_first_gate(genome).1.first().map(|first| (first.signal, first.comparator))
        };
        assert_near(measure_rate(|parent, child| shape(parent) == shape(child)), 0.8 * 0.521 * 0.667);
    }
}
