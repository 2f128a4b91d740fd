//! `esmac`, the default method. It grows a machine from one state, and keeps only the parts that improve the
//! score by more than their size penalty.
//!
//! Each island tunes the parameters of one machine with an evolution strategy. Each epoch ends with a review,
//! which ranks the islands on many episodes, with a penalty for size. The best islands continue as elites.
//! The others are replaced by trials: copies of an elite with a mutated structure, which are tuned for one
//! epoch before the next review.

mod conditions;
mod island;
mod settings;
mod structure;

use std::collections::BTreeSet;

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use self::island::Island;
pub use self::settings::Settings;
use super::{
    Budget, Entry, MAX_LEADERS, Method, Objective, Problem, Saved, Standing, nsga2, rank_scores, summarise,
};
use crate::common::seed::Seed;
use crate::common::{Error, Result};
use crate::controller::{Controller, Machine};
use crate::episode::{Outcome, Summary};
use crate::evaluate::Job;

pub const ENTRY: Entry = Entry {
    name: "esmac",
    description: "Grows a machine from one state, and returns the smallest that solves the task.",
    budget: Budget { generations: 540, population: 288, episodes: 16 },
    build: |problem| Ok(Box::new(Esmac::new(problem)?)),
};

/// The number of generations in the review at the end of each epoch.
const REVIEW_GENERATIONS: u64 = 3;
/// In this many generations at the start of an epoch, a trial with an idle state is replaced by a new trial.
const IDLE_CHECK_GENERATIONS: u64 = 6;
/// A state with less than this share of the steps is idle.
const MIN_STATE_SHARE: f64 = 0.003;
/// An island belongs to the niche of young islands for this many epochs.
const YOUNG_ISLAND_EPOCHS: u64 = 3;
/// The number of winners of past reviews that also enter the final selection.
const MAX_WINNERS: usize = 6;

struct Esmac {
    problem: Problem,
    progress: EsmacState,
}

#[derive(Serialize, Deserialize)]
struct EsmacState {
    finished_generations: u64,
    islands: Vec<Island>,
    /// Each island's selection score, accumulated over the current review.
    merits: Vec<f64>,
    /// Each island's objective values, accumulated over the current review.
    #[serde(default)]
    points: Vec<Vec<f64>>,
    /// Copies of the best islands at the last review. Trials are derived from these islands.
    elites: Vec<Island>,
    /// The winners of the latest reviews, the newest first.
    winners: Vec<Machine>,
    /// The magnitude of the best selection score in the last review. Size penalties are fractions of this value.
    scale: f64,
}

impl Esmac {
    fn new(problem: Problem) -> Result<Self> {
        let start = match &problem.start_from {
            None => None,
            Some(Controller::Machine(machine))
                if machine.states.iter().all(|state| state.selector.is_empty()) =>
            {
                Some(machine)
            }
            Some(_) => {
                return Err(Error::input(
                    "the method `esmac` can start only from a machine with transitions",
                ));
            }
        };
        let island_count = problem.esmac.count_islands(problem.population);
        let island =
            |index| Island::new(start, &problem.interface, problem.seed.named("first").numbered(index));
        let islands: Vec<Island> = (0..island_count as u64).map(island).collect();
        let winners = start.into_iter().cloned().collect();
        let progress = EsmacState {
            finished_generations: 0,
            merits: vec![0.0; island_count],
            points: Vec::new(),
            islands,
            elites: Vec::new(),
            winners,
            scale: 0.0,
        };
        Ok(Self { problem, progress })
    }

    /// Returns the number of generations since the epoch began.
    fn get_generation_in_epoch(&self) -> u64 {
        self.progress.finished_generations % self.problem.esmac.epoch
    }

    fn count_tuning_generations(&self) -> u64 {
        self.problem.esmac.epoch - REVIEW_GENERATIONS
    }

    fn derive_seed(&self, purpose: &str, island_index: usize) -> Seed {
        self.problem
            .seed
            .named(purpose)
            .numbered(self.progress.finished_generations)
            .numbered(island_index as u64)
    }

    /// Returns the number of pairs of mirrored mutants that an island evaluates in a generation.
    fn count_mutant_pairs(&self, island_index: usize) -> usize {
        (self.problem.population / 2 - island_index).div_ceil(self.progress.islands.len())
    }

    /// All islands run the same episodes. Each pair of an island runs different episodes, so that noise
    /// averages out.
    fn build_tuning_jobs(&self, first_episode: u64, episodes: u64) -> Vec<Job> {
        let mut jobs = Vec::new();
        for (index, island) in self.progress.islands.iter().enumerate() {
            for (pair, direction) in (0..).zip(island.sample_directions(
                &self.problem.interface,
                self.derive_seed("mutation", index),
                self.count_mutant_pairs(index),
            )) {
                let episodes = first_episode + pair * episodes..first_episode + (pair + 1) * episodes;
                let job = |sign| Job {
                    controller: Controller::Machine(island.create_mutant(&direction, sign)),
                    episodes: episodes.clone(),
                };
                jobs.extend([1.0, -1.0].map(job));
            }
        }
        jobs
    }

    /// Updates each island from its mutants' outcomes. Returns one summary of all mutants per island.
    fn tune_islands(&mut self, outcomes: &[Vec<Outcome>]) -> Vec<Summary> {
        let (generation_in_epoch, tuning_generations, mut remaining) =
            (self.get_generation_in_epoch(), self.count_tuning_generations(), outcomes);
        let mut summaries = Vec::new();
        for index in 0..self.progress.islands.len() {
            let outcomes =
                remaining.split_off(..2 * self.count_mutant_pairs(index)).expect("each job has its outcomes");
            let scores: Vec<f64> = summarise(outcomes)
                .iter()
                .map(|summary| self.problem.select_on.get_selection_score(summary))
                .collect();
            let mut combined = Summary::default();
            outcomes.iter().for_each(|outcomes| combined.add(outcomes));

            let is_trial = index >= self.progress.elites.len() && !self.progress.elites.is_empty();
            let is_rejected = is_trial
                && generation_in_epoch < IDLE_CHECK_GENERATIONS.min(tuning_generations / 4)
                && combined.compute_state_shares().any(|share| share < MIN_STATE_SHARE);
            if is_rejected {
                self.progress.islands[index] = self.create_trial(index);
            } else {
                let (seed, interface) = (self.derive_seed("mutation", index), &self.problem.interface);
                self.progress.islands[index].update_parameters(
                    interface,
                    seed,
                    &scores,
                    generation_in_epoch,
                    tuning_generations,
                );
            }
            summaries.push(combined);
        }
        summaries
    }

    fn review_islands(&mut self, summaries: &[Summary]) {
        for (total, summary) in self.progress.merits.iter_mut().zip(summaries) {
            // The score is clamped, because a checkpoint cannot store an infinity.
            *total += self.problem.select_on.get_selection_score(summary).max(f64::from(f32::MIN))
                / REVIEW_GENERATIONS as f64;
        }
        let point = |(summary, island): (_, &Island)| {
            Objective::compute_point(
                &self.problem.objectives,
                summary,
                &Controller::Machine(island.machine.clone()),
            )
        };
        let mut points: Vec<Vec<f64>> = summaries.iter().zip(&self.progress.islands).map(point).collect();
        for (point, earlier) in points.iter_mut().zip(std::mem::take(&mut self.progress.points)) {
            point.iter_mut().zip(earlier).for_each(|(value, earlier)| *value += earlier);
        }
        if self.get_generation_in_epoch() + 1 < self.problem.esmac.epoch {
            self.progress.points = points;
            return;
        }
        let island_count = self.progress.islands.len();
        let scores = std::mem::replace(&mut self.progress.merits, vec![0.0; island_count]);
        self.progress.scale = scores.iter().copied().fold(f64::MIN, f64::max).abs();
        let mut islands = std::mem::take(&mut self.progress.islands);
        for (island, summary) in islands.iter_mut().zip(summaries) {
            structure::remove_unvisited_states(&mut island.machine, summary);
        }
        let penalized_scores: Vec<f64> = islands
            .iter()
            .zip(&scores)
            .map(|(island, score)| score - self.compute_size_penalty(&island.machine))
            .collect();
        let by_score = rank_scores(&penalized_scores);
        self.progress.winners.insert(0, islands[by_score[0]].machine.clone());
        self.progress.winners.truncate(MAX_WINNERS);
        let order = if self.problem.objectives.is_empty() { by_score } else { nsga2::rank_points(&points) };
        let ranked: Vec<Island> = order.into_iter().map(|index| islands[index].clone()).collect();
        self.progress.elites = choose_elites(&ranked, self.problem.objectives.is_empty());
        let elites = self.progress.elites.iter().map(Island::start_next_epoch);
        self.progress.islands = elites
            .chain((self.progress.elites.len()..island_count).map(|index| self.create_trial(index)))
            .collect();
    }

    fn create_trial(&self, index: usize) -> Island {
        let mut generator = self.derive_seed("trial", index).generator();
        let elites = &self.progress.elites;
        // The winner is twice as likely to be the parent as any other elite.
        let parent = *elites
            .iter()
            .chain(&elites[..1])
            .collect::<Vec<_>>()
            .choose(&mut generator)
            .expect("there is a winner");
        let max_states = self.problem.esmac.max_states.min(elites[0].machine.states.len() + 2);
        parent.create_trial(&self.problem.interface, max_states, &mut generator)
    }

    fn compute_size_penalty(&self, machine: &Machine) -> f64 {
        self.problem.esmac.compute_relative_size_penalty(machine) * self.progress.scale
    }
}

/// Selects the winner, the best island with more states, the best young island and the best island with fewer
/// states, and then the next best. Without these niches, a new structure would have to outperform the others
/// within its first epoch. NSGA-II's ranking preserves diversity without them.
fn choose_elites(ranked: &[Island], has_niches: bool) -> Vec<Island> {
    let state_count = |island: &Island| island.machine.states.len();
    let find_best = |is_in_niche: &dyn Fn(&Island) -> bool| ranked.iter().position(is_in_niche);
    let niches = [
        Some(0),
        find_best(&|island| state_count(island) > state_count(&ranked[0])),
        find_best(&|island| island.epochs < YOUNG_ISLAND_EPOCHS),
        find_best(&|island| state_count(island) < state_count(&ranked[0])),
    ];
    let mut chosen: Vec<usize> = Vec::new();
    for index in niches.into_iter().flatten().filter(|_| has_niches).chain(0..ranked.len()) {
        if !chosen.contains(&index) && chosen.len() < (ranked.len() * 3).div_ceil(8) {
            chosen.push(index);
        }
    }
    chosen.into_iter().map(|index| ranked[index].clone()).collect()
}

impl Method for Esmac {
    fn ask(&self, episodes: u64) -> Vec<Job> {
        let budget = self.problem.population as u64 * episodes;
        let (first_episode, episodes_per_island) =
            (self.progress.finished_generations * budget, budget / self.progress.islands.len() as u64);
        if self.get_generation_in_epoch() < self.count_tuning_generations() {
            return self.build_tuning_jobs(first_episode, episodes);
        }
        let job = |island: &Island| Job {
            controller: Controller::Machine(island.machine.clone()),
            episodes: first_episode..first_episode + episodes_per_island,
        };
        self.progress.islands.iter().map(job).collect()
    }

    fn tell(&mut self, outcomes: &[Vec<Outcome>]) -> Option<Standing> {
        let topology = |Island { machine, .. }: &Island| {
            machine.states.iter().map(|state| state.iter_successors().collect()).collect()
        };
        let species = self.progress.islands.iter().map(topology).collect::<BTreeSet<Vec<Vec<usize>>>>().len();
        let summaries = if self.get_generation_in_epoch() < self.count_tuning_generations() {
            self.tune_islands(outcomes)
        } else {
            let summaries = summarise(outcomes);
            self.review_islands(&summaries);
            summaries
        };
        self.progress.finished_generations += 1;
        Some(Standing {
            species_count: species,
            ..Standing::new(&summaries, self.problem.select_on.rank(&summaries)[0])
        })
    }

    /// Includes each simplification of the latest winner, so that the final selection can prune that machine.
    fn leaders(&self) -> Vec<Controller> {
        let EsmacState { winners, elites, islands, .. } = &self.progress;
        let candidates =
            elites.iter().chain(islands.iter().take(if elites.is_empty() { usize::MAX } else { 1 }));
        // The candidates are limited, because in a large population they would leave no room for simplifications.
        let machines =
            winners.iter().cloned().chain(candidates.take(MAX_LEADERS / 2).map(Island::to_rounded_machine));
        let simplified = winners.first().into_iter().flat_map(structure::list_simplifications);
        machines
            .chain(simplified)
            .take(MAX_LEADERS)
            .map(|machine| Controller::Machine(structure::renumber_states(machine)))
            .collect()
    }

    fn get_size_penalty(&self, leader: &Controller) -> f64 {
        match leader {
            Controller::Machine(machine) => self.compute_size_penalty(machine),
            Controller::Network(_) | Controller::Team(_) => 0.0,
        }
    }

    fn save(&self) -> Saved {
        Saved::of(&self.progress)
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        saved.read().map(|progress| self.progress = progress)
    }
}
