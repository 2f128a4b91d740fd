//! Samples, mutates and recombines components.

use rand::RngExt;

use super::layout::{Component, ComponentSlot};
use crate::common::seed::Generator;
use crate::evolve::connectivity::Gene;
use crate::evolve::parameter;

const MAX_WEIGHT: f32 = 100.0;
/// The fraction of a new component's genes that are not 0. A threshold on one input is sharp only if few
/// other weights contribute.
const DENSITY: f64 = 0.4;
/// The largest initial value and the median mutation step, in units of a gene's scale.
const MAX_INITIAL_VALUE: f32 = 2.0;
const MEDIAN_STEP: f32 = 0.3;
/// The probability that a mutation continues with another gene.
const CONTINUE_PROBABILITY: f64 = 0.7;

impl ComponentSlot {
    pub fn sample_component(&self, generator: &mut Generator) -> Component {
        let value =
            |gene: &Gene| if generator.random_bool(DENSITY) { sample_value(gene, generator) } else { 0.0 };
        self.genes.iter().map(value).collect()
    }

    /// Removes, scales or shifts a few genes.
    pub fn mutate_component(&self, component: &mut Component, generator: &mut Generator) {
        loop {
            let index = generator.random_range(0..component.len());
            let (gene, value) = (&self.genes[index], &mut component[index]);
            *value = quantize_weight(match generator.random_range(0..10) {
                0..2 => 0.0,
                2..5 if *value != 0.0 => {
                    let factor = 1.0 + generator.random::<f32>();
                    if generator.random() { *value * factor } else { *value / factor }
                }
                _ => *value + MEDIAN_STEP * gene.scale * sample_cauchy(generator),
            });
            if !generator.random_bool(CONTINUE_PROBABILITY) {
                return;
            }
        }
    }
}

/// One-point crossover.
pub fn cross_components(first: &Component, second: &Component, generator: &mut Generator) -> Component {
    let cut = generator.random_range(0..=first.len());
    [&first[..cut], &second[cut..]].concat()
}

fn sample_value(gene: &Gene, generator: &mut Generator) -> f32 {
    quantize_weight(gene.scale * MAX_INITIAL_VALUE * generator.random_range(-1.0..1.0))
}

/// Samples the slope of a random point in a disc, which needs no function that processors round differently.
fn sample_cauchy(generator: &mut Generator) -> f32 {
    loop {
        let [x, y] = [(); 2].map(|()| generator.random_range(-1.0_f32..1.0));
        if x * x + y * y <= 1.0 && x != 0.0 {
            return y / x;
        }
    }
}

fn quantize_weight(value: f32) -> f32 {
    parameter::round_and_clamp(value, -MAX_WEIGHT, MAX_WEIGHT)
}
