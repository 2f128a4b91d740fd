use serde::{Deserialize, Serialize};

use super::{Interface, Signal};
use crate::common::{Result, check};
use crate::lanes::Lanes;

/// `==` is true if its operands differ by less than this.
pub const EQUALITY_TOLERANCE: f32 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparator {
    Below,
    Above,
    Equal,
    AtMost,
    AtLeast,
}

impl Comparator {
    pub const ALL: [Self; 5] = [Self::Below, Self::Above, Self::Equal, Self::AtMost, Self::AtLeast];

    pub fn to_symbol(self) -> &'static str {
        match self {
            Self::Below => "<",
            Self::Above => ">",
            Self::Equal => "==",
            Self::AtMost => "<=",
            Self::AtLeast => ">=",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub signal: Signal,
    pub comparator: Comparator,
    pub value: f32,
}

impl Comparison {
    #[inline(always)]
    pub fn evaluate<L: Lanes>(&self, inputs: &[L], steps_in_state: L) -> L::Mask {
        let reading = self.signal.read(inputs, steps_in_state);
        let value = reading.splat(self.value);
        match self.comparator {
            Comparator::Below => reading.lt(value),
            Comparator::Above => value.lt(reading),
            Comparator::Equal => (reading - value).abs().lt_scalar(EQUALITY_TOLERANCE),
            Comparator::AtMost => reading.le(value),
            Comparator::AtLeast => value.le(reading),
        }
    }
}

/// An OR of ANDs. An empty AND is always true, and an empty OR is always false.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub any_of: Vec<Vec<Comparison>>,
}

impl Condition {
    pub const MAX_COMPARISONS: usize = 256;

    pub fn from_conjunction(comparisons: &[Comparison]) -> Self {
        Self { any_of: vec![comparisons.to_vec()] }
    }

    pub fn from_disjunction(comparisons: &[Comparison]) -> Self {
        Self { any_of: comparisons.iter().map(|&comparison| vec![comparison]).collect() }
    }

    pub(super) fn check_size(any_of: &[Vec<Comparison>]) -> Result<()> {
        let subject = "the number of comparisons, with parentheses multiplied out,";
        check::in_range(subject, Self::count_comparisons(any_of), 0..=Self::MAX_COMPARISONS)
    }

    /// `always` counts as a comparison.
    pub(super) fn count_comparisons(any_of: &[Vec<Comparison>]) -> usize {
        any_of.iter().map(|clause| clause.len().max(1)).sum()
    }

    /// Returns the subset of `lanes` in which the condition is true.
    #[inline(always)]
    pub fn evaluate<L: Lanes>(&self, inputs: &[L], steps_in_state: L, lanes: L::Mask) -> L::Mask {
        let mut any = lanes & !lanes;
        for clause in &self.any_of {
            let mut all = lanes;
            for comparison in clause {
                all = all & comparison.evaluate(inputs, steps_in_state);
            }
            any = any | all;
        }
        any
    }

    /// Formats the condition in the syntax of a controller file.
    pub fn to_text(&self, interface: &Interface) -> String {
        let format_comparison = |&Comparison { signal, comparator, value }: &Comparison| {
            format!("{} {} {value}", signal.to_text(interface), comparator.to_symbol())
        };
        let format_clause = |clause: &Vec<Comparison>| {
            let text = clause.iter().map(format_comparison).collect::<Vec<_>>().join(" and ");
            match clause.len() {
                0 => "always".to_owned(),
                2.. if self.any_of.len() > 1 => format!("({text})"),
                _ => text,
            }
        };
        if self.any_of.is_empty() {
            return "never".to_owned();
        }
        self.any_of.iter().map(format_clause).collect::<Vec<_>>().join(" or ")
    }
}
