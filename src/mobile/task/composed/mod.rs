//! A task that an experiment file composes from terms.

mod scorer;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::scorer::ComposedScorer;
use super::{ARRIVAL_DISTANCE, Briefing, Guide, Rules, WheeledTask};
use crate::common::check::{self, each_in_range};
use crate::common::{Error, ErrorContext, Result};
use crate::episode::Referee;
use crate::lanes::Lanes;
use crate::mobile::robot::WheeledReadings;

const MAX_ZONES: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a task with a `score`, and optionally `seconds` and `zones`")]
pub struct ComposedTask {
    /// The time limit of an episode.
    #[serde(default = "default_seconds")]
    pub seconds: f32,
    /// The zones to reach, in this order. Reaching the last zone ends the episode.
    #[serde(default)]
    pub zones: Vec<Zone>,
    pub score: ScoreWeights,
}

fn default_seconds() -> f32 {
    60.0
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a zone such as {at: [2, 1], radius: 0.3}")]
pub struct Zone {
    /// The zone's centre in the world's frame, which may be UTM.
    pub at: [f64; 2],
    #[serde(default = "default_zone_radius")]
    pub radius: f32,
}

fn default_zone_radius() -> f32 {
    ARRIVAL_DISTANCE
}

/// The score is the sum of each term times its weight here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "weights such as {distance: -1, collisions: -5}")]
pub struct ScoreWeights {
    /// The mean remaining distance, in metres: through the zones, or without zones to the world's goal.
    pub distance: f32,
    /// The number of zones reached. Without zones, the world's goal is the only zone.
    pub zones: f32,
    /// The mean forward speed, in metres per second.
    pub speed: f32,
    /// The mean gap to the nearest obstacle, in metres, up to the proximity ring's reach.
    pub clearance: f32,
    /// 1 if the wheels' speeds never change, and 0 if they reverse fully at every step.
    pub smoothness: f32,
    /// 1 if the episode ends in a collision.
    pub collisions: f32,
}

impl ComposedTask {
    pub fn check(&self) -> Result<()> {
        each_in_range!(self, 0.1..=36_000.0, seconds);
        check::in_range("the number of `zones`", self.zones.len(), 0..=MAX_ZONES)?;
        for (index, Zone { at, radius }) in self.zones.iter().enumerate() {
            let position_check =
                at.iter().try_for_each(|&coordinate| check::in_range("a coordinate", coordinate, -1e8..=1e8));
            position_check
                .and(check::in_range("`radius`", *radius, 0.01..=100.0))
                .add_context(format_args!("zones[{index}]"))?;
        }
        self.score.check().add_context("score")
    }

    /// Whether the robot's target is the world's goal.
    fn uses_goal(&self) -> bool {
        self.zones.is_empty() && (self.score.distance != 0.0 || self.score.zones != 0.0)
    }
}

impl ScoreWeights {
    fn check(&self) -> Result<()> {
        each_in_range!(self, -1e6..=1e6, distance, zones, speed, clearance, smoothness, collisions);
        if self.collisions > 0.0 {
            return Err(Error::Input(format!(
                "`collisions: {}` would reward a collision. Use a negative weight",
                self.collisions
            )));
        }
        if *self == Self::default() {
            return Err(Error::input("every weight is 0, so all controllers would have the same score"));
        }
        Ok(())
    }
}

impl WheeledTask for ComposedTask {
    fn rules(&self) -> Rules {
        let has_target = self.uses_goal() || !self.zones.is_empty();
        Rules {
            name: "composed",
            rings: if has_target { &["light"] } else { &[] },
            guide: if has_target { Guide::Goal } else { Guide::Sensors },
            lights: self.uses_goal().into(),
            steps: u32::MAX,
            measures: scorer::MEASURES,
            ..Rules::USUAL
        }
    }

    #[inline(always)]
    fn referee<L: Lanes>(&self, briefing: &Briefing<L>) -> impl Referee<L, Readings = WheeledReadings<L>> {
        ComposedScorer::new(self, briefing)
    }
}
