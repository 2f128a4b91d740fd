//! Compares a run's champion with the controller that the run started from.

use super::{ControllerScorer, Plan, Score, Totals};
use crate::common::Result;
use crate::controller::Controller;

pub struct StartComparison {
    /// Whether the champion is the `start_from` controller itself.
    pub is_unchanged: bool,
    /// Whether the champion is better in the value that the experiment selects on.
    pub is_improved: bool,
    /// The score of the `start_from` controller, on the episodes of the champion's first score.
    pub score: Score,
}

impl StartComparison {
    /// Returns `None` if the plan has no `start_from`.
    pub(super) fn measure(
        plan: &Plan,
        champion: &Controller,
        champion_score: &Score,
        scorer: &mut ControllerScorer,
        totals: &mut Totals,
    ) -> Result<Option<Self>> {
        let Some(start) = &plan.start_from else { return Ok(None) };
        let (is_unchanged, mut score) = (start == champion, champion_score.clone());
        if !is_unchanged {
            score = scorer.measure_score(start, score.simulator, score.summary.episode_count)?;
            totals.add_score(&score);
        }
        let select_on = plan.experiment.select_on;
        let is_improved = select_on.get_selection_score(&champion_score.summary)
            > select_on.get_selection_score(&score.summary);
        Ok(Some(Self { is_unchanged, is_improved, score }))
    }
}
