//! Speciation: similar genomes compete only with each other, so that a new structure has time to be optimised.

use serde::{Deserialize, Serialize};

use super::Settings;
use super::genome::NeatGenome;
use crate::evolve::sharing;

/// The factor by which the threshold moves in a generation with too many or too few species.
const THRESHOLD_STEP: f64 = 1.1;
/// Without this limit, a population of identical genomes would lower the threshold indefinitely.
const MIN_THRESHOLD: f64 = 0.001;

#[derive(Serialize, Deserialize)]
pub struct Speciation {
    /// Genomes whose distance is below this threshold belong to the same species.
    threshold: f64,
    species: Vec<Species>,
}

#[derive(Serialize, Deserialize)]
struct Species {
    /// The species' best genome in the last generation.
    representative: NeatGenome,
    /// The species' highest finite selection score so far.
    record: Option<f64>,
    /// The number of generations since the species improved `record` or had the best genome of the population.
    idle: u64,
}

/// A species' members, and its size in the next generation.
pub struct OffspringAllocation {
    /// Indices into the ranking, the best first.
    pub members: Vec<usize>,
    pub size: usize,
}

impl Speciation {
    pub fn new() -> Self {
        Self { threshold: 1.0, species: Vec::new() }
    }

    /// Assigns a generation to species, and allocates the next generation among them. `ranked` and `scores`
    /// are in descending order.
    pub fn advance_generation(
        &mut self,
        ranked: &[NeatGenome],
        scores: &[f64],
        settings: &Settings,
    ) -> Vec<OffspringAllocation> {
        // A species must be large enough for children in addition to its elite.
        let target_count = settings.species.min(ranked.len() / 8).max(1);
        let members = self.assign_species(ranked, 2 * target_count - 1, settings);
        if members.len() > target_count {
            self.threshold *= THRESHOLD_STEP;
        } else if members.len() < target_count {
            self.threshold = (self.threshold / THRESHOLD_STEP).max(MIN_THRESHOLD);
        }

        let mut fitness = compute_rank_fitness(scores, settings.selection_pressure);
        for (species, members) in self.species.iter_mut().zip(&members) {
            species.record_generation(&ranked[members[0]], scores[members[0]], members[0] == 0);
            if species.idle >= settings.stagnation {
                members.iter().for_each(|&member| fitness[member] = 0.0);
            }
        }
        let sizes = sharing::allocate_offspring(&members, &fitness);
        let mut survives = sizes.iter().map(|&size| size > 0);
        self.species.retain(|_| survives.next() == Some(true));
        members.into_iter().zip(sizes).map(|(members, size)| OffspringAllocation { members, size }).collect()
    }

    /// Returns the members of each species. Removes empty species, and sorts the rest by their best member.
    fn assign_species(
        &mut self,
        ranked: &[NeatGenome],
        max_species: usize,
        settings: &Settings,
    ) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.species.len()];
        for (index, genome) in ranked.iter().enumerate() {
            let distances = self
                .species
                .iter()
                .map(|species| compute_distance(genome, &species.representative, settings));
            match distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((nearest, distance)) if distance < self.threshold || members.len() >= max_species => {
                    members[nearest].push(index);
                }
                _ => {
                    self.species.push(Species { representative: genome.clone(), record: None, idle: 0 });
                    members.push(vec![index]);
                }
            }
        }
        let mut non_empty: Vec<_> =
            self.species.drain(..).zip(members).filter(|(_, members)| !members.is_empty()).collect();
        non_empty.sort_by_key(|(_, members)| members[0]);
        (self.species, members) = non_empty.into_iter().unzip();
        members
    }
}

impl Species {
    /// Having the best genome counts as progress. That protects the best species, even in a generation with a
    /// low score long after an outlier set `record`.
    fn record_generation(&mut self, best: &NeatGenome, score: f64, has_best_genome: bool) {
        let is_improvement = score.is_finite() && self.record.is_none_or(|record| score > record);
        if is_improvement {
            self.record = Some(score);
        }
        self.idle = if is_improvement || has_best_genome { 0 } else { self.idle + 1 };
        self.representative.clone_from(best);
    }
}

/// Weight differences are in units of `weight_spread`, so that the weights' scale does not affect speciation.
fn compute_distance(a: &NeatGenome, b: &NeatGenome, settings: &Settings) -> f64 {
    let (unmatched_count, weight_difference) = a.compare_connections(b);
    settings.structure_weight * unmatched_count as f64
        + (1.0 - settings.structure_weight) * weight_difference / f64::from(settings.weight_spread)
}

/// Returns the fraction of the population that each genome equals or outscores, raised to `power`. Unlike a
/// selection score, this fitness has the same scale on every task, however close together or negative the
/// scores are.
fn compute_rank_fitness(descending_scores: &[f64], power: u32) -> Vec<f64> {
    let fitness = |&score: &f64| {
        let better_count = descending_scores.partition_point(|&other| other > score);
        let fraction = 1.0 - better_count as f64 / descending_scores.len() as f64;
        // `powi` may round differently on another machine.
        (0..power).map(|_| fraction).product()
    };
    descending_scores.iter().map(fitness).collect()
}

#[cfg(test)]
mod tests {
    use super::super::genome::{Connection, ConnectionSource};
    use super::*;

    /// Two species of 20, the first ahead of the second.
    fn build_two_species() -> Vec<NeatGenome> {
        let genome = |index: u64| {
            let connection = Connection {
                innovation: index / 20,
                from: ConnectionSource::Bias,
                to: 0,
                weight: 1.0,
                enabled: true,
            };
            NeatGenome { nodes: Vec::new(), connections: vec![connection] }
        };
        (0..40).map(genome).collect()
    }

    fn allocate_sizes(speciation: &mut Speciation, score_at_rank: impl Fn(f64) -> f64) -> Vec<usize> {
        let settings = Settings {
            species: 2,
            stagnation: 3,
            structure_weight: 1.0,
            selection_pressure: 1,
            ..Settings::default()
        };
        let scores: Vec<f64> = (0..40).map(|rank| score_at_rank(rank.into())).collect();
        speciation
            .advance_generation(&build_two_species(), &scores, &settings)
            .iter()
            .map(|allocation| allocation.size)
            .collect()
    }

    #[test]
    fn offspring_allocation_depends_on_score_order_and_not_on_scale() {
        for (best, step) in [(40.0, 1.0), (99.99, 0.001), (-5.0, 1000.0)] {
            assert_eq!(allocate_sizes(&mut Speciation::new(), |rank| best - step * rank), [30, 10]);
        }
        assert_eq!(allocate_sizes(&mut Speciation::new(), |_| f64::NEG_INFINITY), [20, 20]);
    }

    #[test]
    fn stagnant_species_is_removed_unless_it_is_the_best() {
        let (mut stagnant, mut improving) = (Speciation::new(), Speciation::new());
        for generation in 0..4 {
            assert_eq!(
                allocate_sizes(&mut stagnant, |rank| -rank),
                if generation < 3 { [30, 10] } else { [40, 0] }
            );
            assert_eq!(allocate_sizes(&mut improving, |rank| f64::from(generation) - rank), [30, 10]);
        }
    }
}
