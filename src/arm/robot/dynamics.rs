//! Rigid-body dynamics, with spatial vectors about the base's origin (Featherstone's recursive
//! Newton-Euler and composite rigid body algorithms).

use super::{Chain, Joints, MAX_JOINTS, Posture};
use crate::lanes::{Lanes, Vec3, outlined, symmetric};

pub const GRAVITY: f32 = 9.81;

/// A spatial motion or force vector: an angular part about the origin, and a linear part.
#[derive(Clone, Copy)]
struct SpatialVector<L> {
    angular: Vec3<L>,
    linear: Vec3<L>,
}

#[derive(Clone, Copy)]
struct SpatialInertia<L> {
    mass: L,
    /// The first moment: the mass times the centre of mass.
    first_moment: Vec3<L>,
    rows: [Vec3<L>; 3],
}

/// The equations of motion in one state: `mass` x accelerations + `bias` = torques.
pub struct MotionEquations<L> {
    /// The mass matrix. Only the lower triangle is filled.
    pub mass: [Joints<L>; MAX_JOINTS],
    /// The gravity, Coriolis and centrifugal torques.
    pub bias: Joints<L>,
}

impl<L: Lanes> MotionEquations<L> {
    /// `payload` is the mass and the position of a point mass that the cup carries.
    #[inline(always)]
    pub fn new(chain: &Chain, posture: &Posture<L>, speeds: &Joints<L>, payload: (L, Vec3<L>)) -> Self {
        let zero = speeds[0].splat(0.0);
        outlined!(zero, {
            let (joint_count, zero_vector) = (chain.joints.len(), Vec3::default().splat(zero));
            let zero_spatial = SpatialVector { angular: zero_vector, linear: zero_vector };
            let (mut axes, mut forces) = ([zero_spatial; MAX_JOINTS], [zero_spatial; MAX_JOINTS]);
            let mut inertias = [SpatialInertia::from_point_mass(zero, zero_vector); MAX_JOINTS];
            let (mut velocity, mut acceleration) = (
                zero_spatial,
                SpatialVector { angular: zero_vector, linear: Vec3([zero, zero, zero + GRAVITY]) },
            );
            for (index, (joint, link)) in chain.joints.iter().zip(&posture.links).enumerate() {
                let mut inertia = SpatialInertia::from_point_mass(
                    zero + joint.mass,
                    link.transform_point(joint.center_of_mass.splat(zero)),
                );
                for (axis, moment) in joint.principal_axes.iter().zip(joint.moments) {
                    let axis = link.rotate_vector(axis.splat(zero));
                    for (row, component) in inertia.rows.iter_mut().zip(axis.0) {
                        *row = *row + axis * (component * moment);
                    }
                }
                if index + 1 == joint_count {
                    inertia = inertia.plus(SpatialInertia::from_point_mass(payload.0, payload.1));
                }
                let axis = SpatialVector { angular: link.axes[2], linear: link.at.cross(link.axes[2]) };
                let joint_velocity = SpatialVector {
                    angular: axis.angular * speeds[index],
                    linear: axis.linear * speeds[index],
                };
                velocity = velocity.plus(joint_velocity);
                acceleration = acceleration.plus(SpatialVector {
                    angular: velocity.angular.cross(joint_velocity.angular),
                    linear: velocity.angular.cross(joint_velocity.linear)
                        + velocity.linear.cross(joint_velocity.angular),
                });
                let momentum = inertia.multiply(velocity);
                forces[index] = inertia.multiply(acceleration).plus(SpatialVector {
                    angular: velocity.angular.cross(momentum.angular)
                        + velocity.linear.cross(momentum.linear),
                    linear: velocity.angular.cross(momentum.linear),
                });
                (axes[index], inertias[index]) = (axis, inertia);
            }

            let mut equations = Self { mass: [[zero; MAX_JOINTS]; MAX_JOINTS], bias: [zero; MAX_JOINTS] };
            let (mut force, mut composite) =
                (zero_spatial, SpatialInertia::from_point_mass(zero, zero_vector));
            for index in (0..joint_count).rev() {
                (force, composite) = (force.plus(forces[index]), composite.plus(inertias[index]));
                equations.bias[index] = axes[index].dot(force);
                let momentum = composite.multiply(axes[index]);
                for (entry, axis) in equations.mass[index].iter_mut().zip(&axes[..=index]) {
                    *entry = axis.dot(momentum);
                }
            }
            equations
        })
    }

    /// The inverse of the mass matrix, with the damping over a step of `seconds` added before inversion. This keeps a
    /// light link with strong damping stable.
    #[inline(always)]
    pub fn compute_inverse_mass(&self, chain: &Chain, seconds: f32) -> [Joints<L>; MAX_JOINTS] {
        let (zero, joint_count) = (self.bias[0].splat(0.0), chain.joints.len());
        outlined!(zero, {
            let mut matrix = self.mass;
            for (index, joint) in chain.joints.iter().enumerate() {
                matrix[index][index] = matrix[index][index] + joint.damping * seconds;
            }
            symmetric::invert(&mut matrix, joint_count);
            matrix
        })
    }
}

impl<L: Lanes> SpatialVector<L> {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self { angular: self.angular + other.angular, linear: self.linear + other.linear }
    }

    #[inline(always)]
    fn dot(self, other: Self) -> L {
        self.angular.dot(other.angular) + self.linear.dot(other.linear)
    }
}

impl<L: Lanes> SpatialInertia<L> {
    #[inline(always)]
    fn from_point_mass(mass: L, position: Vec3<L>) -> Self {
        let (moment, [x, y, z]) = (position * mass, position.0);
        let mut rows = [moment * -x, moment * -y, moment * -z];
        for (index, row) in rows.iter_mut().enumerate() {
            row.0[index] = row.0[index] + moment.dot(position);
        }
        Self { mass, first_moment: moment, rows }
    }

    #[inline(always)]
    fn plus(self, Self { mass, first_moment: moment, rows: [x, y, z] }: Self) -> Self {
        Self {
            mass: self.mass + mass,
            first_moment: self.first_moment + moment,
            rows: [self.rows[0] + x, self.rows[1] + y, self.rows[2] + z],
        }
    }

    #[inline(always)]
    fn multiply(&self, SpatialVector { angular, linear }: SpatialVector<L>) -> SpatialVector<L> {
        let rotational =
            Vec3([self.rows[0].dot(angular), self.rows[1].dot(angular), self.rows[2].dot(angular)]);
        SpatialVector {
            angular: rotational + self.first_moment.cross(linear),
            linear: linear * self.mass - self.first_moment.cross(angular),
        }
    }
}
