use super::Robot;
use crate::common::seed::Seed;
use crate::episode::Quantity;
use crate::lanes::{Lanes, Vec2};

/// The approximate traction limit of rubber on a floor, in m/s².
const MAX_TRACTION_ACCELERATION: f32 = 9.0;

/// A robot with a sampled value for every range. `N` is `f32` for a single robot, or holds a robot in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Body<N = f32> {
    pub radius: N,
    pub axle: N,
    pub max_speed: N,
    pub max_turn_rate: N,
    pub max_acceleration: N,
    pub latency: N,
    /// The time from one control step to the next.
    pub period: N,
    pub min_range: N,
    pub max_range: N,
    pub mount: Vec2<N>,
    /// The angle between the sensor's actual and nominal directions.
    pub misalignment: N,
}

impl Robot {
    pub fn sample_body(&self, episode: Seed) -> Body {
        let mut generator = episode.named("robot").generator();
        self.build_body(|quantity| quantity.sample(&mut generator))
    }

    /// The body with the midpoint of each range.
    pub fn build_nominal_body(&self) -> Body {
        self.build_body(Quantity::midpoint)
    }

    fn build_body(&self, mut select_value: impl FnMut(Quantity) -> f32) -> Body {
        let sensor = &self.proximity;
        Body {
            radius: select_value(self.radius),
            axle: select_value(self.axle),
            max_speed: select_value(self.max_speed),
            max_turn_rate: self.max_turn_rate.map_or(f32::MAX, &mut select_value),
            max_acceleration: self.max_acceleration.map_or(MAX_TRACTION_ACCELERATION, &mut select_value),
            latency: select_value(self.latency),
            period: 1.0 / select_value(sensor.rate),
            min_range: select_value(sensor.min_range),
            max_range: select_value(sensor.max_range),
            mount: sensor.mount.at.map(&mut select_value).into(),
            misalignment: select_value(sensor.mount.yaw) - sensor.mount.yaw.midpoint(),
        }
    }
}

impl<L: Lanes> Body<L> {
    #[inline(always)]
    pub fn gather(zero: L, bodies: &[Body]) -> Self {
        Self {
            radius: zero.gather(bodies, |body| body.radius),
            axle: zero.gather(bodies, |body| body.axle),
            max_speed: zero.gather(bodies, |body| body.max_speed),
            max_turn_rate: zero.gather(bodies, |body| body.max_turn_rate),
            max_acceleration: zero.gather(bodies, |body| body.max_acceleration),
            latency: zero.gather(bodies, |body| body.latency),
            period: zero.gather(bodies, |body| body.period),
            min_range: zero.gather(bodies, |body| body.min_range),
            max_range: zero.gather(bodies, |body| body.max_range),
            mount: Vec2::gather(zero, bodies, |body| body.mount.into()),
            misalignment: zero.gather(bodies, |body| body.misalignment),
        }
    }

    /// Applies the sensor's limits to exact `ranges`. A range at or beyond the maximum becomes `no_hit_range`.
    #[inline(always)]
    pub fn limit_ranges(&self, ranges: &mut [L], no_hit_range: f32) {
        for range in ranges {
            *range =
                L::select(range.lt(self.max_range), range.max(self.min_range), range.splat(no_hit_range));
        }
    }
}
