//! Selects a domain's topics for the nodes that drive, simulate or draw a robot.

use std::path::Path;

use r2r::nav_msgs::msg::OccupancyGrid;

use super::controller::{ControllerProgram, Hardware, parameters};
use super::markers::EpisodeDrawing;
use super::node::Node;
use super::robot_sim::SimulationControl;
use super::{arm, mobile};
use crate::arm::ArmEnvironment;
use crate::arm::task::ArmTask;
use crate::common::seed::Seed;
use crate::common::{Error, Result};
use crate::controller::Interface;
use crate::episode::{InitialConditions, Recording, Setup};
use crate::gazebo::Child;
use crate::mobile::MobileEnvironment;
use crate::mobile::robot::Robot;
use crate::mobile::task::MobileTask;
use crate::run::registry::{AnyRobot, SetupConfig};

/// The robot and the sensors' interface for the controller node. An arm also needs its setup, whereas a wheeled
/// robot needs none of its worlds.
pub fn load_robot(config: &SetupConfig) -> Result<(AnyRobot, Interface, Option<Setup>)> {
    let robot = config.load_robot(Path::new(""))?.ok_or_else(|| {
        Error::input("the controller's task has no default robot: set `robot` in the file, or as a parameter")
    })?;
    if let (AnyRobot::Wheeled(wheeled), Some(task)) = (&robot, config.task.downcast::<MobileTask>()) {
        let sensor_interface = task.build_interface(wheeled);
        return Ok((robot, sensor_interface, None));
    }
    let setup = config.clone().load(Path::new(""))?;
    if config.task.downcast::<ArmTask>().is_none() && setup.sensor_interface().outputs != Robot::OUTPUTS {
        return Err(Error::input("only the outputs `left` and `right` can drive a wheeled robot"));
    }
    Ok((robot, setup.sensor_interface().clone(), Some(setup)))
}

/// Also returns the parameters that this kind of robot does not use.
pub fn connect_hardware<'a>(
    node: &'a Node,
    program: &ControllerProgram,
) -> Result<(Box<dyn Hardware + 'a>, &'static [&'static str])> {
    Ok(match program.config.task.downcast::<ArmTask>() {
        Some(_) => (Box::new(arm::hardware::ArmHardware::new(node, program)?), parameters::WHEELED_ONLY),
        None => (Box::new(mobile::hardware::WheeledHardware::new(node, program)?), parameters::ARM_ONLY),
    })
}

/// Runs the episodes of `series` one after another, on the robot's standard topics.
pub async fn simulate_robot(
    pace: &mut SimulationControl<'_>,
    setup: &Setup,
    series: Seed,
    gazebo: Option<Child>,
) -> Result<()> {
    match (setup.downcast::<MobileEnvironment>(), setup.downcast::<ArmEnvironment>()) {
        (Some(environment), _) => mobile::simulator::run_episodes(pace, environment, series, gazebo).await,
        (_, Some(environment)) => arm::simulator::run_episodes(pace, environment, series, gazebo).await,
        _ => Err(Error::Input(format!(
            "the task `{}` has no robot to simulate",
            setup.task().get_display_name()
        ))),
    }
}

pub fn draw_episode(
    setup: &Setup,
    recording: &Recording,
    conditions: &InitialConditions,
) -> Option<EpisodeDrawing> {
    let draw_mobile = |environment| mobile::markers::draw_episode(environment, recording, conditions);
    let draw_arm = |environment| arm::markers::draw_episode(environment, recording, conditions);
    setup.downcast().map(draw_mobile).or_else(|| setup.downcast().map(draw_arm))
}

pub fn draw_map(setup: &Setup, conditions: &InitialConditions) -> Option<OccupancyGrid> {
    setup.downcast::<MobileEnvironment>().and_then(|_| mobile::markers::draw_first_map(conditions))
}
