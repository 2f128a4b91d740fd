//! Go to the light that a cue indicated, some seconds after the cue has ended. A controller without memory
//! succeeds in at most half of the episodes.

use super::ending::{Ending, Terms};
use super::{Briefing, Rules, WheeledTask};
use crate::episode::{Referee, Verdict};
use crate::lanes::Lanes;
use crate::mobile::robot::WheeledReadings;
use crate::mobile::robot::sensors::Rings;
use crate::mobile::world::Scene;

const CUE_STEPS: u32 = 10;
/// The wheels are locked at the start, so that the robot cannot store the cue in its pose.
const LOCKED_STEPS: u32 = 30;
const SUCCESS_DISTANCE: f32 = 0.5;
const ZERO_SCORE_DISTANCE: f32 = 8.0;
/// The score has a term for success already.
const GUIDANCE_TERMS: Terms = Terms { success: 0.0, collision: 0.5 };

pub struct CuedChoice;

impl WheeledTask for CuedChoice {
    fn rules(&self) -> Rules {
        Rules {
            name: "cued-choice",
            description: "Remember a short cue, and go to the light that it named.",
            rings: &["light", "light2"],
            singles: &["cue"],
            lights: 2,
            steps: 200,
            locked_steps: LOCKED_STEPS,
            default_world: "two-lights",
            ..Rules::USUAL
        }
    }

    #[inline(always)]
    fn referee<L: Lanes>(&self, briefing: &Briefing<L>) -> impl Referee<L, Readings = WheeledReadings<L>> {
        let cue = briefing.zero.gather(briefing.seeds, |seed| (seed.named("goal").0 % 2) as f32);
        CuedChoiceScorer {
            scenes: briefing.scenes,
            rings: briefing.rings(),
            ending: Ending::new(briefing.zero),
            cue,
            step: 0,
        }
    }
}

struct CuedChoiceScorer<'a, L: Lanes> {
    scenes: &'a [Scene],
    rings: Rings<L>,
    ending: Ending<L>,
    /// 1 in the lanes where the second light is the goal, and otherwise 0.
    cue: L,
    step: u32,
}

impl<L: Lanes> Referee<L> for CuedChoiceScorer<'_, L> {
    type Readings = WheeledReadings<L>;

    #[inline(always)]
    fn observe(&mut self, readings: &Self::Readings, inputs: &mut [L]) {
        self.step += 1;
        self.rings.read::<2>(readings, inputs)[0] = self.cue * f32::from(self.step <= CUE_STEPS);
    }

    #[inline(always)]
    fn score(&mut self, readings: &Self::Readings, live: L::Mask) -> L::Mask {
        let distance =
            L::select(self.cue.gt_scalar(0.0), readings.way_to(1).length(), readings.way_to(0).length());
        self.ending.watch(readings, distance, live)
    }

    fn verdict(&self, lane: usize) -> Verdict {
        let (distance, _) = self.ending.of(lane);
        let goal_index = self.cue.get_lane(lane) as usize;
        let success = self.ending.is_at_light(lane, &self.scenes[lane], goal_index, SUCCESS_DISTANCE);
        self.ending.verdict(
            lane,
            f32::from(success) + 1.0 - distance / ZERO_SCORE_DISTANCE,
            success,
            GUIDANCE_TERMS,
            0.0,
        )
    }
}
