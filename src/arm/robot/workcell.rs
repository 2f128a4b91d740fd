use super::collision::CollisionModel;
use super::dynamics::MotionEquations;
use super::reach::{self, HomePose};
use super::{ArmFile, Chain, ControlMode, Joints, MAX_JOINTS, Posture, fit};
use crate::arm::cell::{Cell, CellLayout};
use crate::common::{ErrorContext, Result, to_name};
use crate::lanes::{Frame, Lanes};

/// The time from one control step to the next.
pub const CONTROL_PERIOD: f32 = 0.05;
/// The cup is modelled as a box with a square cross-section.
pub const CUP_WIDTH: f32 = 0.02;

/// The acceleration of a joint that has no `effort` or moves no mass.
const UNLIMITED_ACCELERATION: f32 = 1e6;

/// An arm in its cell, in one control mode.
#[derive(Clone)]
pub struct ArmWorkcell {
    pub file: ArmFile,
    pub cell: CellLayout,
    pub mode: ControlMode,
    pub chain: Chain,
    /// The cup's start pose, and the joint angles for that pose.
    pub start: Frame,
    pub home: Joints,
    /// The acceleration that each joint's torque allows in the home pose, after gravity and friction.
    pub max_accelerations: Joints,
    pub(super) collision_model: CollisionModel,
}

impl ArmWorkcell {
    /// Fits the keys that `cell` omits to the arm. Reads no file.
    pub fn new(file: ArmFile, cell: Cell, mode: ControlMode) -> Result<Self> {
        let context = format!("arm `{}`", file.name);
        let mut chain = Chain::new(&file).add_context(&context)?;
        if mode == ControlMode::JointTorque {
            chain.check_dynamics().add_context(format_args!("{context}, in the mode `{}`", to_name(mode)))?;
        }
        let (cell, HomePose { angles: home, cup: start }) =
            fit::fit_cell(&chain, &cell, mode).add_context(&context)?;
        let posture = Posture::new(&chain, &home);
        let MotionEquations { mass, bias } = reach::compute_static_load(&chain, &posture, &cell, start.at);
        let mut accelerations = [UNLIMITED_ACCELERATION; MAX_JOINTS];
        for (index, joint) in chain.joints.iter_mut().enumerate() {
            let spare_torque = (joint.max_torque - bias[index].abs() - joint.friction).max(1e-6);
            accelerations[index] = (spare_torque / mass[index][index].max(0.0)).min(UNLIMITED_ACCELERATION);
            // The torque mode simulates damping itself.
            if mode != ControlMode::JointTorque {
                joint.max_speed = joint.max_speed.min(spare_torque / joint.damping.abs());
            }
        }
        let collision_model = CollisionModel::new(&chain, &cell, Some(&posture));
        Ok(Self { file, cell, mode, chain, start, home, max_accelerations: accelerations, collision_model })
    }

    /// The name of the URDF link that carries the cup.
    pub fn get_tool_link(&self) -> &str {
        &self.chain.tool_link
    }

    pub fn list_output_names(&self) -> Vec<String> {
        match self.mode.is_ik() {
            true => ["x", "y", "z"].map(str::to_owned).into(),
            false => (1..=self.chain.joints.len()).map(|joint| format!("joint_{joint}")).collect(),
        }
    }

    /// The names of the values of [`crate::episode::Readings::pose`].
    pub fn list_pose_names(&self) -> Vec<String> {
        let position_names = ["cup", "cube"]
            .into_iter()
            .flat_map(|object| ["x", "y", "z"].map(|axis| format!("{object}_{axis}")));
        (1..=self.chain.joints.len()).map(|joint| format!("angle_{joint}")).chain(position_names).collect()
    }

    /// An upper bound on how far any point of the cup or a held cube moves when the joints rotate by `travel`.
    #[inline(always)]
    pub fn bound_tool_displacement<L: Lanes>(&self, travel: &Joints<L>) -> L {
        let [cup, cube] =
            [1, 2].map(|offset| &self.collision_model.lever_arms[self.chain.joints.len() + offset]);
        let mut displacement = travel[0].splat(0.0);
        for (index, &travel) in travel.iter().enumerate() {
            displacement = displacement + travel * cube[index].max(cup[index] + CUP_WIDTH);
        }
        displacement
    }
}
