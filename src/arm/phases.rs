//! The phases of an insertion, for reports. No method has access to them.

use super::ArmEnvironment;
use super::task::ArmTask;
use crate::episode::{Environment, Recording};

pub const PHASES: [&str; 5] = ["reach", "lift", "carry", "insert", "seated"];
pub const SEATED_PHASE: usize = PHASES.len() - 1;

/// Both thresholds are in decimetres, as the inputs are.
const HEIGHT_THRESHOLD: f32 = 0.02;
const DISTANCE_THRESHOLD: f32 = 0.05;

/// Returns each step's index in [`PHASES`]. The index never decreases.
pub fn label_phases(recording: &Recording, environment: &ArmEnvironment) -> Option<Vec<usize>> {
    let task = Some(environment.task).filter(|&task| task != ArmTask::Reach)?;
    let (drop_input_index, rim_height) =
        (environment.build_interface().inputs.len() - 3, 10.0 * environment.workcell.cell.cube);
    let get_drop_offset = |inputs: &[f32]| {
        [inputs[drop_input_index], inputs[drop_input_index + 1], inputs[drop_input_index + 2]]
    };
    let mut phase = if task == ArmTask::Insert { 2 } else { 0 };
    let advance_phase = |[x, y, z]: [f32; 3]| {
        let is_complete = [
            z < -HEIGHT_THRESHOLD,
            z < HEIGHT_THRESHOLD - rim_height,
            x.hypot(y) < DISTANCE_THRESHOLD,
            x.hypot(y).hypot(z) < DISTANCE_THRESHOLD,
            false,
        ];
        phase += is_complete[phase..].iter().take_while(|&&is_complete| is_complete).count();
        phase
    };
    Some(recording.list_steps().map(|step| get_drop_offset(step.inputs)).map(advance_phase).collect())
}
