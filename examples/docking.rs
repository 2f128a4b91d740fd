//! A new task in one file. This program is the whole `esmac` command line, with the task added:
//!
//!     cargo run --release --example docking -- evolve --set task=docking --set worlds=scenario-1

use std::process::ExitCode;

use esmac::common::program;
use esmac::evaluate::register_task;
use esmac::lanes::Lanes;
use esmac::robot::WheeledReadings;
use esmac::robot::sensors::Rings;
use esmac::task::ending::{Ending, Terms};
use esmac::task::{Briefing, Referee, Rules, Verdict, WheeledTask};
use esmac::world::Scene;

/// Stand half a metre from the light, with the robot's back to it.
struct Docking;

const DOCK_DISTANCE: f32 = 0.5;
const TOLERANCE: f32 = 0.25;

impl WheeledTask for Docking {
    fn rules(&self) -> Rules {
        Rules {
            name: "docking",
            description: "Stand half a metre from the light, facing away from it.",
            steps: 300,
            default_world: "scenario-1",
            ..Rules::USUAL
        }
    }

    #[inline(always)]
    fn referee<L: Lanes>(&self, briefing: &Briefing<L>) -> impl Referee<L, Readings = WheeledReadings<L>> {
        Watch { scenes: briefing.scenes, rings: briefing.rings(), ending: Ending::new(briefing.zero) }
    }
}

/// An `L` holds a number for each of several episodes, which run side by side.
struct Watch<'a, L: Lanes> {
    scenes: &'a [Scene],
    rings: Rings<L>,
    ending: Ending<L>,
}

impl<L: Lanes> Referee<L> for Watch<'_, L> {
    type Readings = WheeledReadings<L>;

    #[inline(always)]
    fn observe(&mut self, readings: &Self::Readings, inputs: &mut [L]) {
        self.rings.read::<1>(readings, inputs);
    }

    #[inline(always)]
    fn score(&mut self, readings: &Self::Readings, live: L::Mask) -> L::Mask {
        let light = readings.way_to(0).seen_from(readings.pose.heading);
        let miss = (light.x + DOCK_DISTANCE).abs() + light.y.abs();
        self.ending.watch(readings, miss, live)
    }

    fn verdict(&self, lane: usize) -> Verdict {
        let (miss, collided) = self.ending.of(lane);
        // `miss` ignores walls, so it is also small on the far side of one.
        let sees_light = self.ending.is_at_light(lane, &self.scenes[lane], 0, DOCK_DISTANCE + TOLERANCE);
        let success = !collided && sees_light && miss < TOLERANCE;
        self.ending.verdict(lane, -miss, success, Terms { success: 1.0, collision: 1.0 }, 0.0)
    }
}

fn main() -> ExitCode {
    register_task(&Docking);
    program::main(esmac::cli::main)
}
