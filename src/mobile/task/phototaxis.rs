//! Reach the light soon, stay there, and touch nothing (the thesis, section 4.2.2).

use super::ending::{Ending, Terms};
use super::{Briefing, Guide, Rules, WheeledTask};
use crate::episode::{Referee, Verdict};
use crate::lanes::Lanes;
use crate::mobile::robot::WheeledReadings;
use crate::mobile::robot::sensors::Rings;
use crate::mobile::world::Scene;

/// A step scores 1 at the light and 0 this far from it.
const ZERO_SCORE_DISTANCE: f32 = 11.0;
const SUCCESS_DISTANCE: f32 = 0.5;
const GUIDANCE_TERMS: Terms = Terms { success: 300.0, collision: 100.0 };

pub struct Phototaxis;

impl WheeledTask for Phototaxis {
    fn rules(&self) -> Rules {
        Rules {
            name: "phototaxis",
            description: "Reach the light soon, stay there, and touch nothing.",
            guide: Guide::Light,
            default_world: "random-obstacles",
            default_noise: 0.2,
            ..Rules::USUAL
        }
    }

    #[inline(always)]
    fn referee<L: Lanes>(&self, briefing: &Briefing<L>) -> impl Referee<L, Readings = WheeledReadings<L>> {
        PhototaxisScorer {
            scenes: briefing.scenes,
            rings: briefing.rings(),
            ending: Ending::new(briefing.zero),
            score: briefing.zero,
        }
    }
}

struct PhototaxisScorer<'a, L: Lanes> {
    scenes: &'a [Scene],
    rings: Rings<L>,
    ending: Ending<L>,
    score: L,
}

impl<L: Lanes> Referee<L> for PhototaxisScorer<'_, L> {
    type Readings = WheeledReadings<L>;

    #[inline(always)]
    fn observe(&mut self, readings: &Self::Readings, inputs: &mut [L]) {
        self.rings.read::<1>(readings, inputs);
    }

    #[inline(always)]
    fn score(&mut self, readings: &Self::Readings, live: L::Mask) -> L::Mask {
        let distance = readings.way_to(0).length();
        self.score = self.score + (distance * (-1.0 / ZERO_SCORE_DISTANCE) + 1.0).zero_unless(live);
        self.ending.watch(readings, distance, live)
    }

    fn verdict(&self, lane: usize) -> Verdict {
        let (_, collided) = self.ending.of(lane);
        let success = !collided && self.ending.is_at_light(lane, &self.scenes[lane], 0, SUCCESS_DISTANCE);
        self.ending.verdict(lane, self.score.get_lane(lane), success, GUIDANCE_TERMS, 0.0)
    }
}
