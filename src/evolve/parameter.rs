use rand::RngExt;
use rand_distr::StandardNormal;

use crate::common::seed::Generator;

/// How one kind of parameter, such as a weight or a threshold, is sampled and mutated.
#[derive(Clone, Copy)]
pub struct ParameterDistribution {
    pub low: f32,
    pub high: f32,
    /// The standard deviation of a new value around 0. Without it, a new value is uniform.
    pub initial_std_dev: Option<f32>,
    pub perturb_probability: f64,
    pub step_size: f32,
    pub resample_probability: f64,
}

impl ParameterDistribution {
    pub fn sample_value(self, generator: &mut Generator) -> f32 {
        self.quantize_value(match self.initial_std_dev {
            Some(spread) => spread * generator.sample::<f32, _>(StandardNormal),
            None => self.low + (self.high - self.low) * generator.random::<f32>(),
        })
    }

    #[inline]
    pub fn mutate(self, value: &mut f32, generator: &mut Generator) {
        let uniform_sample: f64 = generator.random();
        if uniform_sample < self.perturb_probability {
            *value =
                self.quantize_value(*value + self.step_size * generator.sample::<f32, _>(StandardNormal));
        } else if uniform_sample < self.perturb_probability + self.resample_probability {
            *value = self.sample_value(generator);
        }
    }

    pub fn quantize_value(self, value: f32) -> f32 {
        round_and_clamp(value, self.low, self.high)
    }
}

/// Rounds `value` to three decimals and clamps it, so that a champion's file holds short numbers that are
/// exactly the evaluated values.
pub fn round_and_clamp(value: f32, low: f32, high: f32) -> f32 {
    ((value * 1000.0).round() / 1000.0).clamp(low, high) + 0.0
}
