//! The controller file: a controller, and the robot, task and worlds that it is for.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Plan;
use super::experiment::ReportConfig;
use super::registry::{AnyRobot, BUILTIN_ROBOTS, Cell, ControlMode, RobotSource, SetupConfig, WorldList};
use crate::common::embedded::{EmbeddedFiles, embed_files};
use crate::common::yaml::{self, FormatVersion};
use crate::common::{Error, ErrorContext, Result, Source, files, to_name};
use crate::controller::text::{self, NetworkText, Networks, Perceptrons, States};
use crate::controller::{Controller, Interface, TeamDesign, TieBreak};
use crate::episode::faults::{BrokenSensors, FaultConfig};
use crate::episode::{Goal, Setup, Simulator, Task};

pub const BUILTIN_CONTROLLERS: EmbeddedFiles =
    embed_files!("controller" in "config/controllers": "seek-and-avoid", "thesis-seed", "line-up-and-seat");

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a controller, with keys such as `robot` and `states`")]
pub struct ControllerFile {
    format: FormatVersion,
    pub robot: Option<RobotSource>,
    /// What an arm's outputs command. This key is required for an arm.
    pub mode: Option<ControlMode>,
    kind: ControllerKind,
    task: Option<Task>,
    pub worlds: Option<WorldList>,
    pub cell: Option<Cell>,
    pub noise: Option<f32>,
    /// The readings that define the guidance. With `as_inputs`, the controller receives them as additional inputs.
    goal: Option<Goal>,
    /// This and the next two keys are the faults that `esmac evaluate` injects, as in an experiment.
    #[serde(skip_serializing_if = "Option::is_none")]
    broken_sensors: Option<BrokenSensors>,
    #[serde(skip_serializing_if = "Option::is_none")]
    actuation_noise: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    malfunctioning_joints: Option<Vec<usize>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) report: Option<RecordedReport>,
    start: Option<String>,
    ties: TieBreak,
    states: States,
    hidden: Perceptrons,
    outputs: Perceptrons,
    design: Option<TeamDesign>,
    networks: Networks,
    planner: Option<NetworkText>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum ControllerKind {
    #[default]
    StateMachine,
    Network,
    Team,
}

/// The seed and the episode counts of the report of a champion's run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RecordedReport {
    seed: u64,
    builtin_episodes: u64,
    gazebo_episodes: u64,
}

/// A user's overrides of the setup that a controller file records.
#[derive(Default)]
pub struct SetupOverrides {
    pub task: Option<Task>,
    pub robot: Option<String>,
    pub worlds: Vec<String>,
    pub noise: Option<f32>,
    pub stuck_sensors: Option<u32>,
    pub random_sensors: Option<u32>,
    pub actuation_noise: Option<f32>,
    pub malfunctioning_joints: Option<Vec<usize>>,
}

/// The keys that let `evaluate` run a champion with no flag.
#[derive(Serialize)]
struct TrainingSetup<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    robot: Option<&'a RobotSource>,
    task: &'a Task,
    noise: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    worlds: &'a Option<WorldList>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cell: Option<Cell>,
    #[serde(skip_serializing_if = "Option::is_none")]
    goal: Option<&'a Goal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    broken_sensors: Option<BrokenSensors>,
    #[serde(skip_serializing_if = "Option::is_none")]
    actuation_noise: Option<f32>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    malfunctioning_joints: &'a [usize],
    report: RecordedReport,
}

impl ControllerFile {
    /// `source` is a built-in name, or a path relative to `directory`.
    pub fn load(source: &str, directory: &Path) -> Result<Self> {
        Self::parse(&BUILTIN_CONTROLLERS.read(source, directory)?)
            .add_context(directory.join(source).display())
    }

    /// Paths in the file are relative to the file. They are converted to be relative to the working directory,
    /// like command-line paths.
    pub fn load_with_resolved_paths(source: &str) -> Result<Self> {
        let (mut file, path) =
            (Self::load(source, Path::new(""))?, files::expand_home(source, Path::new("")));
        file.resolve_paths(path.parent().unwrap_or(Path::new("")));
        Ok(file)
    }

    /// Resolves the file's relative paths against `directory`.
    pub(super) fn resolve_paths(&mut self, directory: &Path) {
        self.robot.iter_mut().for_each(|robot| robot.resolve_robot_paths(directory));
        self.worlds.iter_mut().for_each(|worlds| worlds.resolve_paths(directory));
        self.goal.iter_mut().for_each(|goal| goal.resolve_paths(directory));
    }

    /// Replaces the robot's path, which is relative to `directory`, with the robot's description.
    pub(super) fn embed_robot(&mut self, directory: &Path) -> Result<()> {
        self.robot = self
            .robot
            .as_ref()
            .map(|robot| load_original_robot(robot, directory))
            .transpose()?
            .map(RobotSource::from_robot);
        Ok(())
    }

    /// Loads the controller `source`, a built-in name or a path, with the setup that its file records.
    pub fn open(source: &str, overrides: &SetupOverrides) -> Result<(Controller, Setup)> {
        Self::load_with_resolved_paths(source)?.load_setup(overrides).add_context(source)
    }

    /// As [`Self::open`], for a file whose paths are already resolved.
    pub fn load_setup(&self, overrides: &SetupOverrides) -> Result<(Controller, Setup)> {
        let keeps_worlds = overrides.task.is_some() && overrides.worlds.is_empty() && self.worlds.is_some();
        let setup = self.build_setup_config(overrides).load(Path::new("")).map_err(|error| match error {
            Error::Input(cause) if keeps_worlds => Error::Input(format!(
                "{cause}. The controller's `worlds` apply to another task too, unless --world names others"
            )),
            error => error,
        })?;
        let controller = self.build_controller(setup.interface())?;
        if overrides.robot.is_some() {
            self.check_setup(&controller, &setup)?;
        }
        Ok((controller, setup))
    }

    /// Rejects `robot` if an input that `controller` reads, or a joint that it drives, means something else there
    /// than on this file's robot. `controller` is this file's, for `interface`, and the file's paths are resolved.
    /// A file without the key `robot` is for any robot.
    pub fn check_robot(
        &self,
        controller: &Controller,
        interface: &Interface,
        robot: &AnyRobot,
    ) -> Result<()> {
        let Some(source) = &self.robot else { return Ok(()) };
        let original = load_original_robot(source, Path::new(""))?;
        original.check_compatibility(robot, controller, interface, self.mode)
    }

    /// As [`Self::check_robot`], for the robot of `setup`.
    pub(super) fn check_setup(&self, controller: &Controller, setup: &Setup) -> Result<()> {
        let robot = AnyRobot::take_from(&mut setup.environment().get_keys());
        robot.map_or(Ok(()), |robot| self.check_robot(controller, setup.interface(), &robot))
    }

    /// The number of episodes in the report of this champion's run, if `seed` is the seed of that run.
    pub fn get_report_episodes(&self, seed: u64, simulator: Simulator) -> Option<u64> {
        let &RecordedReport { builtin_episodes, gazebo_episodes, .. } =
            self.report.as_ref().filter(|report| report.seed == seed)?;
        Some(ReportConfig { builtin_episodes, gazebo_episodes }.get_episode_count(simulator))
    }

    /// The recorded setup with `overrides` applied. Its paths are relative to the working directory.
    pub fn build_setup_config(&self, overrides: &SetupOverrides) -> SetupConfig {
        let recorded_task = self.task.clone().unwrap_or_else(|| SetupConfig::choose_default_task(self.mode));
        let task = overrides.task.clone().unwrap_or_else(|| recorded_task.clone());
        let given_worlds =
            Some(WorldList::from_names(&overrides.worlds)).filter(|worlds| !worlds.0.is_empty());
        let recorded_sensors = self.broken_sensors.unwrap_or_default();
        let malfunctioning_joints =
            overrides.malfunctioning_joints.as_ref().or(self.malfunctioning_joints.as_ref());
        SetupConfig {
            robot: overrides.robot.clone().map(Source::Named).or(self.robot.clone()),
            worlds: given_worlds.or(self.worlds.clone()),
            start: None,
            noise: overrides.noise.or(self.noise),
            mode: self.mode,
            cell: self.cell,
            // A goal without `as_inputs` only replaces the guidance of the recorded task.
            goal: self.goal.clone().filter(|goal| goal.as_inputs || task == recorded_task),
            faults: FaultConfig {
                broken_sensors: BrokenSensors {
                    stuck: overrides.stuck_sensors.unwrap_or(recorded_sensors.stuck),
                    random: overrides.random_sensors.unwrap_or(recorded_sensors.random),
                },
                actuation_noise: overrides.actuation_noise.or(self.actuation_noise).unwrap_or(0.0),
                malfunctioning_joints: malfunctioning_joints.cloned().unwrap_or_default(),
                broken_input: None,
            },
            task,
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        // Another robot's file has other keys, and an error about those keys would hide the real cause.
        #[derive(Deserialize)]
        #[serde(expecting = "a controller, with keys such as `robot` and `states`")]
        struct FileHeader {
            #[expect(dead_code, reason = "reading it is the check")]
            format: Option<FormatVersion>,
            robot: Option<RobotSource>,
        }
        if let Some(Source::Named(name)) = yaml::parse::<FileHeader>(text)?.robot
            && !name.contains(['/', '.'])
        {
            BUILTIN_ROBOTS.read(&name, Path::new(""))?;
        }
        let file: Self = yaml::parse(text)?;
        file.noise.map_or(Ok(()), Setup::check_noise)?;
        Ok(file)
    }

    /// Builds the controller, and checks its input and output names against `interface`.
    pub fn build_controller(&self, interface: &Interface) -> Result<Controller> {
        let is_team = self.design.is_some() || !self.networks.is_empty() || self.planner.is_some();
        for (kind, keys, are_present) in [
            (
                ControllerKind::StateMachine,
                "`states` and `start`",
                !self.states.is_empty() || self.start.is_some(),
            ),
            (
                ControllerKind::Network,
                "`hidden` and `outputs` at the top",
                !self.hidden.is_empty() || !self.outputs.is_empty(),
            ),
            (ControllerKind::Team, "`design`, `networks` and `planner`", is_team),
        ] {
            if are_present && kind != self.kind {
                return Err(Error::Input(format!("{keys} need `kind: {}`", to_name(kind))));
            }
        }
        let controller = match self.kind {
            ControllerKind::StateMachine => Controller::Machine(text::read_machine(
                self.start.as_deref(),
                self.ties,
                &self.states,
                interface,
            )?),
            ControllerKind::Network => {
                Controller::Network(text::read_network(&self.hidden, &self.outputs, interface)?)
            }
            ControllerKind::Team => {
                let build_missing_design_error = || {
                    Error::input("a team needs a `design`: self-regulating, input-grounded or asn-assisted")
                };
                let design = self.design.ok_or_else(build_missing_design_error)?;
                Controller::Team(text::read_team(design, &self.networks, self.planner.as_ref(), interface)?)
            }
        };
        controller.check(interface).map(|()| controller)
    }

    /// The text of the file for a controller that this plan evolved.
    pub fn format_champion(
        controller: &Controller,
        Plan { experiment, setup, champion_cell, .. }: &Plan,
    ) -> String {
        let kind = match controller {
            Controller::Machine(_) => ControllerKind::StateMachine,
            Controller::Network(_) => ControllerKind::Network,
            Controller::Team(_) => ControllerKind::Team,
        };
        let (format, kind) = (FormatVersion::CURRENT, to_name(kind));
        // A robot's whole description would push the controller off the first screen.
        let (mut robot_line, inline_robot) = match &experiment.robot {
            Some(Source::Named(name)) => (format!("robot: {name}\n"), None),
            inline_robot => (String::new(), inline_robot.as_ref()),
        };
        robot_line.extend(experiment.mode.map(|mode| format!("mode: {}\n", to_name(mode))));
        let training_setup = yaml::to_text(&TrainingSetup {
            robot: inline_robot,
            task: setup.task(),
            noise: setup.noise(),
            worlds: &experiment.worlds,
            cell: *champion_cell,
            goal: experiment.goal.as_ref(),
            broken_sensors: Some(experiment.broken_sensors)
                .filter(|sensors| *sensors != BrokenSensors::default()),
            actuation_noise: Some(experiment.actuation_noise).filter(|&deviation| deviation != 0.0),
            malfunctioning_joints: &experiment.malfunctioning_joints,
            report: RecordedReport {
                seed: experiment.seed,
                builtin_episodes: experiment.report.builtin_episodes,
                gazebo_episodes: experiment.report.gazebo_episodes,
            },
        });
        let body = text::format_controller(controller, setup.interface());
        format!("format: {format}\n{robot_line}kind: {kind}\n{body}\n{training_setup}")
    }
}

/// Loads a controller's own robot, to compare it with the robot that the controller is to run on.
fn load_original_robot(source: &RobotSource, directory: &Path) -> Result<AnyRobot> {
    source.load(directory).map_err(|error| match error {
        Error::Input(cause) => Error::Input(format!(
            "cannot compare the controller's `robot` with the given robot: {cause}. Set `robot` in the controller file \
             to the robot that it was made for, or remove that key to run it on any robot without this check"
        )),
        error => error,
    })
}
