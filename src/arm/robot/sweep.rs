//! Continuous collision detection along the joints' path in one control step, by conservative advancement:
//! a pair cannot touch before its shapes have moved as far as their clearance.

use super::collision::{CellObjects, CollisionTarget, MAX_BODIES};
use super::{ArmReadings, ArmWorkcell, Joints, MAX_JOINTS, Posture};
use crate::lanes::{Lanes, Vec3, outlined};

/// The smallest advance, in metres. An overlap of less than half of this may go undetected.
const MIN_ADVANCE: f32 = 5e-4;
/// A clearance is computed again once it is less than this many times the step's displacement.
const REFRESH_FACTOR: f32 = 2.0;

/// The joint angles at the start of a control step and after each of its physics steps.
pub type JointPath<L> = [Joints<L>];

pub struct CollisionSweep<L: Lanes> {
    /// For each pair, a lower bound on its clearance at the end of the previous step.
    clearances: Vec<L>,
    loose_cube: Vec3<L>,
    was_held: L::Mask,
    unresolved_pairs: Vec<UnresolvedPair<L>>,
}

/// A pair whose clearances at both ends of the step do not rule out a contact in between.
struct UnresolvedPair<L: Lanes> {
    index: usize,
    lanes: L::Mask,
    start_clearance: L,
    displacement: L,
}

impl<L: Lanes> CollisionSweep<L> {
    #[inline(always)]
    pub fn new(workcell: &ArmWorkcell, readings: &ArmReadings<L>) -> Self {
        Self {
            clearances: vec![readings.angles[0].splat(0.0); workcell.collision_model.pairs.len()],
            loose_cube: readings.get_loose_cube(),
            was_held: readings.is_held,
            unresolved_pairs: Vec::new(),
        }
    }

    /// Returns the `live` lanes in which the arm touches something along `path`. `posture` and `readings` describe
    /// the end of `path`. Each call must continue the path of the previous call.
    #[inline(always)]
    pub fn detect_collision(
        &mut self,
        workcell: &ArmWorkcell,
        path: &JointPath<L>,
        posture: &Posture<L>,
        readings: &ArmReadings<L>,
        live: L::Mask,
    ) -> L::Mask {
        let zero = readings.angles[0].splat(0.0);
        outlined!(zero, {
            let (chain, model, objects) =
                (&workcell.chain, &workcell.collision_model, readings.get_objects());
            let travel = bound_joint_travel(path);
            // For each body and each earlier body: an upper bound on their relative displacement.
            let mut displacements = [[zero; MAX_JOINTS]; MAX_BODIES];
            for (body, row) in displacements.iter_mut().enumerate() {
                let mut sum = zero;
                for joint in (0..body.min(chain.joints.len())).rev() {
                    sum = sum + travel[joint] * model.lever_arms[body][joint];
                    row[joint] = sum;
                }
            }
            let cube_shift = (objects.loose_cube - self.loose_cube).length().zero_unless(!readings.is_held);
            let has_gripped = readings.is_held & !self.was_held;
            if L::any(has_gripped) {
                // The clearances of the held cube are unknown.
                for stored in &mut self.clearances {
                    *stored = stored.zero_unless(!has_gripped);
                }
            }
            (self.loose_cube, self.was_held) = (objects.loose_cube, readings.is_held);

            let (mut touches, mut advance) = (zero.splat_mask(false), zero.splat(1.0));
            self.unresolved_pairs.clear();
            for (index, (pair, stored)) in model.pairs.iter().zip(&mut self.clearances).enumerate() {
                let mut displacement = displacements[pair.bodies[0]][pair.bodies[1]];
                if pair.target == CollisionTarget::LooseCube {
                    displacement = displacement + cube_shift;
                }
                let start_clearance = *stored;
                let is_stale = live & start_clearance.le(displacement * REFRESH_FACTOR);
                *stored = start_clearance - displacement;
                if !L::any(is_stale) {
                    continue;
                }
                let clearance = model.compute_clearance(chain, pair, posture, &objects, displacement);
                *stored = L::select(is_stale, clearance, *stored);
                touches = touches | (is_stale & clearance.lt_scalar(0.0));
                let lanes = is_stale & (start_clearance + clearance).lt(displacement);
                if L::any(lanes) {
                    advance =
                        L::select(lanes, advance.min(compute_advance(clearance, displacement)), advance);
                    self.unresolved_pairs.push(UnresolvedPair {
                        index,
                        lanes,
                        start_clearance,
                        displacement,
                    });
                }
            }
            if self.unresolved_pairs.is_empty() {
                touches
            } else {
                self.search_path(workcell, path, posture, objects, advance, touches)
            }
        })
    }

    /// Steps back from the end of the path, first by the fraction `advance`, until every pair is resolved.
    #[inline(always)]
    fn search_path(
        &mut self,
        workcell: &ArmWorkcell,
        path: &JointPath<L>,
        end_posture: &Posture<L>,
        mut objects: CellObjects<L>,
        mut advance: L,
        mut touches: L::Mask,
    ) -> L::Mask {
        let (chain, model, one) = (&workcell.chain, &workcell.collision_model, advance.splat(1.0));
        let (grip, mut posture, mut time) =
            (end_posture.cup.inverse_compose(&objects.cube), *end_posture, one);
        loop {
            time = (time - advance).clamp_min(0.0);
            let is_searching = time.gt_scalar(0.0) & !touches;
            if !L::any(is_searching) {
                return touches;
            }
            posture.update(chain, &interpolate_path(path, time));
            (objects.cube, advance) = (posture.cup.compose(&grip), one);
            for pair in &mut self.unresolved_pairs {
                let (lanes, remaining) = (pair.lanes & is_searching, pair.displacement * time);
                if !L::any(lanes) {
                    continue;
                }
                let clearance =
                    model.compute_clearance(chain, &model.pairs[pair.index], &posture, &objects, remaining);
                touches = touches | (lanes & clearance.lt_scalar(0.0));
                pair.lanes = lanes & (pair.start_clearance + clearance).lt(remaining);
                advance = L::select(
                    pair.lanes,
                    advance.min(compute_advance(clearance, pair.displacement)),
                    advance,
                );
            }
        }
    }
}

/// The fraction of the step in which a pair cannot close its clearance. The minimum bounds the search's length.
#[inline(always)]
fn compute_advance<L: Lanes>(clearance: L, displacement: L) -> L {
    (clearance.clamp_min(MIN_ADVANCE) / displacement.clamp_min(1e-9)).clamp_min(1e-4)
}

/// How far each joint would rotate in the whole step at its highest speed on the path.
#[inline(always)]
pub fn bound_joint_travel<L: Lanes>(path: &JointPath<L>) -> Joints<L> {
    let mut travel = [path[0][0].splat(0.0); MAX_JOINTS];
    for ends in path.windows(2) {
        for (joint, travel) in travel.iter_mut().enumerate() {
            *travel = travel.max((ends[1][joint] - ends[0][joint]).abs());
        }
    }
    for travel in &mut travel {
        *travel = *travel * (path.len() - 1) as f32;
    }
    travel
}

/// The angles at `time`, which runs from 0 to 1 over the path.
#[inline(always)]
pub fn interpolate_path<L: Lanes>(path: &JointPath<L>, time: L) -> Joints<L> {
    let mut angles = path[0];
    for (index, ends) in path.windows(2).enumerate() {
        let fraction = (time * (path.len() - 1) as f32 - index as f32).clamp_min(0.0).clamp_max(1.0);
        for (joint, angle) in angles.iter_mut().enumerate() {
            *angle = *angle + (ends[1][joint] - ends[0][joint]) * fraction;
        }
    }
    angles
}
