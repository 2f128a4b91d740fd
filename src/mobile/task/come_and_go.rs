//! Touch the light, then get as far from it as possible (the thesis, section 4.2.1).

use super::ending::{Ending, Terms};
use super::{Briefing, Rules, WheeledTask};
use crate::episode::{Referee, Verdict};
use crate::lanes::Lanes;
use crate::mobile::robot::WheeledReadings;
use crate::mobile::robot::sensors::Rings;
use crate::mobile::world::Scene;

const TOUCH_DISTANCE: f32 = 0.1;
const SUCCESS_SCORE: f32 = 15.0;
const GUIDANCE_TERMS: Terms = Terms { success: 3.0, collision: 2.0 };

pub struct ComeAndGo;

impl WheeledTask for ComeAndGo {
    fn rules(&self) -> Rules {
        Rules {
            name: "come-and-go",
            description: "Touch the light, then get as far from it as possible.",
            default_world: "come-and-go",
            default_noise: 0.2,
            ..Rules::USUAL
        }
    }

    #[inline(always)]
    fn referee<L: Lanes>(&self, briefing: &Briefing<L>) -> impl Referee<L, Readings = WheeledReadings<L>> {
        ComeAndGoScorer {
            scenes: briefing.scenes,
            rings: briefing.rings(),
            ending: Ending::new(briefing.zero),
            min_distance: briefing.zero.splat(f32::MAX),
            has_touched: briefing.zero.splat_mask(false),
        }
    }
}

struct ComeAndGoScorer<'a, L: Lanes> {
    scenes: &'a [Scene],
    rings: Rings<L>,
    ending: Ending<L>,
    min_distance: L,
    has_touched: L::Mask,
}

impl<L: Lanes> Referee<L> for ComeAndGoScorer<'_, L> {
    type Readings = WheeledReadings<L>;

    #[inline(always)]
    fn observe(&mut self, readings: &Self::Readings, inputs: &mut [L]) {
        self.rings.read::<1>(readings, inputs);
    }

    #[inline(always)]
    fn score(&mut self, readings: &Self::Readings, live: L::Mask) -> L::Mask {
        let distance = readings.way_to(0).length();
        self.min_distance = L::select(live, self.min_distance.min(distance), self.min_distance);
        let (light, tolerance) = (readings.get_light_position(0), distance.splat(TOUCH_DISTANCE));
        let (mut time, searching) = (distance.splat(0.0), live & !self.has_touched);
        self.has_touched = self.has_touched
            | readings.trajectory.find_arrivals(self.scenes, light, tolerance, &mut time, searching);
        self.ending.watch(readings, distance, live)
    }

    fn verdict(&self, lane: usize) -> Verdict {
        let ((distance, collided), min_distance) = (self.ending.of(lane), self.min_distance.get_lane(lane));
        let (score, min_distance) = if L::test_lane(self.has_touched, lane) {
            (distance, min_distance.min(TOUCH_DISTANCE))
        } else {
            (0.0, min_distance)
        };
        self.ending.verdict(lane, score, !collided && score > SUCCESS_SCORE, GUIDANCE_TERMS, -min_distance)
    }
}
