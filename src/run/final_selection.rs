//! The final selection. It uses new episodes, because the last generation's ranking is partly due to chance.

use super::{ControllerScorer, ParetoFront, Plan, SimulatorMode, Totals};
use crate::common::Result;
use crate::controller::Controller;
use crate::episode::{Outcome, Simulator, Summary};
use crate::evolve::{Method, rank_scores};

/// The number of standard errors by which a finalist must beat the baseline in Gazebo. The baseline is the best
/// finalist on the built-in simulator. With seven other finalists and 20 episodes, about 5% of runs pass by chance.
const MIN_T_STATISTIC: f64 = 2.7;

/// Returns the champion and, if the plan has objectives, the Pareto front of the first evaluation of the finalists.
pub fn select_champion(
    plan: &Plan,
    method: &dyn Method,
    scorer: &mut ControllerScorer,
    totals: &mut Totals,
) -> Result<(Controller, Option<ParetoFront>)> {
    let (settings, select_on, mut front) = (&plan.experiment.finals, plan.experiment.select_on, None);
    // Returns the finalists' ranking, and each finalist's weighted selection score in each episode.
    let mut rank_finalists = |finalists: &[Controller], simulator, episodes| -> Result<_> {
        let results = scorer.evaluate_finalists(finalists, simulator, episodes)?;
        totals.add_outcomes(&results.outcomes);
        if front.is_none() && !plan.objectives.is_empty() {
            front = Some(ParetoFront::from_finalists(finalists, &results.build_summaries(), plan, simulator));
        }
        let compute_scores = |(outcomes, finalist): (&Vec<Outcome>, _)| {
            let penalty = method.get_size_penalty(finalist);
            let apply_weight = |(outcome, weight)| {
                weight * (select_on.get_selection_score(&Summary::from_outcomes(outcome)) - penalty)
            };
            outcomes.chunks(1).zip(results.weights.iter().copied()).map(apply_weight).collect()
        };
        let scores: Vec<Vec<f64>> = results.outcomes.iter().zip(finalists).map(compute_scores).collect();
        Ok((
            rank_scores(&scores.iter().map(|episode_scores| episode_scores.iter().sum()).collect::<Vec<_>>()),
            scores,
        ))
    };

    let mut finalists: Vec<Controller> = Vec::new();
    for leader in method.leaders() {
        if !finalists.contains(&leader) {
            finalists.push(leader);
        }
    }
    let (last_simulator, _) = plan.list_stages()[plan.list_stages().len() - 1];
    let has_baseline = last_simulator != Simulator::Gazebo;
    if has_baseline {
        let (order, _) = rank_finalists(&finalists, last_simulator, settings.builtin_episodes)?;
        finalists = order.into_iter().map(|index| finalists[index].clone()).collect();
    }
    finalists.truncate(settings.gazebo_finalists);
    if matches!(plan.experiment.get_simulator_mode(), SimulatorMode::Builtin | SimulatorMode::External)
        || (has_baseline && finalists.len() == 1)
    {
        return Ok((finalists.swap_remove(0), front));
    }
    let (order, scores) = rank_finalists(&finalists, Simulator::Gazebo, settings.gazebo_episodes)?;
    let is_acceptable =
        |&index: &usize| !has_baseline || index == 0 || is_significantly_better(&scores[index], &scores[0]);
    Ok((finalists.swap_remove(order.into_iter().find(is_acceptable).unwrap_or(0)), front))
}

/// A paired t-test, because both controllers ran the same episodes.
fn is_significantly_better(candidate: &[f64], baseline: &[f64]) -> bool {
    let differences: Vec<f64> =
        candidate.iter().zip(baseline).map(|(score, baseline_score)| score - baseline_score).collect();
    let count = differences.len() as f64;
    let mean = differences.iter().sum::<f64>() / count;
    let variance =
        differences.iter().map(|difference| (difference - mean) * (difference - mean)).sum::<f64>()
            / (count - 1.0);
    mean == f64::INFINITY || mean > MIN_T_STATISTIC * (variance / count).sqrt()
}
