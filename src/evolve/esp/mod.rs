//! Enforced subpopulations (Gomez and Miikkulainen), over a network's nodes or over a team's networks.
//!
//! Each component has a separate subpopulation. A generation samples whole controllers from the
//! subpopulations, and a component's fitness comes from the controllers that contained it.

mod layout;
mod settings;
mod variation;

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use self::layout::{Component, GenomeLayout};
use self::settings::CreditAssignment;
pub use self::settings::Settings;
use super::{
    Budget, Entry, MAX_LEADERS, Method, Objective, Problem, Saved, Standing, nsga2, rank_scores, summarise,
};
use crate::common::seed::Generator;
use crate::common::{Error, Result};
use crate::controller::{Controller, TeamDesign};
use crate::episode::Outcome;
use crate::evaluate::Job;

macro_rules! team {
    ($name:literal, $design:ident, $description:literal) => {
        Entry {
            name: $name,
            description: $description,
            budget: Budget { generations: 576, population: 108, episodes: 16 },
            build: |problem| {
                Esp::new_boxed(
                    GenomeLayout::for_team(TeamDesign::$design, &problem.interface, &problem.esp),
                    problem,
                )
            },
        }
    };
}

pub const ENTRIES: [Entry; 4] = [
    Entry {
        name: "esp",
        description: "ESP: a network whose hidden nodes each evolve in a subpopulation.",
        budget: Budget { generations: 450, population: 100, episodes: 16 },
        build: |problem| Esp::new_boxed(GenomeLayout::for_neurons(&problem.interface, &problem.esp), problem),
    },
    team!("self-regulating", SelfRegulating, "A team of networks that say when to start and stop, by ESP."),
    team!("input-grounded", InputGrounded, "A team whose planner reads the inputs, by ESP."),
    team!("asn-assisted", AsnAssisted, "A team whose planner reads its networks' preferences, by ESP."),
];

/// One in this many controllers of a generation is an elite of the previous generation, and is evaluated again.
const POPULATION_PER_ELITE: usize = 25;
/// The number of mutations that burst mutation applies to each component.
const BURST_MUTATION_COUNT: usize = 2;
/// The search stagnates while the best selection score improves by less than this fraction.
const MIN_RELATIVE_IMPROVEMENT: f64 = 0.005;

/// One component for each slot.
type Genome = Vec<Component>;

struct Esp {
    problem: Problem,
    layout: GenomeLayout,
    progress: EspState,
}

#[derive(Default, Serialize, Deserialize)]
struct EspState {
    finished_generations: u64,
    subpopulations: Vec<Vec<Component>>,
    elites: Vec<Genome>,
    leaders: Vec<Genome>,
    /// The best genome before each restart, with its selection score, the highest first.
    veterans: Vec<(f64, Genome)>,
    /// The best selection score since the start or restart. `idle` counts the generations since it last improved.
    record: Option<f64>,
    idle: u64,
}

impl Esp {
    fn new_boxed(layout: GenomeLayout, problem: Problem) -> Result<Box<dyn Method>> {
        // A user's task may already use one of the controller's generated names.
        layout.assemble_controller([]).check(&problem.interface)?;
        let mut esp = Self { problem, layout, progress: EspState::default() };
        let mut generator = esp.create_generator("first");
        esp.progress.subpopulations = match &esp.problem.start_from {
            None => esp.sample_subpopulations(&mut generator),
            Some(controller) => {
                let mismatch_error = || {
                    Error::input(
                        "ESP can start only from a controller with the topology and connections \
                         that these `esp` settings produce",
                    )
                };
                let genome = esp.layout.extract_components(controller).ok_or_else(mismatch_error)?;
                esp.progress.elites.push(genome.clone());
                esp.apply_burst_mutation(&genome, &mut generator)
            }
        };
        Ok(Box::new(esp))
    }

    fn create_generator(&self, purpose: &str) -> Generator {
        self.problem.seed.named(purpose).numbered(self.progress.finished_generations).generator()
    }

    fn count_elites(&self) -> usize {
        self.problem.population.div_ceil(POPULATION_PER_ELITE)
    }

    /// Returns the number of members in each subpopulation.
    fn get_subpopulation_size(&self) -> usize {
        ((self.problem.population - self.count_elites()) / self.problem.esp.trials).max(1)
    }

    fn sample_subpopulations(&self, generator: &mut Generator) -> Vec<Vec<Component>> {
        self.layout
            .slots
            .iter()
            .map(|slot| {
                (0..self.get_subpopulation_size()).map(|_| slot.sample_component(generator)).collect()
            })
            .collect()
    }

    /// Creates subpopulations in the neighbourhood of the genome `center`.
    fn apply_burst_mutation(&self, center: &Genome, generator: &mut Generator) -> Vec<Vec<Component>> {
        let mutate_copies = |(slot, component): (&layout::ComponentSlot, &Component)| {
            let mut members = vec![component.clone(); self.get_subpopulation_size()];
            for member in &mut members[1..] {
                (0..BURST_MUTATION_COUNT).for_each(|_| slot.mutate_component(member, generator));
            }
            members
        };
        self.layout.slots.iter().zip(center).map(mutate_copies).collect()
    }

    /// Returns, for each slot, the index of the member that each sampled controller uses. All members are
    /// used equally often.
    fn sample_assignments(&self) -> Vec<Vec<usize>> {
        let (mut generator, count) =
            (self.create_generator("sample"), self.problem.population - self.progress.elites.len());
        let assignment = |_| {
            let mut members: Vec<usize> =
                (0..count).map(|index| index % self.get_subpopulation_size()).collect();
            members.shuffle(&mut generator);
            members
        };
        self.layout.slots.iter().map(assignment).collect()
    }

    /// Returns the sampled genomes, and then the elites.
    fn list_genomes<'a>(&'a self, assignments: &[Vec<usize>]) -> Vec<Vec<&'a Component>> {
        let sampled = |index: usize| {
            self.progress
                .subpopulations
                .iter()
                .zip(assignments)
                .map(|(members, assignment)| &members[assignment[index]])
                .collect()
        };
        (0..assignments[0].len())
            .map(sampled)
            .chain(self.progress.elites.iter().map(|elite| elite.iter().collect()))
            .collect()
    }

    /// Keeps the best half of each subpopulation, and replaces the rest with children of the best quarter.
    fn breed_subpopulations(
        &self,
        assignments: &[Vec<usize>],
        scores: &[f64],
        generator: &mut Generator,
    ) -> Vec<Vec<Component>> {
        let mut next = Vec::new();
        for (index, ((slot, members), assignment)) in
            self.layout.slots.iter().zip(&self.progress.subpopulations).zip(assignments).enumerate()
        {
            let mut member_scores = vec![Vec::new(); members.len()];
            assignment.iter().zip(scores).for_each(|(&member, &score)| member_scores[member].push(score));
            let credit = |member_scores: &Vec<f64>| match self.problem.esp.credit {
                CreditAssignment::Mean => member_scores.iter().sum::<f64>() / member_scores.len() as f64,
                CreditAssignment::Best => member_scores.iter().copied().fold(f64::NEG_INFINITY, f64::max),
            };
            let order = rank_scores(&member_scores.iter().map(credit).collect::<Vec<_>>());
            let mut ranked: Vec<&Component> = order.iter().map(|&member| &members[member]).collect();
            let (survivor_count, parent_count, best) =
                (members.len() / 2, members.len().div_ceil(4), &self.progress.elites[0][index]);
            // Otherwise a subpopulation would drift away from the best controller that it has contributed to.
            if !ranked[..parent_count].contains(&best) {
                ranked.insert(0, best);
            }
            let child = |_| {
                let [first, second] =
                    [(); 2].map(|()| ranked[nsga2::run_tournament(parent_count, generator)]);
                let mut child = variation::cross_components(first, second, generator);
                if generator.random_bool(self.problem.esp.mutation) {
                    slot.mutate_component(&mut child, generator);
                }
                child
            };
            next.push(
                ranked[..survivor_count]
                    .iter()
                    .map(|&member| member.clone())
                    .chain((survivor_count..members.len()).map(child))
                    .collect(),
            );
        }
        next
    }

    /// Applies burst mutation around the best genome after each period of stagnation, and restarts the search
    /// if the bursts do not help.
    fn handle_stagnation(&mut self, score: f64, generator: &mut Generator) {
        let Settings { stagnation, restart, .. } = self.problem.esp;
        let progress = &mut self.progress;
        progress.idle += 1;
        if progress.record.is_none_or(|record| score > record + MIN_RELATIVE_IMPROVEMENT * record.abs()) {
            (progress.record, progress.idle) = (Some(score), 0);
        }
        if progress.idle >= stagnation * restart {
            progress.veterans.push((score, progress.leaders[0].clone()));
            progress.veterans.sort_by(|a, b| b.0.total_cmp(&a.0));
            progress.veterans.truncate(MAX_LEADERS / 4);
            (progress.record, progress.elites) = (None, Vec::new());
            self.progress.subpopulations = self.sample_subpopulations(generator);
        } else if progress.idle > 0 && progress.idle.is_multiple_of(stagnation) {
            self.progress.subpopulations = self.apply_burst_mutation(&self.progress.leaders[0], generator);
        }
    }
}

impl Method for Esp {
    fn ask(&self, episodes: u64) -> Vec<Job> {
        let controllers = self
            .list_genomes(&self.sample_assignments())
            .into_iter()
            .map(|genome| self.layout.assemble_controller(genome));
        super::build_generation_jobs(controllers, self.progress.finished_generations, episodes)
    }

    fn tell(&mut self, outcomes: &[Vec<Outcome>]) -> Option<Standing> {
        let (summaries, assignments) = (summarise(outcomes), self.sample_assignments());
        let genomes = self.list_genomes(&assignments);
        // The scores are clamped, because a checkpoint cannot store an infinity.
        let mut scores: Vec<f64> = summaries
            .iter()
            .map(|summary| self.problem.select_on.get_selection_score(summary).max(f32::MIN.into()))
            .collect();
        let scale = scores.iter().copied().fold(f64::MIN, f64::max).abs();
        for (score, genome) in scores.iter_mut().zip(&genomes) {
            let weight_count = genome.iter().copied().flatten().filter(|&&weight| weight != 0.0).count();
            *score -= self.problem.esp.weight_cost * scale * weight_count as f64;
        }
        let by_score = rank_scores(&scores);
        let (best_score, mut order) = (scores[by_score[0]], by_score.clone());
        if !self.problem.objectives.is_empty() {
            let point = |(summary, genome): (_, &Vec<&Component>)| {
                Objective::compute_point(
                    &self.problem.objectives,
                    summary,
                    &self.layout.assemble_controller(genome.iter().copied()),
                )
            };
            order = nsga2::rank_points(&summaries.iter().zip(&genomes).map(point).collect::<Vec<_>>());
            (0..).zip(&order).for_each(|(rank_index, &index)| scores[index] = -f64::from(rank_index));
        }
        let copy_genomes = |indices: &[usize]| {
            indices.iter().map(|&index| genomes[index].iter().copied().cloned().collect()).collect()
        };
        (self.progress.elites, self.progress.leaders) = (
            copy_genomes(&order[..self.count_elites()]),
            copy_genomes(&nsga2::select_leaders(&by_score, &order)),
        );

        let mut generator = self.create_generator("breed");
        self.progress.subpopulations = self.breed_subpopulations(&assignments, &scores, &mut generator);
        self.handle_stagnation(best_score, &mut generator);
        self.progress.finished_generations += 1;
        Some(Standing::new(&summaries, by_score[0]))
    }

    fn leaders(&self) -> Vec<Controller> {
        let EspState { leaders, veterans, record, .. } = &self.progress;
        let (better, worse): (Vec<_>, Vec<_>) =
            veterans.iter().partition(|(score, _)| record.is_none_or(|record| *score > record));
        let (better, worse) =
            (better.into_iter().map(|(_, genome)| genome), worse.into_iter().map(|(_, genome)| genome));
        let genomes = better.chain(leaders.iter().take(MAX_LEADERS - veterans.len())).chain(worse);
        genomes.map(|genome| self.layout.assemble_controller(genome)).collect()
    }

    fn save(&self) -> Saved {
        Saved::of(&self.progress)
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        saved.read().map(|progress| self.progress = progress)
    }
}
