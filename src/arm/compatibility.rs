//! Finds a joint output whose meaning differs between two arms.

use super::robot::{ArmFile, Chain, ControlMode, Joint, MAX_JOINTS, Posture};
use crate::common::Result;
use crate::controller::Controller;
use crate::episode::compatibility::{
    ANGLE_TOLERANCE, Difference, POSITION_TOLERANCE, compare_exactly, compare_magnitudes,
};

/// An arm's inputs, and the outputs of the IK modes, are Cartesian and so mean the same on any arm.
pub fn find_output_difference(
    controller: &Controller,
    mode: ControlMode,
    arms: [&ArmFile; 2],
) -> Result<Option<Difference>> {
    if mode.is_ik() || controller.count_weights() == 0 {
        return Ok(None);
    }
    Ok(find_joint_difference(mode, [&Chain::new(arms[0])?, &Chain::new(arms[1])?]))
}

/// Compares the joints' axes in the base frame, so that names and the choice of link frames do not matter.
fn find_joint_difference(mode: ControlMode, chains: [&Chain; 2]) -> Option<Difference> {
    let postures = chains.map(|chain| Posture::<f32>::new(chain, &[0.0; MAX_JOINTS]));
    let joint_counts = chains.map(|chain| chain.joints.len());
    let compare_joint = |index: usize| {
        let (name, joints) = (format!("`joint_{}`", index + 1), chains.map(|chain| &chain.joints[index]));
        let frames = postures.each_ref().map(|posture| posture.links[index]);
        let is_same_axis = (frames[0].axes[2] - frames[1].axes[2]).length() <= ANGLE_TOLERANCE
            && (frames[0].at - frames[1].at).cross(frames[0].axes[2]).length() <= POSITION_TOLERANCE;
        if !is_same_axis {
            let values = frames.map(|frame| format!("{:.3?} through {:.3?}", frame.axes[2].0, frame.at.0));
            return Some(Difference { property: format!("the axis of {name}"), values });
        }
        let compare_limit = |limit: &str, get_limit: fn(&Joint) -> f32| {
            compare_magnitudes(format!("the `{limit}` limit, which scales {name},"), joints.map(get_limit))
        };
        match mode {
            ControlMode::JointVelocity => compare_limit("velocity", |joint| joint.max_speed),
            ControlMode::JointTorque => compare_limit("effort", |joint| joint.max_torque),
            _ => compare_limit("lower", |joint| joint.low)
                .or_else(|| compare_limit("upper", |joint| joint.high)),
        }
    };
    compare_exactly("the number of joints".to_owned(), joint_counts)
        .or_else(|| (0..joint_counts[0]).find_map(compare_joint))
}
