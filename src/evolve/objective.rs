use super::SelectOn;
use crate::common::{Result, check};
use crate::controller::Controller;
use crate::episode::Summary;

/// A quantity that NSGA-II optimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    SelectionScore(SelectOn),
    /// The controller's size, which is minimised.
    Size,
    Measure {
        index: usize,
        is_cost: bool,
    },
}

impl Objective {
    /// `measures` are the names of the task's measures. The prefix `-` in `name` makes a measure a cost.
    pub fn parse(name: &str, measures: &[&str]) -> Result<Self> {
        if let Some(cost) = name.strip_prefix('-') {
            return Ok(Self::Measure { index: check::find_index("measure", cost, measures)?, is_cost: true });
        }
        Ok(
            match check::find_index("objective", name, &[&["score", "guidance", "size"], measures].concat())?
            {
                0 => Self::SelectionScore(SelectOn::Score),
                1 => Self::SelectionScore(SelectOn::Guidance),
                2 => Self::Size,
                index => Self::Measure { index: index - 3, is_cost: false },
            },
        )
    }

    /// Returns the value as it is reported: costs are not negated.
    pub fn compute_value(self, summary: &Summary, controller: &Controller) -> f64 {
        match self {
            Self::SelectionScore(select_on) => select_on.get_selection_score(summary),
            Self::Size => controller.compute_size() as f64,
            Self::Measure { index, .. } => summary.measures().nth(index).unwrap_or(f64::NAN),
        }
    }

    /// Returns a controller's point in objective space, where higher is better on each axis. If the score or
    /// any value is not finite, every axis gets `f32::MIN`, which ranks last and which a checkpoint can
    /// store.
    pub fn compute_point(objectives: &[Self], summary: &Summary, controller: &Controller) -> Vec<f64> {
        let signed_value = |objective: &Self| match objective {
            Self::Size | Self::Measure { is_cost: true, .. } => -objective.compute_value(summary, controller),
            _ => objective.compute_value(summary, controller),
        };
        let point: Vec<f64> = objectives.iter().map(signed_value).collect();
        let is_valid = SelectOn::Score.get_selection_score(summary).is_finite()
            && point.iter().all(|value| value.is_finite());
        if is_valid { point } else { vec![f32::MIN.into(); objectives.len()] }
    }
}
