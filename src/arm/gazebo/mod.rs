//! An arm in Gazebo.

#[cfg(feature = "gazebo")]
pub(super) mod driver;
mod sdf;

use serde::{Deserialize, Serialize};

use super::robot::sweep::CollisionSweep;
use super::robot::{ArmCommand, ArmReadings, ArmWorkcell, ControlMode, Joints, Posture, Servos};
use super::simulation::ArmSimulation;
use crate::common::Result;
use crate::gazebo::Child;
use crate::gazebo::sdf::Physics;
use crate::lanes::Frame;

const DRIVER_NAME: &str = "arm";

#[derive(Serialize, Deserialize)]
pub struct ArmDriverArguments {
    pub home: Joints,
    pub joint_count: usize,
    pub servos: Servos,
    pub is_torque_controlled: bool,
    /// The cup's pose in the last link's frame.
    pub cup: Frame,
    pub cube_side: f32,
    pub is_held: bool,
}

#[derive(Serialize, Deserialize)]
pub struct ArmReport {
    /// The joint angles at the start of the control step and after each physics step.
    pub path: Vec<Joints>,
    pub cup: Frame,
    pub cube: Frame,
    pub is_held: bool,
    pub has_hard_impact: bool,
    pub strain: f32,
}

/// One episode of an arm, on the Gazebo server of a child process.
pub struct GazeboArm<'a> {
    child: &'a mut Child,
    workcell: &'a ArmWorkcell,
    readings: ArmReadings<f32>,
    sweep: CollisionSweep<f32>,
}

impl<'a> GazeboArm<'a> {
    /// The arm starts at rest, in the state that `readings` describe.
    pub fn new(
        child: &'a mut Child,
        workcell: &'a ArmWorkcell,
        readings: ArmReadings<f32>,
        period: f32,
    ) -> Result<Self> {
        // With `bullet`, an arm's contacts are not reproducible.
        let physics = Physics { time_step: sdf::PHYSICS_STEP, collision_detector: "ode" };
        let start = ArmDriverArguments {
            home: workcell.home,
            joint_count: readings.joint_count,
            servos: Servos::new(workcell, period, sdf::PHYSICS_STEP),
            is_torque_controlled: workcell.mode == ControlMode::JointTorque,
            cup: workcell.chain.cup,
            cube_side: workcell.cell.cube,
            is_held: readings.is_held,
        };
        child.begin_episode(physics, DRIVER_NAME, sdf::build_models(workcell, &readings), &start)?;
        Ok(Self { child, workcell, sweep: CollisionSweep::new(workcell, &readings), readings })
    }
}

impl ArmSimulation<f32> for GazeboArm<'_> {
    fn get_readings(&self) -> &ArmReadings<f32> {
        &self.readings
    }

    fn execute_command(&mut self, command: &ArmCommand, _live: bool) -> Result<()> {
        let ArmReport { path, cup, cube, is_held, has_hard_impact, strain } =
            self.child.take_step(Vec::new(), command)?;
        let angles = path.last().copied().unwrap_or(self.readings.angles);
        self.readings = ArmReadings { angles, cup, cube, is_held, strain, ..self.readings };
        let posture = Posture::new(&self.workcell.chain, &angles);
        let collides = self.sweep.detect_collision(self.workcell, &path, &posture, &self.readings, true);
        self.readings.has_failed |= has_hard_impact || collides;
        Ok(())
    }
}
