use super::Twist;
use super::trajectory::Trajectory;
use crate::episode::Readings;
use crate::lanes::{Lanes, Vec2, math};
use crate::mobile::world::{Layout, Light, Scene};

/// A shorter motion, in metres, is treated as a turn in place.
const MIN_HALF_CHORD: f32 = 1e-6;

#[derive(Clone, Copy)]
pub struct Pose<L> {
    pub position: Vec2<L>,
    pub yaw: L,
    /// The unit vector at `yaw`.
    pub heading: Vec2<L>,
}

impl<L: Lanes> Pose<L> {
    #[inline(always)]
    pub fn new(position: Vec2<L>, yaw: L) -> Self {
        Self { position, yaw, heading: Vec2::from_angle(yaw) }
    }

    /// The mean twist of a motion from `previous` to this pose that takes `seconds`.
    #[inline(always)]
    pub fn compute_twist_since(self, previous: Self, seconds: L) -> Twist<L> {
        let mean_heading = (self.heading + previous.heading).normalize_or_zero();
        Twist {
            speed: (self.position - previous.position).dot(mean_heading) / seconds,
            turn_rate: math::wrap_angle(self.yaw - previous.yaw) / seconds,
        }
    }

    /// Whether the motion from this pose to `end` passes within `tolerance` of `point`. The motion is taken
    /// to be the circular arc that joins the two positions and turns by the difference of the two yaws.
    #[inline(always)]
    pub fn passes_within(self, end: Self, point: Vec2<L>, tolerance: L) -> L::Mask {
        let (chord, from_start) = (end.position - self.position, point - self.position);
        let half_length = chord.length() * 0.5;
        let half_turn = Vec2::from_angle(math::wrap_angle(end.yaw - self.yaw) * 0.5);
        // The origin is the chord's midpoint, and the x axis lies along the chord.
        let Vec2 { x, y } =
            (from_start - chord * half_length.splat(0.5)).seen_from(chord.normalize_or_zero());
        let is_beside_arc = ((x.abs() - half_length) * half_turn.x + y * half_turn.y).lt_scalar(0.0);
        // This form of the distance to the arc's circle stays accurate as the curvature approaches 0.
        let curvature = half_turn.y / half_length.clamp_min(MIN_HALF_CHORD);
        let from_apex = Vec2 { x, y: y + half_length * half_turn.y / (half_turn.x + 1.0) };
        let from_center = Vec2 { x: x * curvature, y: from_apex.y * curvature - 1.0 };
        let arc_distance =
            (from_apex.dot(from_apex) * curvature - from_apex.y * 2.0).abs() / (from_center.length() + 1.0);
        let endpoint_distance = from_start.length().min((point - end.position).length());
        endpoint_distance.lt(tolerance)
            | (half_length.gt_scalar(MIN_HALF_CHORD) & is_beside_arc & arc_distance.lt(tolerance))
    }

    #[inline(always)]
    pub fn select(mask: L::Mask, then: Self, otherwise: Self) -> Self {
        Self {
            position: Vec2::select(mask, then.position, otherwise.position),
            yaw: L::select(mask, then.yaw, otherwise.yaw),
            heading: Vec2::select(mask, then.heading, otherwise.heading),
        }
    }
}

/// A simulator's measurements of a wheeled robot, before the sensor models convert them to inputs.
pub struct WheeledReadings<L: Lanes> {
    pub pose: Pose<L>,
    /// Whether the robot touched an obstacle anywhere along `trajectory`.
    pub collided: L::Mask,
    /// The path from the previous step's pose to `pose`.
    pub trajectory: Trajectory<L>,
    /// The squared distance from the robot's centre to the nearest obstacle, if that obstacle is within sensor range.
    pub gap_squared: L,
    /// Each proximity sensor's range from its mount. [`super::Ring::no_hit_range`] or more means no obstacle.
    pub ranges: Vec<L>,
    pub lights: Vec<LightObservation<L>>,
}

pub struct LightObservation<L: Lanes> {
    pub light: Light<L>,
    pub occluded: L::Mask,
}

impl<L: Lanes> WheeledReadings<L> {
    /// The readings at the start of each lane's scene, before any measurement. All scenes must have the same
    /// number of lights.
    #[inline(always)]
    pub fn from_scenes(zero: L, scenes: &[Scene], sensor_count: usize) -> Self {
        let mut lights = Vec::new();
        for index in 0..scenes[0].lights.len() {
            let position = Vec2::gather(zero, scenes, |scene| scene.lights[index].at);
            let height = zero.gather(scenes, |scene| scene.lights[index].height);
            let intensity = zero.gather(scenes, |scene| scene.lights[index].intensity);
            lights.push(LightObservation {
                light: Light { at: [position.x, position.y], height, intensity },
                occluded: zero.splat_mask(false),
            });
        }
        let position = Vec2::gather(zero, scenes, |scene| scene.start.at);
        let yaw = math::wrap_angle(zero.gather(scenes, |scene| scene.start.yaw));
        let (gap_squared, ranges) = (zero.splat(f32::MAX), vec![zero.splat(f32::MAX); sensor_count]);
        let (pose, trajectory) = (Pose::new(position, yaw), Trajectory::at_rest(position));
        Self { pose, collided: zero.splat_mask(false), trajectory, gap_squared, ranges, lights }
    }

    #[inline(always)]
    pub fn get_light_position(&self, light: usize) -> Vec2<L> {
        let [x, y] = self.lights[light].light.at;
        Vec2 { x, y }
    }

    /// The offset in the plane from the robot to a light.
    #[inline(always)]
    pub fn way_to(&self, light: usize) -> Vec2<L> {
        self.get_light_position(light) - self.pose.position
    }

    /// Finds which lights are occluded. The viewpoint of `layout` must be the robot's position.
    #[inline(always)]
    pub fn update_occlusion(&mut self, layout: &Layout<L>, live: L::Mask) {
        for observation in &mut self.lights {
            observation.occluded = layout.occludes(&observation.light, live);
        }
    }
}

impl<L: Lanes> Readings<L> for WheeledReadings<L> {
    fn pose(&self) -> impl IntoIterator<Item = L> {
        [self.pose.position.x, self.pose.position.y, self.pose.yaw]
    }
}
