//! Converts ranges and poses to a controller's inputs, each in the range 0 to 1.

use std::f32::consts::{FRAC_2_PI, TAU};

use super::{LightObservation, Ring, Robot, SensorResponse, WheeledReadings};
use crate::common::seed::Seed;
use crate::lanes::{Lanes, RandomLanes, Vec2, math};

/// A light is visible up to a distance of this factor times its intensity.
const LIGHT_RANGE: f32 = 5.0;
/// An exponential input falls to e^-0.5 at its reach.
const DECAY_AT_REACH: f32 = 0.5;

/// The proximity ring and a ring for each light, with their noise.
pub struct Rings<L: Lanes> {
    rim_ranges: Vec<f32>,
    reach: f32,
    response: SensorResponse,
    /// The directions of the first half of a light's ring. Each other sensor is opposite one of them.
    light_angles: Vec<f32>,
    noise: f32,
    random: RandomLanes<L>,
}

impl<L: Lanes> Rings<L> {
    #[inline(always)]
    pub fn new(zero: L, robot: &Robot, noise: f32, seeds: &[Seed]) -> Self {
        let spacing = TAU / robot.light_sensors as f32;
        Self {
            rim_ranges: Ring::new(robot).rim_ranges,
            reach: robot.proximity.reach,
            response: robot.proximity.response,
            light_angles: (0..robot.light_sensors / 2)
                .map(|sensor| (sensor as f32 + 0.5) * spacing)
                .collect(),
            noise,
            random: RandomLanes::new(zero, seeds, "noise"),
        }
    }

    /// Fills the proximity ring and those of the first `LIGHTS` lights, and returns the other inputs.
    #[inline(always)]
    pub fn read<'a, const LIGHTS: usize>(
        &mut self,
        readings: &WheeledReadings<L>,
        inputs: &'a mut [L],
    ) -> &'a mut [L] {
        let mut rest = self.read_proximity(&readings.ranges, inputs);
        for light in 0..LIGHTS {
            let offset = readings.way_to(light).seen_from(readings.pose.heading);
            rest = self.read_light(offset, &readings.lights[light], rest);
        }
        rest
    }

    /// Fills the start of `inputs` with the proximity ring and returns the remaining inputs, as the other rings do.
    #[inline(always)]
    pub fn read_proximity<'a>(&mut self, ranges: &[L], inputs: &'a mut [L]) -> &'a mut [L] {
        let (ring, rest) = inputs.split_at_mut(self.rim_ranges.len());
        let (inverse_reach, decay_rate) = (1.0 / self.reach, DECAY_AT_REACH / self.reach);
        for ((reading, &range), &rim) in ring.iter_mut().zip(ranges).zip(&self.rim_ranges) {
            let gap = (range - rim).clamp_min(0.0);
            *reading = match self.response {
                SensorResponse::Linear => gap * -inverse_reach + 1.0,
                SensorResponse::Exponential => math::exp_near_zero(gap * -decay_rate),
            }
            .zero_unless(gap.lt_scalar(self.reach));
        }
        self.add_noise(ring);
        rest
    }

    /// Fills a ring that attenuates with the light's distance. `offset` is the light's position in the robot's frame.
    #[inline(always)]
    pub fn read_light<'a>(
        &mut self,
        offset: Vec2<L>,
        observation: &LightObservation<L>,
        inputs: &'a mut [L],
    ) -> &'a mut [L] {
        let attenuation = (offset.dot(offset) + observation.light.height * observation.light.height).sqrt()
            / observation.light.intensity;
        self.read_direction(
            offset,
            math::exp(-attenuation).zero_unless(!observation.occluded & !attenuation.gt_scalar(LIGHT_RANGE)),
            inputs,
        )
    }

    /// Fills the ring of a goal, which is a light without attenuation or occlusion.
    #[inline(always)]
    pub fn read_goal<'a>(&mut self, offset: Vec2<L>, inputs: &'a mut [L]) -> &'a mut [L] {
        self.read_direction(offset, offset.x.splat(1.0), inputs)
    }

    /// Each sensor's reading decreases linearly to 0 at a right angle to `offset`.
    #[inline(always)]
    fn read_direction<'a>(&mut self, offset: Vec2<L>, strength: L, inputs: &'a mut [L]) -> &'a mut [L] {
        let (ring, rest) = inputs.split_at_mut(2 * self.light_angles.len());
        let (first_half, second_half) = ring.split_at_mut(self.light_angles.len());
        let bearing = math::atan2(offset.y, offset.x);
        for ((sensor, opposite), &angle) in first_half.iter_mut().zip(second_half).zip(&self.light_angles) {
            let angle_difference = (bearing - angle).abs();
            let angle_difference = angle_difference.min(angle_difference.splat(TAU) - angle_difference);
            // The opposite sensor's alignment is the negative of this sensor's alignment.
            let alignment = (angle_difference * -FRAC_2_PI + 1.0) * strength;
            (*sensor, *opposite) = (alignment.clamp_min(0.0), (-alignment).clamp_min(0.0));
        }
        self.add_noise(ring);
        rest
    }

    /// Adds U(-noise, noise) to each reading, and clamps it.
    #[inline(always)]
    fn add_noise(&mut self, ring: &mut [L]) {
        if self.noise == 0.0 {
            return;
        }
        let mut random = self.random;
        let (pairs, remainder) = ring.as_chunks_mut();
        for [first, second] in pairs {
            let noise = random.sample_pair(self.noise);
            (*first, *second) = (clamp_reading(*first + noise[0]), clamp_reading(*second + noise[1]));
        }
        for last in remainder {
            *last = clamp_reading(*last + random.sample_pair(self.noise)[0]);
        }
        self.random = random;
    }
}

#[inline(always)]
fn clamp_reading<L: Lanes>(reading: L) -> L {
    reading.clamp_min(0.0).clamp_max(1.0)
}
