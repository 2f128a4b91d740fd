//! The observations, scores and success criteria of wheeled tasks, which are the same for every simulator.

mod catalog;
mod come_and_go;
mod composed;
mod cued_choice;

pub mod ending;
mod foraging;
mod go_to_goal;

mod phototaxis;

pub use catalog::{MobileTask, register_task};
pub use come_and_go::ComeAndGo;
pub use composed::{ComposedTask, ScoreWeights, Zone};
pub use cued_choice::CuedChoice;

pub use foraging::Foraging;
pub use go_to_goal::{ARRIVAL_DISTANCE, GoToGoal};

pub use phototaxis::Phototaxis;

use super::robot::sensors::Rings;
use super::robot::{Body, Robot, WheeledReadings};
use super::world::Scene;
use crate::common::seed::Seed;
use crate::episode::Referee;
use crate::lanes::Lanes;

/// A task for any wheeled robot. `examples/docking.rs` adds one.
pub trait WheeledTask: Sync {
    /// Whether most episodes end long before their last step. It affects only performance.
    const ENDS_EARLY: bool = false;

    fn rules(&self) -> Rules;

    /// Builds the referee for one episode in each lane.
    fn referee<L: Lanes>(&self, briefing: &Briefing<L>) -> impl Referee<L, Readings = WheeledReadings<L>>;
}

/// What a task declares before any episode.
#[derive(Clone, Copy)]
pub struct Rules {
    pub name: &'static str,
    pub description: &'static str,
    /// The rings of inputs that follow the proximity ring, and the scalar inputs after those rings.
    pub rings: &'static [&'static str],
    pub singles: &'static [&'static str],
    pub guide: Guide,
    /// The number of lights that a world must have. If it is 0, a world's lights are ignored.
    pub lights: usize,
    /// The maximum number of control steps in an episode.
    pub steps: u32,
    /// The wheels are stopped for this many steps at the start.
    pub locked_steps: u32,
    /// The names of the means of [`crate::episode::Verdict::measures`].
    pub measures: &'static [&'static str],
    /// The measures that NSGA-II maximises, unless an experiment names other objectives.
    pub objectives: &'static [&'static str],
    pub default_world: &'static str,
    pub default_noise: f32,
}

impl Rules {
    /// The default values for the fields that a task does not set.
    pub const USUAL: Self = Self {
        name: "",
        description: "",
        rings: &["light"],
        singles: &[],
        guide: Guide::Sensors,
        lights: 1,
        steps: 600,
        locked_steps: 0,
        measures: ending::MEASURES,
        objectives: &[],
        default_world: "clutter",
        default_noise: 0.05,
    };
}

/// The meaning of the first ring after the proximity ring, which determines its possible sources on a real robot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guide {
    /// Only sensors can provide the ring.
    Sensors,
    /// A light that the robot should reach. A goal position can replace the light.
    Light,
    /// A goal, which has no attenuation and is reachable by a path.
    Goal,
}

/// The data that a referee needs about its episodes, with one episode in each lane.
pub struct Briefing<'a, L> {
    pub zero: L,
    pub robot: &'a Robot,
    pub body: Body<L>,
    pub noise: f32,
    pub seeds: &'a [Seed],
    pub scenes: &'a [Scene],
}

impl<L: Lanes> Briefing<'_, L> {
    /// The robot's sensor models.
    #[inline(always)]
    pub fn rings(&self) -> Rings<L> {
        Rings::new(self.zero, self.robot, self.noise, self.seeds)
    }
}
