//! Inverse kinematics, by damped least squares.

use super::{Chain, Joints, MAX_JOINTS, Posture};
use crate::lanes::{Frame, Lanes, Vec3, outlined, symmetric};

/// Bounds the step near a singularity, in square metres.
const DAMPING: f32 = 1e-4;

/// The cup's linear and angular velocity per unit speed of each joint.
#[derive(Clone, Copy)]
pub struct Jacobian<L> {
    pub columns: [[L; 6]; MAX_JOINTS],
    joint_count: usize,
}

impl<L: Lanes> Jacobian<L> {
    #[inline(always)]
    pub fn new(chain: &Chain, posture: &Posture<L>) -> Self {
        let mut columns = [[posture.cup.at.0[0].splat(0.0); 6]; MAX_JOINTS];
        for (column, link) in columns.iter_mut().zip(&posture.links[..chain.joints.len()]) {
            *column = concatenate_vectors(link.axes[2].cross(posture.cup.at - link.at), link.axes[2]);
        }
        Self { columns, joint_count: chain.joints.len() }
    }

    /// Corrects `change`, the preferred change of the joint angles, so that it moves the cup from `cup` to `goal`.
    /// `compliance` is each joint's response to a force on the cup. Pass `self` for the minimum-norm correction.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "matrix code is clearer with indices")]
    pub fn solve_change(
        &self,
        compliance: &Self,
        cup: &Frame<L>,
        goal: &Frame<L>,
        damping: f32,
        change: &mut Joints<L>,
    ) {
        let zero = change[0].splat(0.0);
        outlined!(zero, {
            let (mut error, mut matrix) =
                (concatenate_vectors(goal.at - cup.at, cup.compute_rotation_to(goal)), [[zero; 6]; 6]);
            for joint in 0..self.joint_count {
                for row in 0..6 {
                    error[row] = error[row] - self.columns[joint][row] * change[joint];
                    for column in 0..=row {
                        matrix[row][column] = matrix[row][column]
                            + self.columns[joint][row] * compliance.columns[joint][column];
                    }
                }
            }
            for (index, row) in matrix.iter_mut().enumerate() {
                row[index] = row[index] + damping;
            }
            symmetric::invert(&mut matrix, 6);
            let mut force = [zero; 6];
            for (row, error) in matrix.iter().zip(error) {
                for (force, &entry) in force.iter_mut().zip(row) {
                    *force = *force + entry * error;
                }
            }
            for (change, column) in change.iter_mut().zip(&compliance.columns[..self.joint_count]) {
                for row in 0..6 {
                    *change = *change + column[row] * force[row];
                }
            }
        });
    }

    /// Corrects `change` as [`Self::solve_change`] does, and adds it to `angles`, within the joints' ranges.
    #[inline(always)]
    pub fn take_step(
        &self,
        chain: &Chain,
        cup: &Frame<L>,
        goal: &Frame<L>,
        mut change: Joints<L>,
        angles: &mut Joints<L>,
    ) {
        self.solve_change(self, cup, goal, DAMPING, &mut change);
        for ((angle, change), joint) in angles.iter_mut().zip(change).zip(&chain.joints) {
            *angle = joint.clamp_angle(*angle + change.clamp_symmetric(change.splat(MAX_ANGLE_CHANGE)));
        }
    }
}

#[inline(always)]
fn concatenate_vectors<L: Lanes>(Vec3([x, y, z]): Vec3<L>, Vec3([roll, pitch, yaw]): Vec3<L>) -> [L; 6] {
    [x, y, z, roll, pitch, yaw]
}

/// Takes one Newton step from `angles` towards `goal`, within the joints' ranges. In the null space, the angles move
/// towards `rest_angles` by the fraction `null_space_gain`.
#[inline(always)]
pub fn step_towards<L: Lanes>(
    chain: &Chain,
    posture: &mut Posture<L>,
    angles: &mut Joints<L>,
    goal: &Frame<L>,
    rest_angles: &Joints,
    null_space_gain: f32,
) {
    posture.update(chain, angles);
    let (jacobian, mut change) = (Jacobian::new(chain, posture), *angles);
    for (change, &rest_angle) in change.iter_mut().zip(rest_angles) {
        *change = (*change - rest_angle) * -null_space_gain;
    }
    jacobian.take_step(chain, &posture.cup, goal, change, angles);
}

/// The maximum change of an angle in one step, in radians. Beyond it, the linearisation is inaccurate.
const MAX_ANGLE_CHANGE: f32 = 0.4;
