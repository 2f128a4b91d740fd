//! An arm in its cell, and its task.

use std::ops::Range;
use std::sync::Arc;

use super::builtin::BuiltinArm;
use super::cell::{Cell, Placement};
use super::gazebo::GazeboArm;
use super::robot::{ArmReadings, ArmWorkcell, CONTROL_PERIOD, CommandGenerator};
use super::simulation::{ArmSimulation, DrivenArm};
use super::task::{ArmReferee, ArmTask};
use crate::common::seed::Seed;
use crate::common::{Error, Result};
use crate::controller::Interface;
use crate::episode::{Conditions, DomainKeys, Environment, Episodes, Outcome, Quantity, RobotSummary};
use crate::gazebo::Child;
use crate::lanes::{InstructionSet, Kernel, Lanes};

/// The initial conditions of this environment are a `Vec<Placement>`.
#[derive(Clone)]
pub struct ArmEnvironment {
    pub task: ArmTask,
    pub workcell: ArmWorkcell,
}

impl ArmEnvironment {
    pub(super) fn load(task: ArmTask, keys: &mut DomainKeys) -> Result<Self> {
        let file = keys.take().ok_or_else(|| {
            Error::Input(format!("the task `{}` needs an arm, such as `iiwa14`", task.get_name()))
        })?;
        let mode = keys.take().ok_or_else(|| {
            Error::input(
                "an arm needs a `mode`: joint-position, joint-velocity, joint-torque, ik-position or ik-velocity",
            )
        })?;
        Ok(Self { task, workcell: ArmWorkcell::new(file, keys.take().unwrap_or_default(), mode)? })
    }

    #[inline(always)]
    fn build_readings<L: Lanes>(&self, zero: L, episodes: &Episodes, lanes: Range<usize>) -> ArmReadings<L> {
        self.task.build_initial_readings(
            zero,
            &self.workcell,
            &episodes.conditions.get::<Vec<Placement>>()[lanes],
        )
    }

    #[inline(always)]
    fn run_lanes<L: Lanes>(
        &self,
        zero: L,
        episodes: &Episodes,
        arm: impl ArmSimulation<L>,
        lanes: Range<usize>,
    ) -> Result<Vec<Outcome>> {
        let (Episodes { setup, conditions, .. }, workcell) = (episodes, &self.workcell);
        let (seeds, placements) =
            (&conditions.seeds[lanes.clone()], &conditions.get::<Vec<Placement>>()[lanes.clone()]);
        let latency = zero.gather(placements, |placement| placement.latency);
        let command_generator = CommandGenerator::new(
            workcell,
            &arm.get_readings().angles,
            latency,
            &setup.faults().malfunctioning_joints,
            seeds,
        );
        let mut referee = ArmReferee::new(zero, self.task, workcell, setup.noise(), placements, seeds);
        episodes.run_lanes(zero, DrivenArm { workcell, command_generator, arm }, &mut referee, lanes)
    }
}

impl Environment for ArmEnvironment {
    fn build_interface(&self) -> Interface {
        self.task.build_interface(&self.workcell)
    }

    fn run_builtin(&self, episodes: &Episodes, instruction_set: InstructionSet) -> Result<Vec<Outcome>> {
        instruction_set.run(ArmKernel { environment: self, episodes })
    }

    fn run_in_gazebo(&self, episodes: &Episodes, child: &mut Child) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        for lanes in episodes.split_into_vectors(1) {
            let arm = GazeboArm::new(
                child,
                &self.workcell,
                self.build_readings(0.0, episodes, lanes.clone()),
                CONTROL_PERIOD,
            )?;
            outcomes.extend(self.run_lanes(0.0, episodes, arm, lanes)?);
        }
        Ok(outcomes)
    }

    fn sample_conditions(&self, episodes: &[(u64, Seed)]) -> Result<Conditions> {
        Ok(Box::new(
            episodes.iter().map(|&(_, seed)| self.workcell.cell.sample_placement(seed)).collect::<Vec<_>>(),
        ))
    }

    fn get_keys(&self) -> DomainKeys {
        let ArmWorkcell { file, mode, cell, .. } = &self.workcell;
        DomainKeys::default()
            .with("robot", Some(file.clone()))
            .with("mode", Some(*mode))
            .with("cell", Some(Cell::from(*cell)))
    }

    fn get_robot(&self) -> Option<RobotSummary<'_>> {
        Some(RobotSummary {
            name: &self.workcell.file.name,
            control_rate: Quantity::fixed(1.0 / CONTROL_PERIOD),
        })
    }

    fn count_joints(&self) -> usize {
        self.workcell.chain.joints.len()
    }

    fn list_pose_names(&self) -> Vec<String> {
        self.workcell.list_pose_names()
    }

    fn add_latency(&self, seconds: f32) -> Option<Arc<dyn Environment>> {
        let mut delayed = self.clone();
        delayed.workcell.cell.latency = self.workcell.cell.latency.shift(seconds);
        Some(Arc::new(delayed))
    }
}

struct ArmKernel<'a> {
    environment: &'a ArmEnvironment,
    episodes: &'a Episodes<'a>,
}

impl Kernel for ArmKernel<'_> {
    type Output = Result<Vec<Outcome>>;

    #[inline(always)]
    fn run<L: Lanes>(self, zero: L) -> Self::Output {
        let (Self { environment, episodes }, mut outcomes) = (self, Vec::new());
        for lanes in episodes.split_into_vectors(L::WIDTH) {
            let readings = environment.build_readings(zero, episodes, lanes.clone());
            let arm = BuiltinArm::new(&environment.workcell, readings, CONTROL_PERIOD);
            outcomes.extend(environment.run_lanes(zero, episodes, arm, lanes)?);
        }
        Ok(outcomes)
    }
}
