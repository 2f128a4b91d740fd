//! The simulators, and what the episode loop needs from a simulation.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::common::{Error, Result};
use crate::gazebo;
use crate::lanes::Lanes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Simulator {
    Builtin,
    Gazebo,
    /// The simulator that a user's evaluator nodes run.
    External,
}

impl Simulator {
    pub const ALL: &[Self] = &[Self::Builtin, Self::Gazebo, Self::External];

    /// The simulators that this build has.
    pub const AVAILABLE: &[Self] =
        if cfg!(feature = "gazebo") { &[Self::Builtin, Self::Gazebo] } else { &[Self::Builtin] };

    /// Whether its episodes are so cheap that a job should hold many of them.
    pub fn prefers_batches(self) -> bool {
        self != Self::Gazebo
    }

    /// Whether users write its evaluators. Such an evaluator need not queue batches, and ends episodes when it likes.
    pub fn has_user_evaluators(self) -> bool {
        self == Self::External
    }

    /// If this process lacks the simulator, returns an error that says how to get it.
    pub fn check_available(self) -> Result<()> {
        match self {
            _ if Self::AVAILABLE.contains(&self) => Ok(()),
            Self::External => Err(Error::input(
                "the simulator `external` is an evaluator node of your own, so only \
                 `ros2 launch esmac evolve.launch.py` can use it. See docs/own-tasks.md",
            )),
            _ => Err(gazebo::build_missing_error()),
        }
    }
}

/// One episode in each lane, from its start.
pub trait Simulation<L: Lanes> {
    type Readings: Readings<L>;

    fn readings(&self) -> &Self::Readings;

    /// Simulates one control step under a controller's outputs. The readings of lanes that are not
    /// `live` are undefined afterwards.
    fn advance(&mut self, outputs: &[L], live: L::Mask) -> Result<()>;
}

/// The readings that a simulator provides for any kind of robot.
pub trait Readings<L> {
    /// The robot's pose, for a trace.
    fn pose(&self) -> impl IntoIterator<Item = L>;
}
