//! The path of a wheeled robot during one control step, and continuous collision detection along it.
//!
//! A simulator records a few parameters of each [`MotionSegment`] in all lanes. The exact queries are scalar and run
//! only for lanes that are near an obstacle or a target, so no lane's result depends on another lane.

mod arc;
mod argos;
mod curve;

pub use self::arc::ArcMotion;
pub use self::argos::ArgosMotion;
pub use self::curve::MotionCurve;
use crate::lanes::{Lanes, Vec2};
use crate::mobile::world::Scene;

/// The longest path of a motion, relative to its duration times the highest speed. It exceeds 1 because an
/// [`ArcMotion`] only approximates a change of curvature.
pub const MAX_LENGTH_RATIO: f32 = 1.1;

/// A part of a control step.
#[derive(Clone, Copy)]
pub enum MotionSegment<L> {
    /// A straight line from the first point to the second.
    Line([Vec2<L>; 2]),
    Arc(ArcMotion<L>),
    Argos(ArgosMotion<L>),
}

impl<L: Lanes> MotionSegment<L> {
    #[inline(always)]
    pub fn extract_lane(&self, lane: usize) -> MotionSegment<f32> {
        match self {
            Self::Line([start, end]) => MotionSegment::Line([start.get_lane(lane), end.get_lane(lane)]),
            Self::Arc(arc) => MotionSegment::Arc(arc.extract_lane(lane)),
            Self::Argos(argos) => MotionSegment::Argos(argos.extract_lane(lane)),
        }
    }
}

/// The motions of the latest control step. Time is measured in motions: 1.5 is halfway through the second motion.
pub struct Trajectory<L> {
    motions: Vec<MotionSegment<L>>,
    /// The time of the first contact with an obstacle, or `f32::MAX`. The trajectory ends there.
    pub contact_time: L,
    start: Vec2<L>,
    /// No point of the trajectory is farther than this from `start`.
    max_length: L,
}

impl<L: Lanes> Trajectory<L> {
    #[inline(always)]
    pub fn at_rest(position: Vec2<L>) -> Self {
        Self {
            motions: vec![MotionSegment::Line([position; 2])],
            contact_time: position.x.splat(f32::MAX),
            start: position,
            max_length: position.x.splat(0.0),
        }
    }

    /// Clears the trajectory for a step that begins at `start` and is at most `max_length` metres long.
    #[inline(always)]
    pub fn begin_step(&mut self, start: Vec2<L>, max_length: L) {
        self.motions.clear();
        (self.contact_time, self.start, self.max_length) = (start.x.splat(f32::MAX), start, max_length);
    }

    /// Appends `motion`, and returns it.
    #[inline(always)]
    pub fn push_motion(&mut self, motion: MotionSegment<L>) -> &MotionSegment<L> {
        self.motions.push(motion);
        &self.motions[self.motions.len() - 1]
    }

    /// Finds the `lanes` in which the robot comes within `tolerance` of `target` with a line of sight to it, no
    /// earlier than `time` and before any contact. It advances `time` to the arrival in those lanes.
    #[inline(always)]
    pub fn find_arrivals(
        &self,
        scenes: &[Scene],
        target: Vec2<L>,
        tolerance: L,
        time: &mut L,
        lanes: L::Mask,
    ) -> L::Mask {
        let (offset, max_distance) = (target - self.start, tolerance + self.max_length);
        let candidates = lanes & offset.dot(offset).lt(max_distance * max_distance);
        if !L::any(candidates) {
            return candidates;
        }
        let mut arrival_time = time.splat(-1.0);
        for (lane, scene) in scenes.iter().enumerate() {
            if L::test_lane(candidates, lane)
                && let Some(arrival) = self.find_arrival(
                    lane,
                    scene,
                    target.get_lane(lane),
                    tolerance.get_lane(lane),
                    time.get_lane(lane),
                )
            {
                arrival_time.set_lane(lane, arrival);
            }
        }
        let arrivals = !arrival_time.lt_scalar(0.0);
        *time = L::select(arrivals, arrival_time, *time);
        arrivals
    }

    #[cold]
    #[inline(never)]
    fn find_arrival(
        &self,
        lane: usize,
        scene: &Scene,
        target: Vec2<f32>,
        tolerance: f32,
        start_time: f32,
    ) -> Option<f32> {
        let end_time = self.contact_time.get_lane(lane);
        self.motions.iter().enumerate().find_map(|(index, motion)| {
            let offset = index as f32;
            let interval = [(start_time - offset).max(0.0), (end_time - offset).min(1.0)];
            let curve = (interval[0] <= interval[1]).then(|| MotionCurve::new(motion.extract_lane(lane)))?;
            Some(offset + curve.find_arrival(scene, target, tolerance, interval)?)
        })
    }
}
