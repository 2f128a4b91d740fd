//! Whether an arm can reach a point of its cell, and the pose in which it starts.

use rand::RngExt;

use super::collision::{CellObjects, CollisionModel, CollisionTarget};
use super::dynamics::MotionEquations;
use super::{Chain, Jacobian, Joints, MAX_JOINTS, Posture, ik};
use crate::arm::cell::CellLayout;
use crate::common::seed::Seed;
use crate::lanes::{Frame, Vec3};

/// The cup pointing down, at each quarter turn. The cup and the cube are square, so all four are equivalent.
const ORIENTATIONS: [[Vec3; 3]; 4] = [
    [Vec3([-1.0, 0.0, 0.0]), Vec3([0.0, 1.0, 0.0]), DOWN],
    [Vec3([1.0, 0.0, 0.0]), Vec3([0.0, -1.0, 0.0]), DOWN],
    [Vec3([0.0, 1.0, 0.0]), Vec3([1.0, 0.0, 0.0]), DOWN],
    [Vec3([0.0, -1.0, 0.0]), Vec3([-1.0, 0.0, 0.0]), DOWN],
];
const DOWN: Vec3 = Vec3([0.0, 0.0, -1.0]);
/// The last joint rotates by up to about this many radians to keep the cup's orientation across the cell.
const WRIST_MARGIN: f32 = 0.7;
const SCREENING_ATTEMPTS: u64 = 8;
const SEARCH_ATTEMPTS: u64 = 32;
const SEARCH_STEPS: u32 = 150;
/// The number of IK steps along a straight line, and at its end.
const LINE_STEPS: u32 = 40;
const SETTLING_STEPS: u32 = 10;
/// The largest pose error, in metres plus radians, at the start and at any other point.
const START_TOLERANCE: f32 = 1e-4;
const REACH_TOLERANCE: f32 = 3e-3;

/// The pose in which an episode starts.
#[derive(Clone, Copy)]
pub struct HomePose {
    pub angles: Joints,
    pub cup: Frame,
}

pub struct ReachSolver<'a> {
    chain: &'a Chain,
    cell: &'a CellLayout,
    collision_model: &'a CollisionModel,
    /// The middle of each joint's range.
    range_midpoints: Joints,
}

impl<'a> ReachSolver<'a> {
    pub fn new(chain: &'a Chain, cell: &'a CellLayout, collision_model: &'a CollisionModel) -> Self {
        let get_middle = |index| {
            chain.joints.get(index).map_or(0.0, |joint: &super::Joint| f32::midpoint(joint.low, joint.high))
        };
        Self { chain, cell, collision_model, range_midpoints: std::array::from_fn(get_middle) }
    }

    /// A quick search for any pose with the cup at the cell's start.
    pub fn is_start_reachable(&self) -> bool {
        (0..SCREENING_ATTEMPTS).any(|attempt| {
            let goal = Frame { axes: ORIENTATIONS[attempt as usize % 4], at: Vec3(self.cell.start) };
            self.search_pose(attempt, &goal, true, REACH_TOLERANCE).is_some()
        })
    }

    /// Finds the pose with the cup at the cell's start that has the highest elbow and the least bent joints. The pose
    /// touches an obstacle only if every such pose does.
    pub fn find_home(&self) -> Option<HomePose> {
        let last_index = self.chain.joints.len() - 1;
        // With fewer than six joints, the URDF's rounded angles leave an error that no joint can correct.
        let tolerance = if last_index < 5 { REACH_TOLERANCE } else { START_TOLERANCE };
        let mut best: Option<((bool, f32), HomePose)> = None;
        for (index, axes) in ORIENTATIONS.into_iter().enumerate() {
            let cup = Frame { axes, at: Vec3(self.cell.start) };
            for (angles, posture) in
                (0..SEARCH_ATTEMPTS).filter_map(|attempt| self.search_pose(attempt, &cup, true, tolerance))
            {
                let bend: f32 = angles
                    .iter()
                    .zip(self.range_midpoints)
                    .map(|(angle, middle)| (angle - middle) * (angle - middle))
                    .sum();
                let height: f32 = posture.links[..=last_index].iter().map(|link| link.at.0[2]).sum();
                let cost = (self.find_touched_obstacle(&posture).is_some(), 0.02 * bend - height);
                if best.is_none_or(|(best_cost, _)| cost < best_cost) {
                    // Rounded, because an angle of nearly 0 would produce denormal numbers, which are slow.
                    best = Some((
                        cost,
                        HomePose { angles: angles.map(|angle| (angle * 1e6).round() / 1e6 + 0.0), cup },
                    ));
                }
            }
            let wrist = &self.chain.joints[last_index];
            let has_margin = |angle: f32| (angle - wrist.low).min(wrist.high - angle) > WRIST_MARGIN;
            if index == 0 && best.is_some_and(|(_, home)| has_margin(home.angles[last_index])) {
                break;
            }
        }
        best.map(|(_, home)| home)
    }

    /// Moves the cup from `home` to `point` in a straight line, pointing down, as the IK modes do.
    pub fn follow_line(&self, home: &HomePose, point: Vec3) -> Option<Posture> {
        let (mut goal, mut angles, mut posture) =
            (home.cup, home.angles, Posture::new(self.chain, &home.angles));
        for step in 1..=LINE_STEPS + SETTLING_STEPS {
            goal.at =
                home.cup.at + (point - home.cup.at).scale_by((step as f32 / LINE_STEPS as f32).min(1.0));
            let null_space_gain = if step < LINE_STEPS { 0.02 } else { 0.0 };
            ik::step_towards(self.chain, &mut posture, &mut angles, &goal, &home.angles, null_space_gain);
        }
        Some(posture).filter(|posture| self.is_solution(posture, &goal, true, REACH_TOLERANCE))
    }

    /// Finds any pose with the cup at `point`. If `points_down`, the cup is oriented as at `home`.
    pub fn find_pose(&self, home: &HomePose, point: Vec3, points_down: bool) -> Option<Posture> {
        let goal = Frame { at: point, ..home.cup };
        let solution = (0..SEARCH_ATTEMPTS)
            .find_map(|attempt| self.search_pose(attempt, &goal, points_down, REACH_TOLERANCE));
        solution.map(|(_, posture)| posture)
    }

    /// The index of an obstacle that the arm touches.
    pub fn find_touched_obstacle(&self, posture: &Posture) -> Option<usize> {
        let objects = CellObjects::with_held_cube(posture, self.cell.cube);
        let mut contacts = self.collision_model.find_contacts(self.chain, posture, &objects);
        contacts
            .find_map(|target| if let CollisionTarget::Obstacle(index) = target { Some(index) } else { None })
    }

    /// Solves the IK from random initial angles, for which `attempt` is the seed.
    fn search_pose(
        &self,
        attempt: u64,
        goal: &Frame,
        points_down: bool,
        tolerance: f32,
    ) -> Option<(Joints, Posture)> {
        let (chain, mut angles, mut generator) =
            (self.chain, self.range_midpoints, Seed(attempt).generator());
        for (angle, joint) in angles.iter_mut().zip(&chain.joints) {
            *angle = joint.clamp_angle(*angle + generator.random_range(-1.5..1.5));
        }
        let mut posture = Posture::new(chain, &angles);
        for steps_left in (0..SEARCH_STEPS).rev() {
            if points_down {
                let null_space_gain = if steps_left > SETTLING_STEPS { 0.3 } else { 0.0 };
                ik::step_towards(
                    chain,
                    &mut posture,
                    &mut angles,
                    goal,
                    &self.range_midpoints,
                    null_space_gain,
                );
            } else {
                posture.update(chain, &angles);
                let mut jacobian = Jacobian::new(chain, &posture);
                jacobian.columns.iter_mut().for_each(|column| column[3..].fill(0.0));
                jacobian.take_step(chain, &posture.cup, goal, [0.0; MAX_JOINTS], &mut angles);
            }
        }
        self.is_solution(&posture, goal, points_down, tolerance).then_some((angles, posture))
    }

    /// Ignores obstacles, because avoiding them is the controller's task.
    fn is_solution(&self, posture: &Posture, goal: &Frame, points_down: bool, tolerance: f32) -> bool {
        let rotation_error: f32 =
            (0..3).map(|axis| (posture.cup.axes[axis] - goal.axes[axis]).length()).sum();
        let error = (posture.cup.at - goal.at).length() + if points_down { rotation_error } else { 0.0 };
        let objects = CellObjects::with_held_cube(posture, self.cell.cube);
        error < tolerance
            && self
                .collision_model
                .find_contacts(self.chain, posture, &objects)
                .all(|target| matches!(target, CollisionTarget::Obstacle(_)))
    }
}

/// The equations of motion of the arm at rest, with the cube on its cup.
pub fn compute_static_load(
    chain: &Chain,
    posture: &Posture,
    cell: &CellLayout,
    cup: Vec3,
) -> MotionEquations<f32> {
    MotionEquations::new(chain, posture, &[0.0; MAX_JOINTS], (cell.cube_mass, cup))
}

/// Describes the first joint whose `effort` cannot move the arm out of this pose.
pub fn find_overload(chain: &Chain, posture: &Posture, cell: &CellLayout) -> Option<String> {
    let loads = compute_static_load(chain, posture, cell, posture.cup.at).bias.map(f32::abs);
    let (joint, load) =
        chain.joints.iter().zip(loads).find(|(joint, load)| load + joint.friction >= joint.max_torque)?;
    let friction = if joint.friction > 0.0 {
        format!(", and its `friction` {} N m", joint.friction)
    } else {
        String::new()
    };
    Some(format!(
        "the `effort` of joint `{}` cannot support the arm: it is {} N m, but gravity requires {load:.1} N m{friction}",
        joint.name, joint.max_torque
    ))
}
