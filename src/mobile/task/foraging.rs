//! Carry as many loads as possible from the source (the first light) to the nest (the second light).

use super::ending::{Ending, Terms};
use super::{Briefing, Rules, WheeledTask};
use crate::episode::{Referee, Verdict};
use crate::lanes::{Lanes, Vec2};
use crate::mobile::robot::WheeledReadings;
use crate::mobile::robot::sensors::Rings;
use crate::mobile::world::Scene;

const TRANSFER_DISTANCE: f32 = 0.3;
/// Two transfers this close in the trajectory's time are simultaneous, and are the last of their step.
const MIN_TRANSFER_INTERVAL: f32 = 1e-3;
const SUCCESS_DELIVERIES: f32 = 2.0;
const GUIDANCE_TERMS: Terms = Terms { success: 0.5, collision: 0.5 };

pub struct Foraging;

impl WheeledTask for Foraging {
    fn rules(&self) -> Rules {
        Rules {
            name: "foraging",
            description: "Carry as much as possible from one light to the other.",
            rings: &["source", "nest"],
            singles: &["carrying"],
            lights: 2,
            default_world: "two-lights-and-boxes",
            ..Rules::USUAL
        }
    }

    #[inline(always)]
    fn referee<L: Lanes>(&self, briefing: &Briefing<L>) -> impl Referee<L, Readings = WheeledReadings<L>> {
        let zero = briefing.zero;
        ForagingScorer {
            scenes: briefing.scenes,
            rings: briefing.rings(),
            ending: Ending::new(zero),
            carrying: zero.splat_mask(false),
            deliveries: zero,
            min_remaining_trips: zero.splat(f32::MAX),
        }
    }
}

struct ForagingScorer<'a, L: Lanes> {
    scenes: &'a [Scene],
    rings: Rings<L>,
    ending: Ending<L>,
    carrying: L::Mask,
    deliveries: L,
    /// The minimum remaining distance to the next delivery so far, in round trips.
    min_remaining_trips: L,
}

impl<L: Lanes> ForagingScorer<'_, L> {
    /// Picks up and delivers in the order in which the step reaches the lights. Returns the lanes that deliver.
    #[inline(always)]
    fn transfer_loads(&mut self, readings: &WheeledReadings<L>, live: L::Mask) -> L::Mask {
        let (source, nest) = (readings.get_light_position(0), readings.get_light_position(1));
        let (zero, previous_deliveries) = (self.deliveries.splat(0.0), self.deliveries);
        let (mut time, mut previous_time, mut searching) = (zero, zero.splat(-1.0), live);
        while L::any(searching) {
            let target = Vec2::select(self.carrying, nest, source);
            let arrivals = readings.trajectory.find_arrivals(
                self.scenes,
                target,
                zero.splat(TRANSFER_DISTANCE),
                &mut time,
                searching,
            );
            self.deliveries = self.deliveries + zero.splat(1.0).zero_unless(arrivals & self.carrying);
            self.carrying = (self.carrying & !arrivals) | (arrivals & !self.carrying);
            // A robot within `TRANSFER_DISTANCE` of both lights would otherwise alternate forever.
            searching = arrivals & (previous_time + MIN_TRANSFER_INTERVAL).lt(time);
            previous_time = time;
        }
        previous_deliveries.lt(self.deliveries)
    }
}

impl<L: Lanes> Referee<L> for ForagingScorer<'_, L> {
    type Readings = WheeledReadings<L>;

    #[inline(always)]
    fn observe(&mut self, readings: &Self::Readings, inputs: &mut [L]) {
        self.rings.read::<2>(readings, inputs)[0] = self.deliveries.splat(1.0).zero_unless(self.carrying);
    }

    #[inline(always)]
    fn score(&mut self, readings: &Self::Readings, live: L::Mask) -> L::Mask {
        let (source, nest) = (readings.way_to(0), readings.way_to(1));
        let (source_distance, nest_distance, leg_length) =
            (source.length(), nest.length(), (source - nest).length().clamp_min(TRANSFER_DISTANCE));
        let delivers = self.transfer_loads(readings, live);

        let remaining_trips =
            L::select(self.carrying, nest_distance, source_distance + leg_length) / (leg_length * 2.0);
        let min_remaining_trips =
            L::select(delivers, remaining_trips, self.min_remaining_trips.min(remaining_trips));
        self.min_remaining_trips = L::select(live, min_remaining_trips, self.min_remaining_trips);
        self.ending.watch(readings, L::select(self.carrying, nest_distance, source_distance), live)
    }

    fn verdict(&self, lane: usize) -> Verdict {
        let ((_, collided), deliveries) = (self.ending.of(lane), self.deliveries.get_lane(lane));
        let success = !collided && deliveries >= SUCCESS_DELIVERIES;
        self.ending.verdict(
            lane,
            deliveries,
            success,
            GUIDANCE_TERMS,
            1.0 - self.min_remaining_trips.get_lane(lane),
        )
    }
}
