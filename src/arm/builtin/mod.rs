//! The built-in simulator of an arm in its cell. Each lane runs one episode.

mod contact;
mod torque;

use self::contact::ToolPoses;
use self::torque::{InverseMassMatrix, TorqueSubstep};
use super::robot::sweep::{CollisionSweep, bound_joint_travel, interpolate_path};
use super::robot::{
    ArmCommand, ArmReadings, ArmWorkcell, ContactState, ControlMode, Jacobian, Joints, MAX_IMPACT_SPEED,
    MAX_JOINTS, Posture, Servos,
};
use super::simulation::ArmSimulation;
use crate::common::Result;
use crate::lanes::{Frame, Lanes, outlined};

const SUBSTEP_SECONDS: f32 = 0.01;
/// The maximum number of joint corrections before the tool counts as jammed.
const MAX_CORRECTIONS: usize = 2;
const DAMPING: f32 = 1e-6;
/// A margin, in metres, on the height above which the cup and its cube can touch nothing.
const CLEARANCE_MARGIN: f32 = 0.02;
/// The distance, in metres, between the poses at which a fast tool is tested within a substep.
const SAMPLE_SPACING: f32 = 1e-3;
const MAX_SAMPLES: f32 = 4096.0;

pub struct BuiltinArm<'a, L: Lanes> {
    workcell: &'a ArmWorkcell,
    servos: Servos,
    readings: ArmReadings<L>,
    posture: Posture<L>,
    speeds: Joints<L>,
    /// A held cube's pose in the cup's frame.
    grip: Frame<L>,
    contact: ContactState<L>,
    /// The joint angles at the start of the current step and after each substep.
    path: Vec<Joints<L>>,
    sweep: CollisionSweep<L>,
}

impl<'a, L: Lanes> BuiltinArm<'a, L> {
    /// The arm starts at rest, in the state that `readings` describe.
    #[inline(always)]
    pub fn new(workcell: &'a ArmWorkcell, readings: ArmReadings<L>, period: f32) -> Self {
        let zero = readings.angles[0].splat(0.0);
        let servos = Servos::new(workcell, period, SUBSTEP_SECONDS);
        Self {
            workcell,
            path: vec![readings.angles; servos.substep_count as usize + 1],
            sweep: CollisionSweep::new(workcell, &readings),
            servos,
            posture: Posture::new(&workcell.chain, &readings.angles),
            speeds: [zero; MAX_JOINTS],
            grip: readings.cup.inverse_compose(&readings.cube),
            contact: ContactState::at_rest(zero),
            readings,
        }
    }

    pub fn speeds(&self) -> &Joints<L> {
        &self.speeds
    }

    /// The joint angles at the start of the last step and after each of its substeps.
    pub fn get_path(&self) -> &[Joints<L>] {
        &self.path
    }

    #[inline(always)]
    fn integrate_servos(&mut self, command: &ArmCommand<L>, substep: u32) {
        self.servos.update_speeds(command, substep, &self.readings.angles, &mut self.speeds);
        for ((angle, &speed), joint) in
            self.readings.angles.iter_mut().zip(&self.speeds).zip(&self.workcell.chain.joints)
        {
            *angle = joint.clamp_angle(*angle + speed * SUBSTEP_SECONDS);
        }
    }

    /// Updates the poses of the links, the cup and a held cube from the joint angles.
    #[inline(always)]
    fn update_poses(&mut self) {
        outlined!(self.speeds[0], {
            self.posture.update(&self.workcell.chain, &self.readings.angles);
            self.readings.cup = self.posture.cup;
            self.readings.cube =
                self.posture.cup.compose(&self.grip).select_or(self.readings.is_held, &self.readings.cube);
        });
    }

    /// How far the cup is above the height at which it or its cube could touch something.
    #[inline(always)]
    fn compute_vertical_clearance(&self) -> L {
        let ArmWorkcell { cell, chain, .. } = self.workcell;
        self.readings.cup.at.0[2] - (cell.cube + (1.5 * cell.cube).max(chain.cup_length) + CLEARANCE_MARGIN)
    }

    /// Most steps are free of contact and need only their final pose. Returns the lanes that may have a contact. If
    /// there are any, the step is rolled back.
    #[inline(always)]
    fn try_contact_free_step(&mut self, command: &ArmCommand<L>, live: L::Mask) -> L::Mask {
        let (angles, speeds, start_clearance) =
            (self.readings.angles, self.speeds, self.compute_vertical_clearance());
        let was_low = start_clearance.lt_scalar(0.0);
        if !L::any(live & !was_low) {
            return live;
        }
        for substep in 0..self.servos.substep_count {
            self.integrate_servos(command, substep);
            self.path[substep as usize + 1] = self.readings.angles;
        }
        self.update_poses();
        let (end_clearance, deviation) =
            (self.compute_vertical_clearance(), bound_path_deviation(self.workcell, &self.path));
        let may_touch = live
            & (was_low
                | end_clearance.lt_scalar(0.0)
                | (start_clearance.min(end_clearance) + CLEARANCE_MARGIN).lt(deviation));
        if L::any(may_touch) {
            (self.readings.angles, self.speeds) = (angles, speeds);
            self.update_poses();
        }
        may_touch
    }

    /// Simulates one substep, with contact handling in the `active` lanes.
    #[inline(always)]
    fn simulate_substep(&mut self, command: &ArmCommand<L>, substep: u32, active: L::Mask) {
        let (workcell, per_second) = (self.workcell, 1.0 / SUBSTEP_SECONDS);
        let (angles, tool, start_position) = (
            self.readings.angles,
            contact::compute_tool_poses(workcell, &self.readings),
            self.readings.get_tool_position(),
        );
        let (cup, mut inverse_mass) = (self.readings.cup, None);
        if workcell.mode == ControlMode::JointTorque {
            let payload =
                (angles[0].splat(workcell.cell.cube_mass).zero_unless(self.readings.is_held), self.grip.at);
            let substep = TorqueSubstep {
                chain: &workcell.chain,
                limits: &self.servos.limits,
                command,
                payload,
                seconds: SUBSTEP_SECONDS,
            };
            inverse_mass =
                Some(substep.integrate(&mut self.posture, &mut self.readings.angles, &mut self.speeds));
        } else {
            self.integrate_servos(command, substep);
        }
        self.update_poses();

        let free_velocity = (self.readings.get_tool_position() - start_position).scale_by(per_second);
        let previous_contact = ContactState {
            velocity: self.contact.velocity.select_or(self.contact.is_touching, free_velocity),
            ..self.contact
        };
        self.stop_at_skipped_contact(&angles, &tool, active);
        let pushes_cube = contact::push_cube(workcell, &mut self.readings, &tool, active);
        let is_touching =
            pushes_cube | self.resolve_contacts((&angles, &cup), &tool, inverse_mass.as_ref(), active);
        self.contact = ContactState {
            is_touching,
            velocity: (self.readings.get_tool_position() - start_position).scale_by(per_second),
        };
        self.readings.has_failed = self.readings.has_failed | self.contact.is_hard_impact(&previous_contact);

        let grips = active & !self.readings.is_held & self.readings.can_grip(workcell.cell.cube);
        if L::any(grips) {
            self.grip = self.readings.cup.inverse_compose(&self.readings.cube).select_or(grips, &self.grip);
            self.readings.is_held = self.readings.is_held | grips;
            // Every later substep updates the poses too. Without this update, a lane's result would depend on when
            // other lanes have contacts.
            self.update_poses();
        }
    }

    /// A fast tool can cross a solid, or the cube's gripping range, within the substep that began at
    /// `start_angles`. This ends the substep at the first such pose instead.
    #[inline(always)]
    fn stop_at_skipped_contact(
        &mut self,
        start_angles: &Joints<L>,
        start_tool: &ToolPoses<L>,
        active: L::Mask,
    ) {
        let (workcell, path) = (self.workcell, [*start_angles, self.readings.angles]);
        let displacement = workcell.bound_tool_displacement(&bound_joint_travel(&path));
        let mut is_searching = active & displacement.gt_scalar(MAX_IMPACT_SPEED * SUBSTEP_SECONDS);
        if !L::any(is_searching) {
            return;
        }
        outlined!(displacement, {
            let deviation = bound_path_deviation(workcell, &path);
            is_searching =
                is_searching & contact::is_near_solid(workcell, &self.readings, start_tool, deviation);
            if !L::any(is_searching) {
                return;
            }
            // The caller handles a contact or a grip at the end of the substep.
            is_searching = is_searching & !contact::is_penetrating(workcell, &self.readings, is_searching);
            let may_skip_grip = !self.readings.is_held & !self.readings.can_grip(workcell.cell.cube);
            let interval = (displacement.splat(SAMPLE_SPACING) / displacement.clamp_min(SAMPLE_SPACING))
                .clamp_min(1.0 / MAX_SAMPLES);
            let (mut time, mut end_angles) = (interval, path[1]);
            while L::any(is_searching) {
                self.readings.angles = interpolate_path(&path, time);
                self.update_poses();
                let grips = may_skip_grip & self.readings.can_grip(workcell.cell.cube);
                let stops =
                    is_searching & (grips | contact::is_penetrating(workcell, &self.readings, is_searching));
                for (end_angle, &angle) in end_angles.iter_mut().zip(&self.readings.angles) {
                    *end_angle = L::select(stops, angle, *end_angle);
                }
                time = time + interval;
                is_searching = is_searching & !stops & time.lt_scalar(1.0);
            }
            self.readings.angles = end_angles;
            self.update_poses();
        });
    }

    /// Corrects the joint angles so that the tool is outside every solid. If the tool is jammed, the joints stay at
    /// `start_angles`. Returns the lanes that have a contact.
    #[inline(always)]
    fn resolve_contacts(
        &mut self,
        (start_angles, start_cup): (&Joints<L>, &Frame<L>),
        tool: &ToolPoses<L>,
        inverse_mass: Option<&InverseMassMatrix<L>>,
        active: L::Mask,
    ) -> L::Mask {
        let (workcell, free_angles) = (self.workcell, self.readings.angles);
        let (shift, touches) = contact::resolve_penetration(workcell, &self.readings, tool, active);
        if !L::any(touches) {
            return touches;
        }
        let goal = Frame { at: self.readings.cup.at + shift, ..self.readings.cup };
        let jacobian = Jacobian::new(&workcell.chain, &self.posture);
        let compliance = if let Some(inverse_mass) = inverse_mass {
            torque::compute_compliance(&jacobian, inverse_mass)
        } else {
            jacobian
        };
        // The correction is relative to the start pose, so that a tool held by friction does not drift through
        // rounding.
        let (mut is_jammed, mut cup, mut current_angles, mut change) =
            (touches, *start_cup, *start_angles, free_angles);
        for (change, &angle) in change.iter_mut().zip(start_angles) {
            *change = *change - angle;
        }
        for _ in 0..MAX_CORRECTIONS {
            jacobian.solve_change(&compliance, &cup, &goal, DAMPING, &mut change);
            for (index, joint) in workcell.chain.joints.iter().enumerate() {
                let angle_change = (current_angles[index] - start_angles[index] + change[index])
                    .clamp_symmetric(change[0].splat(joint.max_speed * SUBSTEP_SECONDS));
                self.readings.angles[index] = L::select(
                    is_jammed,
                    joint.clamp_angle(start_angles[index] + angle_change),
                    self.readings.angles[index],
                );
            }
            self.update_poses();
            (cup, current_angles, change) =
                (self.readings.cup, self.readings.angles, [shift.0[0].splat(0.0); MAX_JOINTS]);
            is_jammed = contact::is_penetrating(workcell, &self.readings, is_jammed);
            if !L::any(is_jammed) {
                break;
            }
        }
        for (index, joint) in workcell.chain.joints.iter().enumerate() {
            let (angle, speed) = (&mut self.readings.angles[index], &mut self.speeds[index]);
            let corrected_speed = (*speed + (*angle - free_angles[index]) * (1.0 / SUBSTEP_SECONDS))
                .clamp_symmetric(angle.splat(joint.max_speed));
            (*angle, *speed) = (
                L::select(is_jammed, start_angles[index], *angle),
                L::select(touches, corrected_speed.zero_unless(!is_jammed), *speed),
            );
        }
        for (&angle, &free_angle) in
            self.readings.angles.iter().zip(&free_angles).filter(|_| inverse_mass.is_none())
        {
            self.readings.strain = self.readings.strain + (angle - free_angle).abs().zero_unless(touches);
        }
        if L::any(is_jammed) {
            self.update_poses();
        }
        touches
    }
}

/// An upper bound on how far the tool deviates from the straight line between its positions at the ends of `path`.
#[inline(always)]
fn bound_path_deviation<L: Lanes>(workcell: &ArmWorkcell, path: &[Joints<L>]) -> L {
    let (start, end, zero) = (&path[0], &path[path.len() - 1], path[0][0].splat(0.0));
    let (mut travel, mut deviations, mut total_travel) = (*start, [zero; MAX_JOINTS], zero);
    for joint in 0..workcell.chain.joints.len() {
        let change = end[joint] - start[joint];
        for (index, angles) in path[..path.len() - 1].iter().enumerate().skip(1) {
            let interpolated = start[joint] + change * (index as f32 / (path.len() - 1) as f32);
            deviations[joint] = deviations[joint].max((angles[joint] - interpolated).abs());
        }
        (travel[joint], total_travel) = (change.abs(), total_travel + change.abs());
    }
    // A curve deviates from its chord by at most an eighth of its second derivative, which is at most
    // twice the displacement times the total rotation.
    workcell.bound_tool_displacement(&deviations)
        + workcell.bound_tool_displacement(&travel) * total_travel * 0.25
}

impl<L: Lanes> ArmSimulation<L> for BuiltinArm<'_, L> {
    #[inline(always)]
    fn get_readings(&self) -> &ArmReadings<L> {
        &self.readings
    }

    #[inline(always)]
    fn execute_command(&mut self, command: &ArmCommand<L>, live: L::Mask) -> Result<()> {
        outlined!(self.speeds[0], {
            self.path[0] = self.readings.angles;
            let may_touch = if self.workcell.mode == ControlMode::JointTorque {
                live
            } else {
                self.try_contact_free_step(command, live)
            };
            for substep in 0..if L::any(may_touch) { self.servos.substep_count } else { 0 } {
                self.simulate_substep(command, substep, may_touch);
                self.path[substep as usize + 1] = self.readings.angles;
            }
            self.contact.is_touching = self.contact.is_touching & may_touch;
            let collides =
                self.sweep.detect_collision(self.workcell, &self.path, &self.posture, &self.readings, live);
            self.readings.has_failed = self.readings.has_failed | collides;
        });
        Ok(())
    }
}
