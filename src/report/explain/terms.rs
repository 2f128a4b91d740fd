//! Finds the weights that a formula can omit, by measuring the controller without them.

use crate::common::Result;
use crate::controller::{Controller, Network, Perceptron, State, Team};
use crate::episode::Summary;
use crate::evaluate::LocalEvaluator;
use crate::report::recording::ControllerTrial;

/// A sum shows at least this many of its weights.
const MIN_SHOWN_TERMS: usize = 6;
/// Omitting fewer terms would not shorten a formula.
const MIN_OMITTED_TERMS: usize = 2;
/// A weight of at least this fraction of the largest weight in its sum is shown, since other episodes may need it.
const LARGE_WEIGHT_FRACTION: f32 = 0.5;
/// The largest negligible change in the success rate, and the largest negligible relative change in the fitness.
const TOLERANCE: f64 = 0.01;
/// The total episode budget for ranking the candidates, and the minimum per candidate. If there are too many candidates
/// for that budget, every term is shown.
const RANKING_EPISODES: u64 = 8192;
const MIN_RANKING_EPISODES: u64 = 32;
/// How many copies of the controller are evaluated at once.
const BATCH_SIZE: usize = 8;

/// A weight, by the index of its perceptron in [`Controller::iter_perceptrons`] and the index of its source.
#[derive(Clone, Copy)]
struct Term {
    perceptron: usize,
    source: usize,
}

/// The trial's controller without the terms that matter neither singly nor together. `baseline` is its summary.
pub fn remove_minor_terms(
    trial: ControllerTrial,
    baseline: &Summary,
    evaluator: &mut LocalEvaluator,
) -> Result<Controller> {
    let ranked = rank_minor_terms(trial, baseline.episode_count, evaluator)?;
    // A binary search finds the largest number of the cheapest terms that can be removed together.
    let (mut abridged, mut low, mut high) = (trial.controller.clone(), 0, ranked.len());
    let mut term_count = high;
    while low < high {
        let candidate =
            remove_terms(trial.controller, &limit_terms_per_sum(trial.controller, &ranked[..term_count]));
        let mut summarize = || {
            ControllerTrial { controller: &candidate, ..trial }.summarize(evaluator, baseline.episode_count)
        };
        if candidate == abridged || compute_cost(trial, baseline, &summarize()?) <= TOLERANCE {
            (abridged, low) = (candidate, term_count);
        } else {
            high = term_count - 1;
        }
        term_count = (low + high).div_ceil(2);
    }
    Ok(abridged)
}

/// The small terms of long sums whose removal, one at a time, is within the tolerance. The cheapest is first.
fn rank_minor_terms(
    trial: ControllerTrial,
    max_episodes: u64,
    evaluator: &mut LocalEvaluator,
) -> Result<Vec<Term>> {
    let candidates = list_candidates(trial.controller);
    let affordable_episodes = RANKING_EPISODES.checked_div(candidates.len() as u64).unwrap_or(0);
    if affordable_episodes < MIN_RANKING_EPISODES {
        return Ok(Vec::new());
    }
    let episode_count = affordable_episodes.min(max_episodes);
    let (baseline, mut costs) = (trial.summarize(evaluator, episode_count)?, Vec::new());
    for batch in candidates.chunks(BATCH_SIZE) {
        let controllers: Vec<_> = batch.iter().map(|&term| remove_terms(trial.controller, &[term])).collect();
        let summaries = trial.summarize_each(&controllers, evaluator, episode_count)?;
        costs.extend(summaries.iter().map(|summary| compute_cost(trial, &baseline, summary)));
    }
    let mut ranked: Vec<_> =
        costs.into_iter().zip(candidates).filter(|(cost, _)| *cost <= TOLERANCE).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(ranked.into_iter().map(|(_, term)| term).collect())
}

/// In each sum, the smallest weight is first, so that it is also the first among terms of equal cost.
fn list_candidates(controller: &Controller) -> Vec<Term> {
    let mut candidates = Vec::new();
    for (perceptron, Perceptron { weights, .. }) in controller.iter_perceptrons().enumerate() {
        if count_terms(weights) < MIN_SHOWN_TERMS + MIN_OMITTED_TERMS {
            continue;
        }
        let large_weight =
            LARGE_WEIGHT_FRACTION * weights.iter().map(|weight| weight.abs()).fold(0.0, f32::max);
        let is_small = |source: &usize| weights[*source] != 0.0 && weights[*source].abs() < large_weight;
        let mut sources: Vec<usize> = (0..weights.len()).filter(is_small).collect();
        sources.sort_by(|&a, &b| weights[a].abs().total_cmp(&weights[b].abs()));
        candidates.extend(sources.into_iter().map(|source| Term { perceptron, source }));
    }
    candidates
}

/// Keeps, for each sum, as many of its first `terms` as the sum may omit.
fn limit_terms_per_sum(controller: &Controller, terms: &[Term]) -> Vec<Term> {
    let select_terms = |(index, perceptron): (usize, &Perceptron)| {
        let max_count = count_terms(&perceptron.weights).saturating_sub(MIN_SHOWN_TERMS);
        let sum_terms: Vec<Term> =
            terms.iter().filter(|term| term.perceptron == index).take(max_count).copied().collect();
        if sum_terms.len() < MIN_OMITTED_TERMS { Vec::new() } else { sum_terms }
    };
    controller.iter_perceptrons().enumerate().flat_map(select_terms).collect()
}

fn count_terms(weights: &[f32]) -> usize {
    weights.iter().filter(|&&weight| weight != 0.0).count()
}

/// The larger of the change in the success rate and the relative change in the fitness, in either direction.
fn compute_cost(trial: ControllerTrial, baseline: &Summary, changed: &Summary) -> f64 {
    let success_change = (changed.compute_success_rate() - baseline.compute_success_rate()).abs();
    let fitness_change = (changed.compute_fitness() - baseline.compute_fitness()).abs()
        / baseline.compute_fitness().abs().max(f64::MIN_POSITIVE);
    if trial.setup.task().defines_success { fitness_change.max(success_change) } else { fitness_change }
}

fn remove_terms(controller: &Controller, terms: &[Term]) -> Controller {
    let mut reduced = controller.clone();
    let mut perceptrons = list_perceptrons_mut(&mut reduced);
    terms.iter().for_each(|term| perceptrons[term.perceptron].weights[term.source] = 0.0);
    reduced
}

/// In the order of [`Controller::iter_perceptrons`].
fn list_perceptrons_mut(controller: &mut Controller) -> Vec<&mut Perceptron> {
    let networks: Vec<&mut Network> = match controller {
        Controller::Machine(machine) => {
            let perceptrons = machine.states.iter_mut().flat_map(|State { outputs, selector, .. }| {
                outputs.iter_mut().chain(selector.iter_mut().map(|choice| &mut choice.vote))
            });
            return perceptrons.collect();
        }
        Controller::Network(network) => vec![network],
        Controller::Team(Team { members, planner, .. }) => {
            members.iter_mut().map(|member| &mut member.network).chain(planner).collect()
        }
    };
    networks.into_iter().flat_map(|network| &mut network.nodes).map(|node| &mut node.perceptron).collect()
}
