//! What a domain tells reports about its episodes. Every method has a default, with which a report omits that part.

use serde::Serialize;
use serde_json::Value;

use super::behavior::BehaviorObserver;
use super::{InitialConditions, Recording, Setup};
use crate::controller::{Controller, Interface};

pub trait Presentation {
    /// JSON keys and values that a result states beside the robot's name.
    fn list_robot_properties(&self) -> Vec<(&'static str, &str)> {
        Vec::new()
    }

    /// A sentence that says what the outputs command.
    fn describe_outputs(&self) -> Option<String> {
        None
    }

    /// Whether every input stays within its declared range.
    fn has_bounded_inputs(&self) -> bool {
        true
    }

    fn observe_behavior<'a>(
        &'a self,
        _controller: &'a Controller,
        _setup: &'a Setup,
    ) -> Option<Box<dyn BehaviorObserver + 'a>> {
        None
    }

    /// The phases that an observer would see in an episode. No method sees them.
    fn list_phase_names(&self) -> &'static [&'static str] {
        &[]
    }

    /// For each step, an index into [`Self::list_phase_names`].
    fn label_phases(&self, _recording: &Recording) -> Vec<usize> {
        Vec::new()
    }

    /// JavaScript that defines `showViews()` for the player in `report/templates/replay.js`.
    fn get_replay_script(&self) -> Option<&'static str> {
        None
    }

    /// The object that the script draws, with the seconds per step as `period`, and the steps of
    /// [`Recording::list_frames`].
    fn build_replay(&self, _recording: &Recording, _conditions: &InitialConditions) -> Value {
        Value::Null
    }

    /// The positions of the `sensed` inputs on the robot.
    fn lay_out_inputs(&self, _sensed: &Interface) -> InputLayout {
        InputLayout::default()
    }

    /// What to try with a new champion.
    fn suggest_next_step(&self, _setup: &Setup) -> NextStep {
        NextStep::BROKEN_SENSOR
    }
}

/// A picture of the robot, which faces up the page, with its inputs on concentric rings.
#[derive(Default)]
pub struct InputLayout {
    /// SVG elements within 20 units of the origin.
    pub robot_svg: &'static str,
    /// The directions of x, y and z, if the inputs are vectors.
    pub axes: &'static [[f32; 2]],
    /// The innermost ring is first.
    pub rings: Vec<InputRing>,
}

#[derive(Serialize)]
pub struct InputRing {
    pub name: String,
    /// Each input's index, and its direction in the picture.
    #[serde(skip)]
    pub inputs: Vec<(usize, [f32; 2])>,
}

pub enum NextStep {
    /// `condition` completes "try it", and `options` are for `esmac evaluate`.
    Evaluate { condition: &'static str, options: &'static str },
    /// Watch the champion drive `robot_sim`.
    Replay,
}

impl NextStep {
    pub const BROKEN_SENSOR: Self =
        Self::Evaluate { condition: "with a broken sensor", options: "--stuck-sensors 1" };
}

/// A replay's lengths are whole millimetres.
pub fn to_millimeters(meters: f32) -> i64 {
    (1000.0 * meters).round() as i64
}
