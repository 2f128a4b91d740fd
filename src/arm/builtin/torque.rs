//! Integrates one substep under torque commands, by the midpoint rule.

use crate::arm::robot::dynamics::MotionEquations;
use crate::arm::robot::{ArmCommand, Chain, Jacobian, Joints, MAX_JOINTS, Posture, SafetyLimits};
use crate::lanes::{Lanes, Vec3, outlined};

/// The number of Gauss-Seidel iterations over the joints that are at a limit.
const SOLVER_ITERATIONS: usize = 4;
/// Friction acts on every joint at once, so the solver converges more slowly.
const FRICTION_SOLVER_ITERATIONS: usize = 24;

/// The inverse of the mass matrix.
pub type InverseMassMatrix<L> = [Joints<L>; MAX_JOINTS];

pub struct TorqueSubstep<'a, L> {
    pub chain: &'a Chain,
    pub limits: &'a [SafetyLimits],
    pub command: &'a ArmCommand<L>,
    /// The payload's mass, and its position in the cup's frame.
    pub payload: (L, Vec3<L>),
    pub seconds: f32,
}

impl<L: Lanes> TorqueSubstep<'_, L> {
    /// `posture` must match `angles` on entry, and is unspecified afterwards. Returns the inverse mass matrix.
    #[inline(always)]
    pub fn integrate(
        &self,
        posture: &mut Posture<L>,
        angles: &mut Joints<L>,
        speeds: &mut Joints<L>,
    ) -> InverseMassMatrix<L> {
        let (start_speeds, mut midpoint_angles) = (*speeds, *angles);
        let (mut midpoint_speeds, mut inverse_mass) = (start_speeds, [start_speeds; MAX_JOINTS]);
        for seconds in [self.seconds / 2.0, self.seconds] {
            if seconds == self.seconds {
                for (angle, &speed) in midpoint_angles.iter_mut().zip(&start_speeds) {
                    *angle = *angle + speed * (seconds / 2.0);
                }
                posture.update(self.chain, &midpoint_angles);
            }
            let equations = MotionEquations::new(
                self.chain,
                posture,
                &midpoint_speeds,
                (self.payload.0, posture.cup.transform_point(self.payload.1)),
            );
            inverse_mass = equations.compute_inverse_mass(self.chain, seconds);
            midpoint_speeds = self.solve_speeds(&equations, &inverse_mass, angles, &start_speeds, seconds);
        }
        *speeds = midpoint_speeds;
        for (index, joint) in self.chain.joints.iter().enumerate() {
            angles[index] = joint
                .clamp_angle(angles[index] + (start_speeds[index] + speeds[index]) * (self.seconds / 2.0));
        }
        inverse_mass
    }

    /// The joint speeds after `seconds`. A joint's limits and friction act as impulses, which also affect the other
    /// joints.
    #[inline(always)]
    fn solve_speeds(
        &self,
        equations: &MotionEquations<L>,
        inverse_mass: &InverseMassMatrix<L>,
        angles: &Joints<L>,
        start_speeds: &Joints<L>,
        seconds: f32,
    ) -> Joints<L> {
        let zero = start_speeds[0].splat(0.0);
        outlined!(zero, {
            let (mut speeds, mut bounds, mut impulses) =
                (*start_speeds, [[zero; 2]; MAX_JOINTS], [zero; MAX_JOINTS]);
            for (index, joint) in self.chain.joints.iter().enumerate() {
                let command = self.limits[index].limit_torque(
                    self.command.to[index],
                    angles[index],
                    start_speeds[index],
                );
                let torque = command - equations.bias[index] - start_speeds[index] * joint.damping;
                add_scaled_row(&mut speeds, &inverse_mass[index], torque * seconds);
                if joint.friction > 0.0 {
                    // The exact solution for an arm that friction holds at rest.
                    impulses[index] = -torque.clamp_symmetric(zero.splat(joint.friction)) * seconds;
                    add_scaled_row(&mut speeds, &inverse_mass[index], impulses[index]);
                }
                let max_speed = zero
                    .splat(joint.max_speed)
                    .zero_unless(!self.command.stalled_joint.eq(zero.splat(index as f32)));
                let range_bounds = self.limits[index].compute_speed_bounds(angles[index]);
                bounds[index] = [range_bounds[0].max(-max_speed), range_bounds[1].min(max_speed)];
            }
            let mut inertias = [zero; MAX_JOINTS];
            for (index, inertia) in inertias[..self.chain.joints.len()].iter_mut().enumerate() {
                *inertia = zero.splat(1.0) / inverse_mass[index][index];
            }
            let has_friction = self.chain.joints.iter().any(|joint| joint.friction > 0.0);
            let mut is_stuck = [zero.splat_mask(false); MAX_JOINTS];
            for _ in 0..if has_friction { FRICTION_SOLVER_ITERATIONS } else { SOLVER_ITERATIONS } {
                for (index, [low, high]) in bounds[..self.chain.joints.len()].iter().enumerate().rev() {
                    let free_speed = speeds[index] - impulses[index] * inverse_mass[index][index];
                    let mut reduced_speed = free_speed;
                    if has_friction {
                        let max_loss =
                            inverse_mass[index][index] * (self.chain.joints[index].friction * seconds);
                        (reduced_speed, is_stuck[index]) = (
                            free_speed - free_speed.clamp_symmetric(max_loss),
                            free_speed.abs().lt(max_loss),
                        );
                    }
                    let impulse = (reduced_speed.max(*low).min(*high) - free_speed) * inertias[index];
                    add_scaled_row(
                        &mut speeds,
                        &inverse_mass[index],
                        impulse - std::mem::replace(&mut impulses[index], impulse),
                    );
                }
            }
            for ((speed, [low, high]), is_stuck) in speeds.iter_mut().zip(bounds).zip(is_stuck) {
                *speed = speed.zero_unless(!is_stuck).max(low).min(high);
            }
            speeds
        })
    }
}

#[inline(always)]
fn add_scaled_row<L: Lanes>(sums: &mut Joints<L>, row: &Joints<L>, factor: L) {
    for (sum, &value) in sums.iter_mut().zip(row) {
        *sum = *sum + value * factor;
    }
}

/// Each joint's response to an impulse on the cup.
#[inline(always)]
pub fn compute_compliance<L: Lanes>(
    jacobian: &Jacobian<L>,
    inverse_mass: &InverseMassMatrix<L>,
) -> Jacobian<L> {
    let mut compliance = *jacobian;
    for (column, row) in compliance.columns.iter_mut().zip(inverse_mass) {
        for (direction, entry) in column.iter_mut().enumerate() {
            *entry = entry.splat(0.0);
            for (&coefficient, source) in row.iter().zip(&jacobian.columns) {
                *entry = *entry + coefficient * source[direction];
            }
        }
    }
    compliance
}
