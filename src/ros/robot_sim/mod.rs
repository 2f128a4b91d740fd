//! The `robot_sim` node: runs either simulator as a robot with the standard topics that docs/hardware.md lists.

mod control;
mod display;
pub(super) mod transforms;

use std::path::Path;

pub(super) use self::control::SimulationControl;
pub(super) use self::display::SceneDisplay;
use super::node::{Declaration, Discovery, Node, NodeOptions, Parameters};
use super::registry;
use crate::common::seed::Seed;
use crate::common::{Error, ErrorContext, Result, from_name};
use crate::episode::{Setup, Simulator};
use crate::gazebo::Child;
use crate::run::registry::{ControlMode, SetupConfig};
use crate::run::{self, ControllerFile, SetupOverrides};

const OPTIONS: NodeOptions = NodeOptions {
    name: "robot_sim",
    has_unique_name: false,
    namespace: "/",
    parameters: &[
        Declaration::text(
            "controller",
            "",
            "A controller file, which gives the robot, the task and the worlds.",
        ),
        Declaration::text("robot", "", "A built-in robot's name, or a file. Default: the controller's."),
        Declaration::text("task", "", "A task's name. Default: the controller's."),
        Declaration::text(
            "world",
            "",
            "A built-in world's name, a world file or a Nav2 map. Default: the controller's.",
        ),
        Declaration::text("simulator", "builtin", "builtin or gazebo. With `gui`, the default is gazebo."),
        Declaration::integer(
            "seed",
            0,
            [0, i64::MAX],
            "The episodes are those of `esmac evaluate` with this seed.",
        ),
        Declaration::bool("gui", "Open Gazebo's window."),
        Declaration::bool("stamped", "Subscribe to TwistStamped instead of Twist."),
        Declaration::bool("lockstep", "Step as soon as a command arrives, and not in real time.").writable(),
    ],
    discovery: Discovery::Localhost,
    commands_robot: false,
};

pub fn main() -> Result<()> {
    Node::run(&OPTIONS, |node| node.block_on(run_node(node)))
}

async fn run_node(node: &Node) -> Result<()> {
    let parameters = node.get_parameters();
    let (setup, gazebo) = (read_setup(parameters)?, choose_gazebo(parameters)?);
    let seed = parameters.get_given_text("seed").map_or(Ok(0), |text| text.parse()).map_err(Error::input)?;
    let (series, mut control) = (run::derive_report_seed(Seed(seed)), SimulationControl::new(node)?);
    registry::simulate_robot(&mut control, &setup, series, gazebo).await
}

fn read_setup(parameters: &Parameters) -> Result<Setup> {
    let choice = SetupOverrides {
        task: parameters
            .get_given_text("task")
            .as_deref()
            .map(from_name)
            .transpose()
            .add_context("parameter `task`")?,
        robot: parameters.get_given_text("robot"),
        worlds: parameters.get_given_text("world").into_iter().collect(),
        ..SetupOverrides::default()
    };
    let source = parameters.get_given_text("controller");
    let source = source.as_deref();
    let file = source.map(ControllerFile::load_with_resolved_paths).transpose()?.unwrap_or_default();
    let config = SetupConfig { mode: None, ..file.build_setup_config(&choice) };
    config.task.check_simulator(Simulator::Builtin)?;
    config
        .with_default_mode(ControlMode::JointPosition)
        .load(Path::new(""))
        .add_context(source.unwrap_or("parameters"))
}

fn choose_gazebo(parameters: &Parameters) -> Result<Option<Child>> {
    let has_window = parameters.get_bool("gui");
    if has_window {
        parameters.set_default("simulator", "gazebo");
    }
    let simulator = from_name(&parameters.get_text("simulator")).add_context("parameter `simulator`")?;
    Simulator::check_available(simulator)?;
    let executable = std::env::current_exe().map_err(Error::failed)?.with_file_name("esmac");
    match (simulator, has_window) {
        (Simulator::Gazebo, _) => Ok(Some(Child::new(&executable, has_window))),
        (_, true) => Err(Error::input("`gui` is Gazebo's window, so it needs the simulator `gazebo`")),
        (_, false) => Ok(None),
    }
}
