//! Speciation (the thesis, equations 3.3 and 3.4).

use rand::RngExt;

use super::Settings;
use super::genome::{Gate, ThesisGenome};
use crate::common::seed::Generator;
use crate::controller::Perceptron;

/// Assigns each genome to the first species in which a randomly chosen member is within `species_threshold`.
/// Members keep their order.
pub fn assign_species(
    genomes: &[ThesisGenome],
    settings: &Settings,
    generator: &mut Generator,
) -> Vec<Vec<usize>> {
    let mut species: Vec<Vec<usize>> = Vec::new();
    for (index, genome) in genomes.iter().enumerate() {
        let is_near = |members: &&mut Vec<usize>| {
            let member = &genomes[members[generator.random_range(0..members.len())]];
            compute_distance(genome, member, settings.structure_weight) < settings.species_threshold
        };
        match species.iter_mut().find(is_near) {
            Some(members) => members.push(index),
            None => species.push(vec![index]),
        }
    }
    species
}

/// Equation 3.3, with `c1` the weight of structure. A selector's votes count as weights.
fn compute_distance(a: &ThesisGenome, b: &ThesisGenome, c1: f64) -> f64 {
    let (mut match_count, mut weight_distances, mut count_differences) = (0, Vec::new(), Vec::new());
    for (gene_a, gene_b) in a.states.iter().filter_map(|state| Some((state, b.find_state(state.id)?))) {
        match_count += 1;
        weight_distances.push(compute_weight_distance(&gene_a.units, &gene_b.units));
    }
    for (gene_a, gene_b) in a.links.iter().filter_map(|link| Some((link, b.find_matching_link(link)?))) {
        match_count += 1;
        match (&gene_a.gate, &gene_b.gate) {
            (
                Gate::Conditions { comparisons: comparisons_a, .. },
                Gate::Conditions { comparisons: comparisons_b, .. },
            ) => {
                count_differences.push(comparisons_a.len().abs_diff(comparisons_b.len()) as f64);
            }
            (Gate::Vote(vote_a), Gate::Vote(vote_b)) => weight_distances
                .push(compute_weight_distance(std::slice::from_ref(vote_a), std::slice::from_ref(vote_b))),
            _ => unreachable!("a population has one kind of link"),
        }
    }
    let unmatched_count =
        (a.states.len() + b.states.len() + a.links.len() + b.links.len()).saturating_sub(2 * match_count);
    let condition_distance = mean(&count_differences) / count_differences.iter().copied().fold(1.0, f64::max);
    c1 * unmatched_count as f64 + (1.0 - c1) * (condition_distance + mean(&weight_distances))
}

/// Equation 3.4.
fn compute_weight_distance(units_a: &[Perceptron], units_b: &[Perceptron]) -> f64 {
    let unit_distance = |(unit_a, unit_b): (&Perceptron, &Perceptron)| {
        let total_difference: f32 =
            unit_a.weights.iter().zip(&unit_b.weights).map(|(a, b)| (a - b).abs()).sum();
        f64::from(total_difference / unit_a.weights.len() as f32 + (unit_a.bias - unit_b.bias).abs())
    };
    units_a.iter().zip(units_b).map(unit_distance).sum::<f64>() / units_a.len() as f64
}

/// Returns 0 if `values` is empty.
fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::super::genome::{LinkGene, StateGene};
    use super::*;
    use crate::controller::{Comparator, Comparison, Signal};

    fn build_genome(states: &[(f32, f32)], links: &[(usize, usize, usize)]) -> ThesisGenome {
        let state = |(id, &(bias, weight))| StateGene {
            id,
            units: vec![Perceptron { bias, weights: vec![weight, 0.0] }],
        };
        let comparison = Comparison { signal: Signal::Input(0), comparator: Comparator::Above, value: 0.5 };
        let link = |&(from, to, count)| LinkGene {
            from,
            to,
            enabled: true,
            gate: Gate::Conditions { needs_all: true, comparisons: vec![comparison; count] },
        };
        ThesisGenome {
            states: states.iter().enumerate().map(state).collect(),
            links: links.iter().map(link).collect(),
        }
    }

    #[test]
    fn distance_follows_the_equations() {
        let a = build_genome(&[(0.0, 0.0), (1.0, 0.0)], &[(0, 1, 1), (1, 0, 1)]);
        let b = build_genome(&[(0.5, 1.0), (1.0, 2.0), (0.0, 0.0)], &[(0, 1, 5), (1, 0, 3), (2, 0, 1)]);
        // D + T = 2; the counts differ by 4 and 2, so 0.75; the states by 0.5 + 0.5 and 0 + 1, so 1.
        assert_eq!(
            [compute_distance(&a, &b, 0.25), compute_distance(&b, &a, 0.25)],
            [0.25 * 2.0 + 0.75 * (0.75 + 1.0); 2]
        );
        assert_eq!(compute_distance(&b, &b, 0.5), 0.0);
    }
}
