use serde::{Deserialize, Serialize};

use crate::common::{Error, Result, check};
use crate::lanes::Lanes;

/// This limit is far above where tanh saturates, and far below where a sum could overflow and give NaN.
pub(super) const MAX_WEIGHT: f32 = 1e6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Perceptron {
    pub bias: f32,
    /// There is a weight for each source value.
    pub weights: Vec<f32>,
}

impl Perceptron {
    pub fn silent(weight_count: usize) -> Self {
        Self { bias: 0.0, weights: vec![0.0; weight_count] }
    }

    /// The bias, then the weights.
    pub fn iter_parameters(&self) -> impl Iterator<Item = f32> {
        [self.bias].into_iter().chain(self.weights.iter().copied())
    }

    pub fn numbers_mut(&mut self) -> impl Iterator<Item = &mut f32> {
        [&mut self.bias].into_iter().chain(&mut self.weights)
    }

    pub fn count_weights(&self) -> usize {
        self.iter_parameters().filter(|&parameter| parameter != 0.0).count()
    }

    #[inline(always)]
    pub(super) fn compute_sum<L: Lanes>(&self, values: &[L]) -> L {
        add_weighted(values[0].splat(self.bias), values, &self.weights)
    }

    /// `sources` are the names of the values that the perceptron reads.
    pub(super) fn check(&self, name: &str, sources: &[impl AsRef<str>]) -> Result<()> {
        if self.weights.len() != sources.len() {
            return Err(Error::Input(format!(
                "`{name}` has {} weights, but needs {}",
                self.weights.len(),
                sources.len()
            )));
        }
        check::in_range(format_args!("the bias of `{name}`"), self.bias, -MAX_WEIGHT..=MAX_WEIGHT)?;
        self.weights.iter().zip(sources).try_for_each(|(&weight, source)| {
            let subject = format_args!("the weight of `{}` in `{name}`", source.as_ref());
            check::in_range(subject, weight, -MAX_WEIGHT..=MAX_WEIGHT)
        })
    }
}

#[inline(always)]
pub(super) fn add_weighted<L: Lanes>(mut sum: L, values: &[L], weights: &[f32]) -> L {
    for (&value, &weight) in values.iter().zip(weights) {
        sum = sum + value * weight;
    }
    sum
}
