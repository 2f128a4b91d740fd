//! NSGA-II's ranking (Deb et al. 2002). A point has a value for each objective, and higher is better.

use std::cmp::Ordering;

use rand::RngExt;

use super::MAX_LEADERS;
use crate::common::seed::Generator;

/// Returns the points' indices, front by front. No point is dominated by a point of the same or a later front.
pub fn sort_into_fronts(points: &[Vec<f64>]) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| points[b].partial_cmp(&points[a]).unwrap_or(Ordering::Equal));
    // In this order, every point comes after the points that dominate it.
    let mut fronts: Vec<Vec<usize>> = Vec::new();
    for index in order {
        let is_dominated_in =
            |front: &Vec<usize>| front.iter().rev().any(|&other| dominates(&points[other], &points[index]));
        let front_index = fronts.partition_point(is_dominated_in);
        match fronts.get_mut(front_index) {
            Some(front) => front.push(index),
            None => fronts.push(vec![index]),
        }
    }
    fronts
}

fn dominates(point: &[f64], other: &[f64]) -> bool {
    point != other && point.iter().zip(other).all(|(value, other_value)| value >= other_value)
}

/// Returns the points' indices, the best first: by front, and then by descending crowding distance.
pub fn rank_points(points: &[Vec<f64>]) -> Vec<usize> {
    let mut crowding_distances = vec![0.0; points.len()];
    let mut fronts = sort_into_fronts(points);
    for front in &mut fronts {
        for (objective, _) in points[0].iter().enumerate() {
            let value = |index: usize| points[index][objective];
            front.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
            let (first, last) = (front[0], front[front.len() - 1]);
            let range = (value(last) - value(first)).max(f64::MIN_POSITIVE);
            for window in front.windows(3) {
                crowding_distances[window[1]] += (value(window[2]) - value(window[0])) / range;
            }
            (crowding_distances[first], crowding_distances[last]) = (f64::INFINITY, f64::INFINITY);
        }
        front.sort_by(|&a, &b| crowding_distances[b].total_cmp(&crowding_distances[a]).then(a.cmp(&b)));
    }
    fronts.concat()
}

/// Selects candidates for both the champion and the Pareto front: the first few of `by_score`, and then the
/// first of `order`, which comes from [`rank_points`].
pub(super) fn select_leaders(by_score: &[usize], order: &[usize]) -> Vec<usize> {
    let best = &by_score[..by_score.len().min(MAX_LEADERS / 8)];
    best.iter().chain(order.iter().filter(|index| !best.contains(index))).copied().take(MAX_LEADERS).collect()
}

/// Runs a binary tournament among the first `count` entries of a ranking. Returns the winner's rank.
pub fn run_tournament(count: usize, generator: &mut Generator) -> usize {
    generator.random_range(0..count).min(generator.random_range(0..count))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn each_point_is_dominated_by_the_previous_front_and_not_by_its_own_or_later_fronts(
            points in prop::collection::vec(prop::collection::vec((0..5).prop_map(f64::from), 3), 1..40)
        ) {
            let fronts = sort_into_fronts(&points);
            prop_assert_eq!(fronts.concat().len(), points.len());
            for (front_index, front) in fronts.iter().enumerate() {
                for &index in front {
                    let is_dominated_by = |others: &[usize]|
                        others.iter().any(|&other| dominates(&points[other], &points[index]));
                    prop_assert!(!is_dominated_by(&fronts[front_index..].concat()));
                    prop_assert!(front_index == 0 || is_dominated_by(&fronts[front_index - 1]));
                }
            }
        }
    }

    #[test]
    fn boundary_points_rank_first_and_the_most_crowded_point_last() {
        let points = [[1.0, 9.0], [0.0, 0.0], [0.0, 10.0], [2.0, 8.0], [10.0, 0.0]].map(Vec::from);
        assert_eq!(rank_points(&points), [2, 4, 3, 0, 1]);
    }
}
