//! The exact ranges of a proximity ring.

use crate::episode::Quantity;
use crate::lanes::{Lanes, Vec2};
use crate::mobile::robot::{Body, Pose, Ring, Robot, SensorCoverage};
use crate::mobile::world::{Layout, Ray, Sector};

/// The number of lines that fit in registers.
const LINES_PER_BATCH: usize = 6;

pub struct Rangefinder<L> {
    /// The rays, or the sectors' edges, in the robot's frame. Opposite rays share a line.
    line_batches: Vec<[Vec2<f32>; LINES_PER_BATCH]>,
    line_count: usize,
    is_paired: bool,
    /// Only surfaces between `min_range` and `no_hit_range` are detected.
    min_range: f32,
    no_hit_range: f32,
    /// The sensor's position and direction on the robot, or `None` if they equal the robot's.
    mount: Option<(Vec2<L>, Vec2<L>)>,
    has_limits: bool,
    /// This vector and the next two are empty for a ring of rays.
    edge_ranges: Vec<L>,
    sector_directions: Vec<Vec2<f32>>,
    sectors: Vec<Sector<L>>,
    half_sector_cosine: f32,
}

impl<L: Lanes> Rangefinder<L> {
    #[inline(always)]
    pub fn new(zero: L, robot: &Robot, body: &Body<L>) -> Self {
        let (ring, sensor) = (Ring::new(robot), &robot.proximity);
        let compute_direction = |index: f32| Vec2::from_angle(ring.compute_angle(index));
        let (sector_count, first_offset, from) = match sensor.covers {
            SensorCoverage::Sectors => (sensor.sensors, -0.5, 0.0),
            SensorCoverage::Rays => {
                (0, 0.0, ring.rim_ranges.iter().copied().fold(robot.radius.low, f32::min))
            }
        };
        let ray_count = sensor.sensors + usize::from(sector_count > 0 && !ring.is_closed);
        let is_paired = ring.is_closed && ray_count.is_multiple_of(2);
        let line_count = if is_paired { ray_count / 2 } else { ray_count };
        let build_batch = |start: usize| {
            std::array::from_fn(|line| compute_direction((start + line) as f32 + first_offset))
        };
        let is_mounted = sensor.mount.at != [Quantity::default(); 2] || !sensor.mount.yaw.is_fixed();
        Self {
            line_batches: (0..line_count).step_by(LINES_PER_BATCH).map(build_batch).collect(),
            line_count,
            is_paired,
            min_range: from,
            no_hit_range: ring.no_hit_range,
            mount: if is_mounted { Some((body.mount, Vec2::from_angle(body.misalignment))) } else { None },
            has_limits: sensor.min_range.high > 0.0 || sensor.max_range.low <= ring.no_hit_range,
            edge_ranges: vec![zero; if sector_count > 0 { ray_count } else { 0 }],
            sector_directions: (0..sector_count).map(|sector| compute_direction(sector as f32)).collect(),
            sectors: vec![Sector { direction: Vec2 { x: zero, y: zero }, range: zero }; sector_count],
            half_sector_cosine: Vec2::from_angle(ring.spacing / 2.0).x,
        }
    }

    /// The viewpoint of `layout` must be the robot's centre. This call may move the viewpoint to the sensor.
    #[inline(always)]
    pub fn measure_ranges(
        &mut self,
        layout: &mut Layout<L>,
        body: &Body<L>,
        pose: &Pose<L>,
        ranges: &mut [L],
        live: L::Mask,
    ) {
        let mut heading = pose.heading;
        if let Some((position, direction)) = self.mount {
            layout.set_viewpoint(pose.position + position.rotate_by(heading));
            heading = heading.rotate_by(direction);
        }
        let hits = if self.sectors.is_empty() { &mut *ranges } else { &mut self.edge_ranges };
        let (forwards, backwards) = hits.split_at_mut(self.line_count);
        for (index, lines) in self.line_batches.iter().enumerate() {
            let mut rays = [Ray::from_direction(heading); LINES_PER_BATCH];
            for (ray, &line) in rays.iter_mut().zip(lines) {
                *ray = Ray::from_direction(heading.rotate_by(Vec2::splat(heading.x, line)));
            }
            let [ahead, behind] = layout.cast_rays(&rays, self.min_range, self.no_hit_range, live);
            for (offset, line) in (0..LINES_PER_BATCH).zip(index * LINES_PER_BATCH..self.line_count) {
                forwards[line] = ahead[offset];
                if self.is_paired {
                    backwards[line] = behind[offset];
                }
            }
        }
        if !self.sectors.is_empty() {
            self.fill_sectors(layout, heading, ranges, live);
        }
        if self.has_limits {
            body.limit_ranges(ranges, self.no_hit_range);
        }
    }

    #[inline(always)]
    fn fill_sectors(&mut self, layout: &Layout<L>, heading: Vec2<L>, ranges: &mut [L], live: L::Mask) {
        for (index, (sector, &facing)) in self.sectors.iter_mut().zip(&self.sector_directions).enumerate() {
            let range =
                self.edge_ranges[index].min(*self.edge_ranges.get(index + 1).unwrap_or(&self.edge_ranges[0]));
            *sector = Sector { direction: heading.rotate_by(Vec2::splat(heading.x, facing)), range };
        }
        layout.find_nearest_in_sectors(&mut self.sectors, self.half_sector_cosine, self.no_hit_range, live);
        for (range, sector) in ranges.iter_mut().zip(&self.sectors) {
            *range = sector.range;
        }
    }
}
