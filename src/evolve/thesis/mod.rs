//! The thesis' methods (sections 2.2.1 and 3.2): one genetic algorithm, with several kinds of genome.

mod crossover;
mod genome;
mod growth;
mod mutation;
mod seeding;
mod settings;
mod species;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use self::genome::ThesisGenome;
use self::mutation::ThesisMutator;
pub use self::settings::Settings;
use super::{
    MAX_LEADERS, Method, Objective, Problem, Saved, Standing, nsga2, rank_scores, sharing, summarise,
};
use crate::common::Result;
use crate::common::seed::Generator;
use crate::controller::Controller;
use crate::episode::{Outcome, Summary};
use crate::evaluate::Job;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThesisVariant {
    Standard,
    Selector,
    Adaptive,
    AdaptiveSelector,
    Perceptron,
    HiddenLayer,
}

impl ThesisVariant {
    fn is_adaptive(self) -> bool {
        matches!(self, Self::Adaptive | Self::AdaptiveSelector)
    }

    fn has_selectors(self) -> bool {
        matches!(self, Self::Selector | Self::AdaptiveSelector)
    }

    fn is_baseline(self) -> bool {
        matches!(self, Self::Perceptron | Self::HiddenLayer)
    }
}

pub struct Thesis {
    variant: ThesisVariant,
    problem: Problem,
    progress: ThesisState,
}

#[derive(Serialize, Deserialize)]
struct ThesisState {
    finished_generations: u64,
    population: Vec<ThesisGenome>,
    leaders: Vec<ThesisGenome>,
}

impl Thesis {
    pub fn new(variant: ThesisVariant, problem: Problem) -> Result<Self> {
        let mut mutator =
            ThesisMutator::new(variant, &problem.thesis, &problem.interface, problem.seed.numbered(0));
        let population = match &problem.start_from {
            Some(controller) => vec![mutator.encode_controller(controller)?; problem.population],
            None => (0..problem.population).map(|_| mutator.sample_genome()).collect(),
        };
        Ok(Self {
            variant,
            problem,
            progress: ThesisState { finished_generations: 0, population, leaders: Vec::new() },
        })
    }

    /// Returns the selection score, including the state cost and reward. The reported score is unchanged.
    fn compute_selection_score(&self, summary: &Summary) -> f64 {
        let Settings { state_cost, state_use_reward, .. } = self.problem.thesis;
        let states_in_use = 1.0 / summary.compute_state_shares().map(|share| share * share).sum::<f64>();
        let state_count = summary.compute_state_shares().count() as f64;
        let score = self.problem.select_on.get_selection_score(summary) - state_cost * state_count
            + state_use_reward * (states_in_use - 1.0);
        if score.is_nan() { f64::NEG_INFINITY } else { score }
    }

    /// Copies each species' elites, and adds mutated children of its best members. `ranked` and `scores` are
    /// in descending order. Also returns the number of species.
    fn breed_population(&self, ranked: &[ThesisGenome], scores: &[f64]) -> (Vec<ThesisGenome>, usize) {
        let settings = &self.problem.thesis;
        let seed = self.problem.seed.numbered(self.progress.finished_generations);
        let mut mutator = ThesisMutator::new(self.variant, settings, &self.problem.interface, seed);
        let mut generator = seed.named("mating").generator();
        let is_nsga2 = !self.problem.objectives.is_empty();
        let species = if self.variant.is_adaptive() && !is_nsga2 {
            species::assign_species(ranked, settings, &mut generator)
        } else {
            vec![(0..ranked.len()).collect()]
        };

        let mut next = Vec::with_capacity(ranked.len());
        for (members, size) in species.iter().zip(sharing::allocate_offspring(&species, scores)) {
            // A small species reserves one slot for a child, unless that would drop the best genome of the
            // population.
            let max_elites = if members[0] == 0 && (size == 1 || species.len() == 1) {
                size
            } else {
                size.saturating_sub(1)
            };
            let end = next.len() + size;
            // NSGA-II's survivors are evaluated again with their children, because their scores are noisy.
            let (elites, parents) = if is_nsga2 {
                (size / 2, &members[..size / 2])
            } else {
                (settings.elites, &members[..sharing::count_parents(settings.parents, members.len())])
            };
            next.extend(members.iter().take(elites.min(max_elites)).map(|&member| ranked[member].clone()));
            while next.len() < end {
                let mut pair = [(); 2].map(|()| {
                    let count = parents.len();
                    parents[if is_nsga2 {
                        nsga2::run_tournament(count, &mut generator)
                    } else {
                        generator.random_range(0..count)
                    }]
                });
                let uses_crossover = generator.random_bool(settings.crossover);
                if uses_crossover {
                    pair.sort_unstable();
                }
                let mut children = pair.map(|parent| ranked[parent].clone());
                if uses_crossover {
                    self.cross_parents(&mut children, scores[pair[0]] == scores[pair[1]], &mut generator);
                }
                for mut child in children.into_iter().take(end - next.len()) {
                    mutator.mutate_genome(&mut child);
                    next.push(child);
                }
            }
        }
        (next, species.len())
    }

    /// Turns two parents, the fitter first, into two children.
    fn cross_parents(&self, pair: &mut [ThesisGenome; 2], are_equally_fit: bool, generator: &mut Generator) {
        if self.variant.is_baseline() {
            crossover::cross_parameters(pair, generator);
        } else if self.variant.is_adaptive() {
            *pair = [(); 2].map(|()| crossover::cross_matching_genes(pair, are_equally_fit, generator));
        } else {
            crossover::cross_states(pair, generator);
        }
    }

    fn express_genome(&self, genome: &ThesisGenome) -> Controller {
        genome.to_controller(self.variant, &self.problem.interface)
    }
}

impl Method for Thesis {
    fn ask(&self, episodes: u64) -> Vec<Job> {
        let controllers = self.progress.population.iter().map(|genome| self.express_genome(genome));
        super::build_generation_jobs(controllers, self.progress.finished_generations, episodes)
    }

    fn tell(&mut self, outcomes: &[Vec<Outcome>]) -> Option<Standing> {
        let summaries = summarise(outcomes);
        let scores: Vec<f64> =
            summaries.iter().map(|summary| self.compute_selection_score(summary)).collect();
        let by_score = rank_scores(&scores);
        let leaders =
            |order: &[usize]| order.iter().map(|&index| self.progress.population[index].clone()).collect();
        let (order, leaders) = if self.problem.objectives.is_empty() {
            (by_score.clone(), leaders(&by_score[..MAX_LEADERS.min(scores.len())]))
        } else {
            let point = |(summary, genome)| {
                Objective::compute_point(&self.problem.objectives, summary, &self.express_genome(genome))
            };
            let order = nsga2::rank_points(
                &summaries.iter().zip(&self.progress.population).map(point).collect::<Vec<_>>(),
            );
            let leaders = leaders(&nsga2::select_leaders(&by_score, &order));
            (order, leaders)
        };
        let take = |&index: &usize| (std::mem::take(&mut self.progress.population[index]), scores[index]);
        let (ranked, scores): (Vec<ThesisGenome>, Vec<f64>) = order.iter().map(take).unzip();
        self.progress.finished_generations += 1;
        let (population, species) = self.breed_population(&ranked, &scores);
        (self.progress.population, self.progress.leaders) = (population, leaders);
        Some(Standing { species_count: species, ..Standing::new(&summaries, by_score[0]) })
    }

    fn leaders(&self) -> Vec<Controller> {
        self.progress.leaders.iter().map(|genome| self.express_genome(genome)).collect()
    }

    fn get_size_penalty(&self, leader: &Controller) -> f64 {
        self.problem.thesis.state_cost * leader.count_states() as f64
    }

    fn save(&self) -> Saved {
        Saved::of(&self.progress)
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        saved.read().map(|progress| self.progress = progress)
    }
}

/// As many inputs and outputs as the foot-bot has in the thesis.
#[cfg(test)]
fn build_test_interface() -> crate::controller::Interface {
    let build_input =
        |index| crate::controller::Input { name: format!("input_{index}"), low: 0.0, high: 1.0 };
    crate::controller::Interface::new((0..24).map(build_input).collect(), vec!["left".into(), "right".into()])
}
