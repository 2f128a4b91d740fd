//! Swept queries along one motion of one lane.

use smallvec::SmallVec;

use super::{ArgosMotion, MotionSegment};
use crate::lanes::Vec2;
use crate::mobile::world::{Collider, Scene, Segment2};

/// The maximum deviation of a curve's polyline from its motion, in metres.
const MAX_DEVIATION: f32 = 5e-5;
/// The overlap in metres that is not yet a contact, so that a robot can move along a surface that it touches.
const CONTACT_SLOP: f32 = 1e-5;

/// A motion as a polyline. Queries bisect it, and compute only the vertices of the parts that they come near.
pub struct MotionCurve {
    motion: MotionSegment<f32>,
    edge_count: u32,
    root_chord: Chord,
}

/// The straight line between two vertices of a polyline.
#[derive(Clone, Copy)]
struct Chord {
    indices: [u32; 2],
    end: Vec2<f32>,
    segment: Segment2,
    /// An upper bound on the distance of the vertices in between from `segment`.
    deviation: f32,
}

impl MotionCurve {
    pub fn new(motion: MotionSegment<f32>) -> Self {
        // A curve whose second derivative is at most a deviates from its chord by at most a / 8.
        let (deviation, edge_count) = match &motion {
            MotionSegment::Line(_) => (0.0, 1),
            MotionSegment::Arc(arc) => {
                let deviation = arc.bound_acceleration() / 8.0;
                (deviation, (deviation / MAX_DEVIATION).sqrt() as u32 + 1)
            }
            MotionSegment::Argos(argos) => {
                (argos.bound_acceleration() / 8.0, ArgosMotion::<f32>::SUBSTEP_COUNT)
            }
        };
        let [start, end] = [0, edge_count].map(|index| compute_vertex(&motion, index, edge_count));
        let whole = Chord { indices: [0, edge_count], end, segment: Segment2::new(start, end), deviation };
        Self { motion, edge_count, root_chord: whole }
    }

    /// Whether a disc of this `radius` certainly touches nothing, given the lesser squared distance from
    /// the curve's two ends to any obstacle.
    pub fn is_clear(&self, radius: f32, end_gap_squared: f32) -> bool {
        let (half_length, swept_radius) =
            (self.root_chord.segment.length / 2.0, radius + self.root_chord.deviation);
        end_gap_squared > swept_radius * swept_radius + half_length * half_length
    }

    /// The fraction of the motion after which a disc of this `radius` first touches an obstacle.
    pub fn find_contact(&self, scene: &Scene, radius: f32) -> Option<f32> {
        let Chord { segment, deviation, .. } = self.root_chord;
        // A robot that starts with a small overlap may move away from that obstacle.
        let add_radius = |collider: Collider| {
            (collider, collider.measure_distance(segment.start).clamp(radius / 2.0, radius) - CONTACT_SLOP)
        };
        let colliders: SmallVec<[_; 8]> =
            scene.find_colliders(segment, radius + deviation).map(add_radius).collect();
        let sweep = |segment: &Segment2, margin: f32| {
            let hits = colliders
                .iter()
                .filter_map(|(collider, radius)| collider.sweep_disc(segment, radius + margin));
            hits.reduce(f32::min)
        };
        self.find_first_hit(
            &self.root_chord,
            [0.0, 1.0],
            &|chord| sweep(&chord.segment, chord.deviation).is_some(),
            &|edge, _| sweep(edge, 0.0),
        )
    }

    /// The first fraction of the motion in `interval` that is within `tolerance` of `target`, with a line of
    /// sight to it.
    pub fn find_arrival(
        &self,
        scene: &Scene,
        target: Vec2<f32>,
        tolerance: f32,
        interval: [f32; 2],
    ) -> Option<f32> {
        if (self.root_chord.segment.start - target).length() < tolerance && self.is_occluded(scene, target) {
            return None;
        }
        self.find_first_hit(
            &self.root_chord,
            interval,
            &|chord| chord.segment.intersect_disc(target, tolerance + chord.deviation).is_some(),
            &|edge, [min_distance, max_distance]| {
                let [first, last] = edge.intersect_disc(target, tolerance)?;
                let (first, last) = (first.max(min_distance), last.min(max_distance));
                (first <= last).then(|| scene.find_first_visible(edge, [first, last], target))?
            },
        )
    }

    /// Whether one obstacle occludes `target` from the curve's whole bounding box. This avoids a query for every
    /// edge while a robot stays behind a wall.
    fn is_occluded(&self, scene: &Scene, target: Vec2<f32>) -> bool {
        let Chord { segment: Segment2 { start, .. }, end, deviation, .. } = self.root_chord;
        let xs = [start.x.min(end.x) - deviation, start.x.max(end.x) + deviation];
        let ys = [start.y.min(end.y) - deviation, start.y.max(end.y) + deviation];
        scene.find_occluder(start, target).is_some_and(|occluder| {
            xs.iter().all(|&x| ys.iter().all(|&y| occluder.occludes(Vec2 { x, y }, target)))
        })
    }

    /// The first fraction of the motion in `interval` at which `find_hit` succeeds. `find_hit` takes an edge and
    /// the distances along it that lie in `interval`, and returns a distance. `may_hit` prunes longer chords.
    fn find_first_hit(
        &self,
        chord: &Chord,
        interval: [f32; 2],
        may_hit: &impl Fn(&Chord) -> bool,
        find_hit: &impl Fn(&Segment2, [f32; 2]) -> Option<f32>,
    ) -> Option<f32> {
        let ([first, last], edge_count) = (chord.indices, self.edge_count as f32);
        let [low, high] = interval.map(|fraction| fraction * edge_count - first as f32);
        if high < 0.0 || low > (last - first) as f32 {
            return None;
        }
        if last - first == 1 {
            let length = chord.segment.length;
            let distance = find_hit(&chord.segment, [low * length, high * length])?;
            let fraction = (first as f32 + distance / length.max(f32::MIN_POSITIVE)) / edge_count;
            return Some(fraction.clamp(interval[0], interval[1]));
        }
        if !may_hit(chord) {
            return None;
        }
        let middle = first.midpoint(last);
        let vertex = compute_vertex(&self.motion, middle, self.edge_count);
        let search_half = |indices: [u32; 2], start, end| {
            let length_fraction = (indices[1] - indices[0]) as f32 / edge_count;
            let deviation = self.root_chord.deviation * length_fraction * length_fraction;
            let half = Chord { indices, end, segment: Segment2::new(start, end), deviation };
            self.find_first_hit(&half, interval, may_hit, find_hit)
        };
        search_half([first, middle], chord.segment.start, vertex)
            .or_else(|| search_half([middle, last], vertex, chord.end))
    }
}

fn compute_vertex(motion: &MotionSegment<f32>, index: u32, edge_count: u32) -> Vec2<f32> {
    match motion {
        MotionSegment::Line(endpoints) => endpoints[index as usize],
        MotionSegment::Arc(arc) if index == 0 => arc.start,
        MotionSegment::Arc(arc) => arc.interpolate_pose(index as f32 / edge_count as f32).0,
        MotionSegment::Argos(argos) => argos.compute_position(index),
    }
}
