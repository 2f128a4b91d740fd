//! The pairs of shapes whose contact fails an episode, and the clearance of each pair in one pose.

use super::distance::{ConvexSolid, Segment3, compute_segment_distance};
use super::{CUP_WIDTH, Capsule, Chain, Joints, MAX_JOINTS, Posture};
use crate::arm::cell::CellLayout;
use crate::lanes::{Frame, Lanes, Vec3};

/// Links that are nearer than this at the start pose, or at zero angles, count as adjacent.
const ADJACENT_DISTANCE: f32 = 0.02;
/// The clearance of a cube that is not held.
const ABSENT_CLEARANCE: f32 = 100.0;
/// The base, a body for each joint, the cup and the held cube.
pub const MAX_BODIES: usize = MAX_JOINTS + 3;

#[derive(Clone, Copy, PartialEq)]
pub enum CollisionTarget {
    Table,
    Block,
    LooseCube,
    /// An index into the chain's obstacles.
    Obstacle(usize),
    /// An index into the model's capsules.
    Capsule(usize),
}

#[derive(Clone, Copy)]
pub struct CollisionPair {
    /// An index into the model's capsules.
    pub capsule: usize,
    pub target: CollisionTarget,
    /// The bodies of the capsule and of the target. The cup counts as the body after the last link, and
    /// the held cube as the body after the cup.
    pub bodies: [usize; 2],
}

/// The objects of the cell at one instant.
#[derive(Clone, Copy)]
pub struct CellObjects<L: Lanes> {
    /// The centres of the block and the loose cube, or a distant point for an absent object.
    pub block: Vec3<L>,
    pub loose_cube: Vec3<L>,
    pub is_held: L::Mask,
    pub cube: Frame<L>,
}

#[derive(Clone)]
pub struct CollisionModel {
    /// The chain's capsules, then the capsules of the cup and of the held cube.
    capsules: Vec<Capsule>,
    pub pairs: Vec<CollisionPair>,
    /// For each body and joint: an upper bound on the distance from the joint's axis to the body's segments.
    pub lever_arms: [Joints; MAX_BODIES],
    cube_side: f32,
    block_side: f32,
}

impl CollisionModel {
    /// Links that are adjacent at zero angles or in the `start` pose never collide with each other.
    pub fn new(chain: &Chain, cell: &CellLayout, start: Option<&Posture>) -> Self {
        let (cup_body, cube_body) = (chain.joints.len() + 1, chain.joints.len() + 2);
        let build_axis_point = |z| Vec3([0.0, 0.0, z]);
        let (cup_radius, quarter) = (CUP_WIDTH / 2.0, cell.cube / 4.0);
        let cup_ends = [-chain.cup_length.max(cup_radius), -cup_radius].map(build_axis_point);
        let mut capsules = chain.capsules.clone();
        capsules.push(Capsule { link: cup_body, ends: cup_ends, radius: cup_radius });
        capsules.push(Capsule { link: cube_body, ends: [Vec3::default(); 2], radius: cell.cube / 2.0 });
        // Against obstacles, four more capsules fill the cube's vertical edges.
        let edge_start = capsules.len();
        for [x, y] in [[quarter, quarter], [quarter, -quarter], [-quarter, quarter], [-quarter, -quarter]] {
            let ends = [Vec3([x, y, -quarter]), Vec3([x, y, quarter])];
            capsules.push(Capsule { link: cube_body, ends, radius: quarter });
        }
        let lever_arms = compute_lever_arms(chain, &capsules, cell.cube);
        let mut model =
            Self { capsules, pairs: Vec::new(), lever_arms, cube_side: cell.cube, block_side: cell.block };

        let zero_pose = Posture::new(chain, &[0.0; MAX_JOINTS]);
        let is_adjacent = |pair: &CollisionPair, posture: &Posture| {
            let objects = CellObjects::with_held_cube(posture, cell.cube);
            model.compute_clearance(chain, pair, posture, &objects, f32::INFINITY) <= ADJACENT_DISTANCE
        };
        let can_collide = |pair: &CollisionPair| match (pair.target, pair.bodies) {
            // The simulators resolve the contacts of the cup and the held cube with the cell's objects.
            (CollisionTarget::Table | CollisionTarget::Block | CollisionTarget::LooseCube, [body, _]) => {
                (2..cup_body).contains(&body)
            }
            (CollisionTarget::Obstacle(index), [body, _]) => {
                let is_mounted_on_it = body == 1 || (body == 2 && chain.obstacles[index].is_base);
                body > 0 && !(is_mounted_on_it && is_adjacent(pair, &zero_pose))
            }
            (CollisionTarget::Capsule(_), [body, other]) => {
                pair.capsule < edge_start
                    && other + 1 < body.min(cup_body - 1)
                    && !is_adjacent(pair, &zero_pose)
                    && !start.is_some_and(|start| is_adjacent(pair, start))
            }
        };
        let list_pairs = |capsule: usize| {
            let capsules = &model.capsules;
            let fixed_targets =
                [CollisionTarget::Table, CollisionTarget::Block, CollisionTarget::LooseCube].into_iter();
            (fixed_targets
                .chain((0..chain.obstacles.len()).map(CollisionTarget::Obstacle))
                .map(|target| (target, 0)))
            .chain((0..capsule).map(|other| (CollisionTarget::Capsule(other), capsules[other].link)))
            .map(move |(target, other)| CollisionPair {
                capsule,
                target,
                bodies: [capsules[capsule].link, other],
            })
        };
        model.pairs = (0..model.capsules.len()).flat_map(list_pairs).filter(can_collide).collect();
        model
    }

    /// The targets that the arm touches in one pose.
    pub fn find_contacts(
        &self,
        chain: &Chain,
        posture: &Posture,
        objects: &CellObjects<f32>,
    ) -> impl Iterator<Item = CollisionTarget> {
        let is_touching =
            move |pair: &&CollisionPair| self.compute_clearance(chain, pair, posture, objects, 0.0) < 0.0;
        self.pairs.iter().filter(is_touching).map(|pair| pair.target)
    }

    /// The distance between the two surfaces, which is negative on contact. A result above `sufficient`
    /// may be a lower bound.
    #[inline(always)]
    pub fn compute_clearance<L: Lanes>(
        &self,
        chain: &Chain,
        pair: &CollisionPair,
        posture: &Posture<L>,
        objects: &CellObjects<L>,
        sufficient: L,
    ) -> L {
        let capsule = &self.capsules[pair.capsule];
        let is_cube = capsule.link == chain.joints.len() + 2;
        let segment = match capsule.link.checked_sub(chain.joints.len() + 1) {
            None => capsule.compute_segment(posture),
            Some(_) => capsule.transform(if is_cube { &objects.cube } else { &posture.cup }),
        };
        let height = segment[0].0[2].min(segment[1].0[2]) - capsule.radius;
        let clearance = match pair.target {
            CollisionTarget::Table => height,
            CollisionTarget::Block | CollisionTarget::LooseCube => {
                let (center, side) = match pair.target {
                    CollisionTarget::Block => (objects.block, self.block_side),
                    _ => (objects.loose_cube, self.cube_side),
                };
                // The gap between the bounding boxes, which is much cheaper than the exact distance.
                let mut lower_bound = height - self.cube_side;
                for axis in 0..2 {
                    let [start, end] =
                        [segment[0].0[axis] - center.0[axis], segment[1].0[axis] - center.0[axis]];
                    let gap = start.min(end).max(-start.max(end)) - (side / 2.0 + capsule.radius);
                    lower_bound = lower_bound.max(gap);
                }
                let is_near = lower_bound.le(sufficient);
                if !L::any(is_near) {
                    return lower_bound;
                }
                let half_size = Vec3([side, side, self.cube_side]).scale_by(0.5);
                let solid = ConvexSolid {
                    frame: Frame::from_position(center),
                    half_size,
                    is_cylinder: false,
                    margin: 0.0,
                };
                L::select(is_near, solid.compute_distance(segment) - capsule.radius, lower_bound)
            }
            CollisionTarget::Obstacle(index) => {
                chain.obstacles[index].solid.splat(height).compute_distance(segment) - capsule.radius
            }
            CollisionTarget::Capsule(index) => {
                let other = &self.capsules[index];
                compute_segment_distance(segment, other.compute_segment(posture))
                    - (capsule.radius + other.radius)
            }
        };
        if is_cube {
            L::select(objects.is_held, clearance, clearance.splat(ABSENT_CLEARANCE))
        } else {
            clearance
        }
    }
}

fn compute_lever_arms(chain: &Chain, capsules: &[Capsule], cube_side: f32) -> [Joints; MAX_BODIES] {
    let (joint_count, mut lever_arms) = (chain.joints.len(), [[0.0_f32; MAX_JOINTS]; MAX_BODIES]);
    let compute_radius = |Vec3([x, y, _]): Vec3| (x * x + y * y).sqrt();
    // The held cube lies within this distance of the cup's tip, wherever the cup has gripped it.
    let cube_reach = 1.25 * cube_side + CUP_WIDTH;
    for capsule in capsules.iter().filter(|capsule| capsule.link > 0) {
        let last = capsule.link.min(joint_count) - 1;
        for end in capsule.ends {
            let (point, margin) = match capsule.link.saturating_sub(joint_count) {
                0 => (end, 0.0),
                1 => (chain.cup.transform_point(end), 0.0),
                _ => (chain.cup.at, cube_reach),
            };
            let (mut offset, mut remainder) = (point, margin);
            for joint in (0..=last).rev() {
                let lever_arm = &mut lever_arms[capsule.link][joint];
                *lever_arm = lever_arm.max(compute_radius(offset) + remainder);
                (offset, remainder) = (chain.joints[joint].origin.at, remainder + offset.length());
            }
        }
    }
    lever_arms
}

impl CellObjects<f32> {
    /// An empty table, and a cube that is centred on the cup.
    pub fn with_held_cube(posture: &Posture, cube_side: f32) -> Self {
        let (distant, center) =
            (Vec3([ABSENT_CLEARANCE; 3]), posture.cup.transform_point(Vec3([0.0, 0.0, cube_side / 2.0])));
        Self { block: distant, loose_cube: distant, is_held: true, cube: Frame { at: center, ..posture.cup } }
    }
}

impl Capsule {
    #[inline(always)]
    pub fn compute_segment<L: Lanes>(&self, posture: &Posture<L>) -> Segment3<L> {
        let zero = posture.cup.at.0[0];
        match self.link.checked_sub(1) {
            Some(joint) => self.transform(&posture.links[joint]),
            None => [self.ends[0].splat(zero), self.ends[1].splat(zero)],
        }
    }

    #[inline(always)]
    fn transform<L: Lanes>(&self, frame: &Frame<L>) -> Segment3<L> {
        let zero = frame.at.0[0];
        [frame.transform_point(self.ends[0].splat(zero)), frame.transform_point(self.ends[1].splat(zero))]
    }
}
