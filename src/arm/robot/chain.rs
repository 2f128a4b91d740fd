//! The numeric model of an arm, and its forward kinematics.

use super::{AccelerationLimit, ConvexSolid};
use crate::lanes::{Frame, Lanes, Vec3, math, outlined};

pub const MAX_JOINTS: usize = 8;

/// A value for each joint. Entries past the arm's last joint are 0.
pub type Joints<L = f32> = [L; MAX_JOINTS];

#[derive(Clone)]
pub struct Chain {
    pub joints: Vec<Joint>,
    /// The cup's tip in the last link's frame. Its z axis points out of the cup.
    pub cup: Frame,
    pub cup_length: f32,
    /// The name of the URDF link whose frame is the cell's.
    pub base_link: String,
    /// The name of the URDF link that carries the cup.
    pub tool_link: String,
    /// The cause and the remedy, if the key `tool` turns the cup perpendicular to the flange.
    pub tool_error: Option<String>,
    pub capsules: Vec<Capsule>,
    pub obstacles: Vec<FixedObstacle>,
}

/// A collision shape that is fixed to the base, such as a wall.
#[derive(Clone)]
pub struct FixedObstacle {
    pub link_name: String,
    /// Whether it is part of the arm's own base, which the first links may overlap.
    pub is_base: bool,
    pub solid: ConvexSolid,
}

/// A joint that rotates about its own z axis, and the link that it moves.
#[derive(Clone)]
pub struct Joint {
    pub name: String,
    pub link: String,
    /// The joint's pose at angle 0, in the previous link's frame.
    pub origin: Frame,
    /// Whether its URDF type is `continuous`. A driver may report such a joint's angle modulo a full turn.
    pub is_continuous: bool,
    pub low: f32,
    pub high: f32,
    pub max_speed: f32,
    /// Infinite if the URDF gives no `effort`.
    pub max_torque: f32,
    pub acceleration_limit: Option<AccelerationLimit>,
    /// The `k_position` and `k_velocity` of its `<safety_controller>`, or infinity.
    pub position_gain: f32,
    pub velocity_gain: f32,
    pub damping: f32,
    /// Its Coulomb friction, in N m.
    pub friction: f32,
    pub mass: f32,
    pub center_of_mass: Vec3,
    /// The link's principal axes at its centre of mass, and its moments about them.
    pub principal_axes: [Vec3; 3],
    pub moments: [f32; 3],
}

/// All points within `radius` of a line segment on a link.
#[derive(Clone, Copy)]
pub struct Capsule {
    /// Link 0 is the base, and link 1 is the link that the first joint moves.
    pub link: usize,
    pub ends: [Vec3; 2],
    pub radius: f32,
}

/// The poses of the links and the cup.
#[derive(Clone, Copy)]
pub struct Posture<L = f32> {
    pub links: [Frame<L>; MAX_JOINTS],
    pub cup: Frame<L>,
}

impl<L: Lanes> Posture<L> {
    #[inline(always)]
    pub fn new(chain: &Chain, angles: &Joints<L>) -> Self {
        let identity = Frame::IDENTITY.splat(angles[0]);
        let mut posture = Self { links: [identity; MAX_JOINTS], cup: identity };
        posture.update(chain, angles);
        posture
    }

    #[inline(always)]
    pub fn update(&mut self, chain: &Chain, angles: &Joints<L>) {
        let zero = angles[0];
        outlined!(zero, {
            let mut frame = Frame::IDENTITY.splat(zero);
            for ((joint, &angle), link) in chain.joints.iter().zip(angles).zip(&mut self.links) {
                frame = frame.compose(&joint.origin.splat(zero));
                let ((sine, cosine), [x, y, z]) = (math::sin_cos(angle), frame.axes);
                frame.axes = [x * cosine + y * sine, y * cosine - x * sine, z];
                *link = frame;
            }
            self.cup = frame.compose(&chain.cup.splat(zero));
        });
    }
}

impl Joint {
    #[inline(always)]
    pub fn clamp_angle<L: Lanes>(&self, angle: L) -> L {
        angle.clamp_min(self.low).clamp_max(self.high)
    }
}
