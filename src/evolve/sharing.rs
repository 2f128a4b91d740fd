//! Offspring allocation: explicit fitness sharing between species, and truncation selection within a species.

/// Computes the next size of each species, by the thesis' equation 3.6. The first species has the best
/// genome, and never becomes extinct. Sharing needs non-negative `scores`, so all are shifted if any is
/// negative.
pub fn allocate_offspring(species: &[Vec<usize>], scores: &[f64]) -> Vec<usize> {
    let offset = scores.iter().copied().filter(|score| score.is_finite()).fold(0.0, f64::min);
    let mean_score = |members: &Vec<usize>| {
        members.iter().map(|&member| (scores[member] - offset).max(0.0)).sum::<f64>() / members.len() as f64
    };
    let shares: Vec<f64> = species.iter().map(mean_score).collect();
    let mean_adjusted = (shares.iter().sum::<f64>() / scores.len() as f64).max(f64::MIN_POSITIVE);
    let mut sizes: Vec<usize> = shares.iter().map(|share| (share / mean_adjusted) as usize).collect();

    let average = |index: usize| shares[index] / species[index].len() as f64;
    let fittest = (0..species.len())
        .rev()
        .max_by(|&a, &b| average(a).total_cmp(&average(b)))
        .expect("there is at least one species");
    sizes[fittest] += scores.len().saturating_sub(sizes.iter().sum());
    if sizes[0] == 0 {
        *sizes.iter_mut().max().expect("there is at least one species") -= 1;
        sizes[0] = 1;
    }
    sizes
}

/// Returns how many of a species' best members become parents: about `fraction` of `member_count`.
pub fn count_parents(fraction: f64, member_count: usize) -> usize {
    // In floating point, 0.07 x 100 is slightly above 7, and must not be rounded up to 8.
    ((fraction * member_count as f64 - 1e-9).ceil() as usize).max(2).min(member_count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn species_size_follows_mean_score_and_the_best_species_survives() {
        let species = [vec![0, 1, 2, 3, 4, 5, 6, 7], vec![8, 9]];
        assert_eq!(allocate_offspring(&species, &[[3.0; 8].as_slice(), &[1.0; 2]].concat()), [7, 3]);
        assert_eq!(
            allocate_offspring(&species, &[[9.0].as_slice(), &[-70.0; 7], &[8.0; 2]].concat()),
            [1, 9]
        );
        assert_eq!(allocate_offspring(&species, &[0.0; 10]), [10, 0]);
        assert_eq!(allocate_offspring(&species, &[f64::NEG_INFINITY; 10]), [10, 0]);
    }
}
