//! NEAT (Stanley and Miikkulainen 2002): networks that grow from a minimal topology, with speciation.

mod expression;
mod genome;
mod innovations;
mod mutation;
mod seeding;
mod settings;
mod species;
#[cfg(test)]
mod tests;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use self::genome::NeatGenome;
use self::innovations::{InnovationCounters, Innovations};
use self::mutation::NeatMutator;
pub use self::settings::{Connectivity, NetworkKind, Settings};
use self::species::{OffspringAllocation, Speciation};
use super::{Budget, Entry, MAX_LEADERS, Method, Problem, Saved, Standing, rank_scores, sharing, summarise};
use crate::common::{Error, Result};
use crate::controller::Controller;
use crate::episode::Outcome;
use crate::evaluate::Job;

pub const ENTRY: Entry = Entry {
    name: "neat",
    description: "NEAT: a feed-forward, recurrent or continuous-time network that grows, in species.",
    budget: Budget { generations: 300, population: 150, episodes: 16 },
    build: |problem| Ok(Box::new(Neat::new(problem)?)),
};

pub struct Neat {
    problem: Problem,
    progress: NeatState,
}

#[derive(Serialize, Deserialize)]
struct NeatState {
    finished_generations: u64,
    counters: InnovationCounters,
    speciation: Speciation,
    population: Vec<NeatGenome>,
    leaders: Vec<NeatGenome>,
}

impl Neat {
    pub fn new(problem: Problem) -> Result<Self> {
        if !problem.objectives.is_empty() {
            return Err(Error::input(
                "`neat` ranks within its species, so it does not support `selection: nsga2`",
            ));
        }
        let Problem { neat: settings, interface, seed, .. } = &problem;
        let innovations =
            Innovations::new(InnovationCounters { innovation: 0, node: interface.outputs.len() }, &[]);
        let mut mutator = NeatMutator::new(settings, interface, innovations, seed.numbered(0));
        let population = match &problem.start_from {
            Some(controller) => vec![mutator.encode_controller(controller)?; problem.population],
            None => (0..problem.population).map(|_| mutator.sample_genome()).collect(),
        };
        let progress = NeatState {
            finished_generations: 0,
            counters: mutator.innovations.next,
            speciation: Speciation::new(),
            population,
            leaders: Vec::new(),
        };
        Ok(Self { problem, progress })
    }

    /// Copies each species' elites, and adds mutated children of its best members.
    fn breed_population(
        &mut self,
        ranked: &[NeatGenome],
        allocations: &[OffspringAllocation],
    ) -> Vec<NeatGenome> {
        let Problem { neat: settings, interface, seed, .. } = &self.problem;
        let seed = seed.numbered(self.progress.finished_generations);
        let mut mutator =
            NeatMutator::new(settings, interface, Innovations::new(self.progress.counters, ranked), seed);
        let mut generator = seed.named("mating").generator();
        let parent_count_for = |member_count: usize| sharing::count_parents(settings.parents, member_count);

        let mut next = Vec::with_capacity(ranked.len());
        for &OffspringAllocation { ref members, size } in allocations {
            // A species reserves one slot for a child, unless that would drop the best genome of the population.
            let max_elites = size.saturating_sub(1).max(usize::from(members[0] == 0));
            let elites = &members[..settings.elites.min(max_elites).min(members.len())];
            next.extend(elites.iter().map(|&elite| ranked[elite].clone()));
            for _ in elites.len()..size {
                let parent = members[generator.random_range(0..parent_count_for(members.len()))];
                let mut child = if generator.random_bool(settings.crossover) {
                    let mate = if generator.random_bool(settings.interspecies) {
                        generator.random_range(0..parent_count_for(ranked.len()))
                    } else {
                        members[generator.random_range(0..parent_count_for(members.len()))]
                    };
                    ranked[parent.min(mate)].cross_with(&ranked[parent.max(mate)], &mut generator)
                } else {
                    ranked[parent].clone()
                };
                mutator.mutate_genome(&mut child);
                next.push(child);
            }
        }
        self.progress.counters = mutator.innovations.next;
        next
    }
}

impl Method for Neat {
    fn ask(&self, episodes: u64) -> Vec<Job> {
        let controllers =
            self.progress.population.iter().map(|genome| genome.to_controller(&self.problem.interface));
        super::build_generation_jobs(controllers, self.progress.finished_generations, episodes)
    }

    fn tell(&mut self, outcomes: &[Vec<Outcome>]) -> Option<Standing> {
        let summaries = summarise(outcomes);
        let scores: Vec<f64> =
            summaries.iter().map(|summary| self.problem.select_on.get_selection_score(summary)).collect();
        let order = rank_scores(&scores);
        let take = |&index: &usize| (std::mem::take(&mut self.progress.population[index]), scores[index]);
        let (mut ranked, scores): (Vec<NeatGenome>, Vec<f64>) = order.iter().map(take).unzip();
        self.progress.finished_generations += 1;
        let allocations = self.progress.speciation.advance_generation(&ranked, &scores, &self.problem.neat);
        self.progress.population = self.breed_population(&ranked, &allocations);
        ranked.truncate(MAX_LEADERS);
        self.progress.leaders = ranked;
        Some(Standing { species_count: allocations.len(), ..Standing::new(&summaries, order[0]) })
    }

    fn leaders(&self) -> Vec<Controller> {
        self.progress.leaders.iter().map(|genome| genome.to_controller(&self.problem.interface)).collect()
    }

    fn save(&self) -> Saved {
        Saved::of(&self.progress)
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        saved.read().map(|progress| self.progress = progress)
    }
}
