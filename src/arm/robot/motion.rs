//! Converts a controller's outputs into joint commands, once per control step.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::jerk::{self, AxisState};
use super::{ArmWorkcell, CONTROL_PERIOD, Joints, MAX_JOINTS, Posture, ik, limits};
use crate::common::seed::Seed;
use crate::episode::Delay;
use crate::lanes::{Frame, Lanes, RandomLanes, Vec3, outlined};

/// How far a command may lead a blocked arm, in seconds. The IK target may lead by `MAX_TARGET_LEAD_DISTANCE` metres
/// more. Together, the two limits bound the contact force.
const MAX_COMMAND_LEAD_SECONDS: f32 = 0.08;
const MAX_TARGET_LEAD_DISTANCE: f32 = 0.004;
/// The null-space gain towards the home pose, which keeps a redundant joint from drifting.
const NULL_SPACE_GAIN: f32 = 0.02;
/// The probability that a malfunctioning joint stalls in a step.
const STALL_PROBABILITY: f32 = 0.5;

/// What the outputs command. An output of 1 is the full range of its quantity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ControlMode {
    JointPosition,
    JointVelocity,
    JointTorque,
    IkPosition,
    IkVelocity,
}

impl ControlMode {
    pub fn is_ik(self) -> bool {
        matches!(self, Self::IkPosition | Self::IkVelocity)
    }
}

/// The command to the joints for one control step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ArmCommand<L = f32> {
    /// The servos' setpoints are interpolated linearly from these angles to `to`.
    pub from: Joints<L>,
    /// The target angles, or the torques in the mode `joint-torque`.
    pub to: Joints<L>,
    /// The index of the stalled joint, or -1.
    pub stalled_joint: L,
}

pub struct CommandGenerator<L: Lanes> {
    setpoints: Joints<L>,
    /// How far each setpoint moved in the previous step.
    setpoint_changes: Joints<L>,
    /// The trajectory of the IK's target.
    target: [AxisState<L>; 3],
    posture: Posture<L>,
    delay: Delay<L>,
    command: ArmCommand<L>,
    faulty_joint: L,
    random: RandomLanes<L>,
}

impl<L: Lanes> CommandGenerator<L> {
    /// The arm starts at rest at `angles`. `latency` and the malfunctions of `faulty_joints` are simulated.
    #[inline(always)]
    pub fn new(
        workcell: &ArmWorkcell,
        angles: &Joints<L>,
        latency: L,
        faulty_joints: &[usize],
        seeds: &[Seed],
    ) -> Self {
        let (zero, posture) = (latency.splat(0.0), Posture::new(&workcell.chain, angles));
        let [x, y, z] = posture.cup.at.0;
        let initial_command =
            if workcell.mode == ControlMode::JointTorque { [zero; MAX_JOINTS] } else { *angles };
        let select_faulty_joint = |seed: &Seed| match faulty_joints.len() as u64 {
            0 => -1.0,
            count => (faulty_joints[(seed.named("faulty joint").0 % count) as usize] - 1) as f32,
        };
        Self {
            setpoints: *angles,
            setpoint_changes: [zero; MAX_JOINTS],
            target: [AxisState::at_rest(x), AxisState::at_rest(y), AxisState::at_rest(z)],
            posture,
            delay: Delay::new(
                latency * (1.0 / CONTROL_PERIOD),
                workcell.cell.latency.high / CONTROL_PERIOD,
                &initial_command,
            ),
            command: ArmCommand { from: initial_command, to: initial_command, stalled_joint: zero },
            faulty_joint: zero.gather(seeds, select_faulty_joint),
            random: RandomLanes::new(zero, seeds, "malfunction"),
        }
    }

    /// `angles` and `cup` are the measured joint angles and cup position.
    #[inline(always)]
    pub fn compute_command(
        &mut self,
        workcell: &ArmWorkcell,
        outputs: &[L],
        angles: &Joints<L>,
        cup: Vec3<L>,
    ) -> &ArmCommand<L> {
        outlined!(cup.0[0], {
            let is_stalled = self.random.sample_pair(0.5)[0].lt_scalar(STALL_PROBABILITY - 0.5);
            let stalled = L::select(is_stalled, self.faulty_joint, cup.0[0].splat(-1.0));
            let mut requests = self.setpoints;
            if workcell.mode.is_ik() {
                self.follow_target(workcell, outputs, cup, &mut requests);
            } else {
                for ((request, &output), joint) in
                    requests.iter_mut().zip(outputs).zip(&workcell.chain.joints)
                {
                    *request = match workcell.mode {
                        ControlMode::JointTorque => output * joint.max_torque,
                        ControlMode::JointVelocity => *request + output * (joint.max_speed * CONTROL_PERIOD),
                        _ => output * ((joint.high - joint.low) / 2.0) + f32::midpoint(joint.low, joint.high),
                    };
                }
            }
            if workcell.mode != ControlMode::JointTorque {
                self.move_setpoints(workcell, &requests, angles, stalled);
                requests = self.setpoints;
            }
            self.delay.delay_command(&mut requests);
            self.command = ArmCommand { from: self.command.to, to: requests, stalled_joint: stalled };
        });
        &self.command
    }

    /// Moves the IK's target along its trajectory, and finds the angles that put the cup there.
    #[inline(always)]
    fn follow_target(&mut self, workcell: &ArmWorkcell, outputs: &[L], cup: Vec3<L>, angles: &mut Joints<L>) {
        let ArmWorkcell { chain, cell, home, start, mode, .. } = workcell;
        let mut goal_positions = cup.0;
        for (index, axis) in self.target.iter_mut().enumerate() {
            let [low, high] = cell.workspace[index];
            goal_positions[index] = outputs[index] * ((high - low) / 2.0) + f32::midpoint(low, high);
            let max_lead = axis.speed.abs() * MAX_COMMAND_LEAD_SECONDS
                + (MAX_TARGET_LEAD_DISTANCE + cell.latency.high * jerk::MAX_SPEED);
            axis.position = cup.0[index] + (axis.position - cup.0[index]).clamp_symmetric(max_lead);
            if *mode == ControlMode::IkVelocity {
                *axis = axis.advance_to_speed(outputs[index] * jerk::MAX_SPEED, CONTROL_PERIOD);
            }
        }
        if *mode == ControlMode::IkPosition {
            AxisState::advance_to_positions(&mut self.target, goal_positions, CONTROL_PERIOD);
        }
        let [x, y, z] = self.target;
        let goal = Frame { at: Vec3([x.position, y.position, z.position]), ..start.splat(x.position) };
        for null_space_gain in [NULL_SPACE_GAIN, 0.0] {
            ik::step_towards(chain, &mut self.posture, angles, &goal, home, null_space_gain);
        }
        // All joints slow down together, so that the cup keeps its direction.
        let mut speed_ratio = outputs[0].splat(1.0);
        for ((&angle, setpoint), joint) in angles.iter().zip(self.setpoints).zip(&chain.joints) {
            speed_ratio =
                speed_ratio.max((angle - setpoint).abs() * (1.0 / (joint.max_speed * CONTROL_PERIOD)));
        }
        for (angle, setpoint) in angles.iter_mut().zip(self.setpoints) {
            *angle = setpoint + (*angle - setpoint) / speed_ratio;
        }
    }

    #[inline(always)]
    fn move_setpoints(
        &mut self,
        workcell: &ArmWorkcell,
        requested_angles: &Joints<L>,
        angles: &Joints<L>,
        stalled: L,
    ) {
        let (joints, mut changes, mut distances) =
            (&workcell.chain.joints, self.setpoint_changes, self.setpoint_changes);
        for (index, joint) in joints.iter().enumerate() {
            let (setpoint, angle) = (self.setpoints[index], angles[index]);
            let clamped_setpoint = angle
                + (setpoint - angle).clamp_symmetric(
                    angle.splat((MAX_COMMAND_LEAD_SECONDS + workcell.cell.latency.high) * joint.max_speed),
                );
            distances[index] = clamped_setpoint - setpoint + requested_angles[index] - setpoint;
            changes[index] = distances[index].clamp_symmetric(angle.splat(joint.max_speed * CONTROL_PERIOD));
        }
        if joints.iter().any(|joint| joint.acceleration_limit.is_some()) {
            let distances = Some(&distances).filter(|_| workcell.mode != ControlMode::JointVelocity);
            let (previous, is_ik) = (&self.setpoint_changes, workcell.mode.is_ik());
            limits::limit_setpoint_changes(joints, &self.setpoints, previous, distances, is_ik, &mut changes);
        }
        for (index, joint) in joints.iter().enumerate() {
            let (setpoint, is_stalled) = (self.setpoints[index], stalled.eq(stalled.splat(index as f32)));
            self.setpoints[index] = joint.clamp_angle(setpoint + changes[index].zero_unless(!is_stalled));
            self.setpoint_changes[index] = self.setpoints[index] - setpoint;
        }
    }
}
