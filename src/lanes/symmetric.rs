//! Small symmetric, positive definite matrices. nalgebra would branch on a lane's values.

use super::Lanes;

/// Replaces the lower triangle of a matrix of `size` rows with the full inverse, by Gauss-Jordan sweeps.
/// Unlike in substitution, the operations of a sweep do not depend on each other.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "matrix code is clearer with indices")]
pub fn invert<L: Lanes, const N: usize>(matrix: &mut [[L; N]; N], size: usize) {
    for pivot in 0..size {
        let reciprocal = matrix[pivot][pivot].splat(1.0) / matrix[pivot][pivot].clamp_min(1e-9);
        let mut column = matrix[pivot];
        for (row, entry) in column.iter_mut().enumerate().skip(pivot) {
            *entry = matrix[row][pivot];
        }
        for row in 0..N {
            let ratio = column[row] * reciprocal;
            for other in 0..=row {
                matrix[row][other] = matrix[row][other] - ratio * column[other];
            }
        }
        for (other, &entry) in column.iter().enumerate() {
            matrix[other.max(pivot)][other.min(pivot)] = entry * reciprocal;
        }
        matrix[pivot][pivot] = -reciprocal;
    }
    for row in 0..N {
        for other in 0..=row {
            let entry = -matrix[row][other];
            (matrix[row][other], matrix[other][row]) = (entry, entry);
        }
    }
}
