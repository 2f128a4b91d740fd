use std::mem::swap;

use rand::RngExt;

use super::genome::{Gate, ThesisGenome};
use crate::common::seed::Generator;
use crate::controller::Perceptron;

/// Cuts two genomes between the same two states and swaps the genes after the cut (the thesis, figure 3.3). A
/// transition across the cut is swapped with probability 0.5. A selector stays with its state.
pub fn cross_states([first, second]: &mut [ThesisGenome; 2], generator: &mut Generator) {
    if first.states.len() < 2 {
        return;
    }
    let cut = generator.random_range(1..first.states.len());
    first.states[cut..].swap_with_slice(&mut second.states[cut..]);
    for (first_link, second_link) in first.links.iter_mut().zip(&mut second.links) {
        let should_swap = match (first_link.from >= cut, first_link.to >= cut) {
            (is_after_cut, _) if matches!(first_link.gate, Gate::Vote(_)) => is_after_cut,
            (true, true) => true,
            (false, false) => false,
            _ => generator.random(),
        };
        if should_swap {
            swap(first_link, second_link);
        }
    }
}

/// Cuts two networks between the same two parameters and swaps the parameters after the cut (section 2.2.1).
pub fn cross_parameters(pair: &mut [ThesisGenome; 2], generator: &mut Generator) {
    let [first, second] =
        pair.each_mut().map(|genome| genome.states[0].units.iter_mut().flat_map(Perceptron::numbers_mut));
    let mut parameters: Vec<_> = first.zip(second).collect();
    let cut = generator.random_range(1..parameters.len());
    parameters.drain(cut..).for_each(|(a, b)| swap(a, b));
}

/// Takes each matching gene from a random parent. Takes the other genes from the fitter parent, or from both
/// parents if they are equally fit (figure 3.6).
pub fn cross_matching_genes(
    [fitter, other]: &[ThesisGenome; 2],
    are_equally_fit: bool,
    generator: &mut Generator,
) -> ThesisGenome {
    let mut child = fitter.clone();
    for state in &mut child.states {
        if let Some(matching) = other.find_state(state.id).filter(|_| generator.random()) {
            *state = matching.clone();
        }
    }
    for link in &mut child.links {
        if let Some(matching) = other.find_matching_link(link).filter(|_| generator.random()) {
            *link = matching.clone();
        }
    }
    if are_equally_fit {
        child
            .states
            .extend(other.states.iter().filter(|state| fitter.find_state(state.id).is_none()).cloned());
        child
            .links
            .extend(other.links.iter().filter(|link| fitter.find_matching_link(link).is_none()).cloned());
        child.states.sort_by_key(|state| state.id);
    }
    child
}

#[cfg(test)]
mod tests {
    use super::super::{Settings, ThesisMutator, ThesisVariant};
    use super::*;
    use crate::common::seed::Seed;
    use crate::evolve::thesis::build_test_interface;

    #[test]
    fn crossover_keeps_each_side_of_the_cut_together_and_preserves_all_genes() {
        let (settings, interface) = (Settings { states: 4, ..Settings::default() }, build_test_interface());
        let (mut cuts, mut crossing_swapped) = ([0; 4], [0; 2]);
        for seed in (0..300).map(Seed) {
            let mut mutator = ThesisMutator::new(ThesisVariant::Standard, &settings, &interface, seed);
            let parents = [mutator.sample_genome(), mutator.sample_genome()];
            let mut children = parents.clone();
            cross_states(&mut children, &mut seed.named("mating").generator());

            let cut = (0..4).find(|&state| children[0].states[state] != parents[0].states[state]).unwrap();
            cuts[cut] += 1;
            for (child, [kept, other]) in children.iter().zip([[0, 1], [1, 0]]) {
                assert_eq!(
                    child.states,
                    [&parents[kept].states[..cut], &parents[other].states[cut..]].concat()
                );
            }
            for (index, gene) in children[0].links.iter().enumerate() {
                let swapped = usize::from(*gene != parents[0].links[index]);
                assert_eq!(*gene, parents[swapped].links[index]);
                assert_eq!(children[1].links[index], parents[1 - swapped].links[index]);
                match (gene.from >= cut, gene.to >= cut) {
                    (from, to) if from == to => assert_eq!(swapped == 1, from),
                    _ => crossing_swapped[swapped] += 1,
                }
            }
        }
        assert!(cuts[0] == 0 && cuts[1..].iter().all(|&count| count > 70), "{cuts:?}");
        assert!(crossing_swapped.iter().all(|&count| count > 900), "{crossing_swapped:?}");
    }
}
