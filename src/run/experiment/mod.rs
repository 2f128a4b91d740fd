//! The experiment file. docs/experiments.md explains each key.

mod limits;

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::registry::{Cell, ControlMode, RobotSource, SetupConfig, WorldList, WorldStart};
use super::{BUILTIN_CONTROLLERS, ControllerFile};
use crate::common::embedded::{EmbeddedFiles, embed_files};
use crate::common::yaml::FormatVersion;
use crate::common::{Error, ErrorContext, Result, Source, check, to_name};
use crate::episode::faults::{BrokenSensors, FaultConfig};
use crate::episode::{Goal, Simulator, Task};
use crate::evolve::{Budget, Objective, SelectOn, Selection, esmac, esp, neat, thesis};

pub const BUILTIN_EXPERIMENTS: EmbeddedFiles = embed_files!("experiment" in "config/experiments": "phototaxis", "navigation", "come-and-go", "cued-choice", "foraging", "go-to-goal", "reach", "insert", "grab-and-insert", "grab-and-insert-team", "grab-and-insert-front", "insert-by-readings", "phototaxis-by-readings", "four-scenarios", "thesis", "gazebo-demo");

const MAX_OBJECTIVES: usize = 8;

// A key that is `None` has a default that depends on other keys. `Plan::new` fills in that default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "an experiment, with keys such as `task` and `generations`"
)]
pub struct Experiment {
    pub format: FormatVersion,
    /// The version that started the run.
    pub esmac_version: String,
    /// Names the run directory.
    pub name: Option<String>,
    pub task: Task,
    /// A built-in name, a path, or an inline robot description.
    pub robot: Option<RobotSource>,
    /// What an arm's outputs command.
    pub mode: Option<ControlMode>,
    /// An arm's surroundings.
    pub cell: Option<Cell>,
    /// Built-in names, paths of worlds or of Nav2 maps, or inline worlds. Episodes cycle through the list.
    pub worlds: Option<WorldList>,
    /// Replaces the start of every world.
    pub start: Option<WorldStart>,
    /// Adds U(-noise, noise) to each reading.
    pub noise: Option<f32>,
    pub broken_sensors: BrokenSensors,
    /// Multiplies each output by 1 - |N(0, actuation_noise)|.
    pub actuation_noise: f32,
    /// Each episode samples one of these arm joints. That joint is stopped in half of the episode's steps.
    pub malfunctioning_joints: Vec<usize>,
    /// The readings to reach. They replace the task's guidance.
    pub goal: Option<Goal>,
    pub method: String,
    /// Whether the method may use the symmetries that the task declares.
    pub symmetries: bool,
    /// A controller to start from.
    pub start_from: Option<Source<ControllerFile>>,
    pub generations: Option<u64>,
    pub population: Option<usize>,
    /// The number of episodes per genome and generation. A multiple of 16 fills the SIMD lanes.
    pub episodes: Option<u64>,
    pub select_on: SelectOn,
    pub selection: Selection,
    /// The objectives of `nsga2`: `score`, `guidance`, `size`, or a measure of the task. The prefix `-` minimises.
    pub objectives: Vec<String>,
    /// The seed of all random numbers in the run.
    pub seed: u64,
    pub simulator: Option<SimulatorMode>,
    /// With `staged`: the number of additional generations in Gazebo.
    pub gazebo_generations: u64,
    pub gazebo_episodes: Option<u64>,
    pub finals: FinalSelectionConfig,
    pub report: ReportConfig,
    pub esmac: esmac::Settings,
    pub esp: esp::Settings,
    pub neat: neat::Settings,
    pub thesis: thesis::Settings,
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            format: FormatVersion,
            esmac_version: String::new(),
            name: None,
            task: Task::default(),
            robot: None,
            mode: None,
            cell: None,
            worlds: None,
            start: None,
            noise: None,
            broken_sensors: BrokenSensors::default(),
            actuation_noise: 0.0,
            malfunctioning_joints: Vec::new(),
            goal: None,
            method: esmac::ENTRY.name.to_owned(),
            symmetries: true,
            start_from: None,
            generations: None,
            population: None,
            episodes: None,
            select_on: SelectOn::default(),
            selection: Selection::default(),
            objectives: Vec::new(),
            seed: 0,
            simulator: None,
            gazebo_generations: 0,
            gazebo_episodes: None,
            finals: FinalSelectionConfig::default(),
            report: ReportConfig::default(),
            esmac: esmac::Settings::default(),
            esp: esp::Settings::default(),
            neat: neat::Settings::default(),
            thesis: thesis::Settings::default(),
        }
    }
}

/// The simulators that a run uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SimulatorMode {
    Builtin,
    Gazebo,
    /// Evolve on the built-in simulator, then select and validate the champion in Gazebo.
    Staged,
    /// Your own evaluator nodes run all episodes.
    External,
}

impl SimulatorMode {
    /// The simulators in order of use. The last simulator gives the final score.
    pub fn list_simulators(self) -> &'static [Simulator] {
        match self {
            Self::Builtin => &[Simulator::Builtin],
            Self::Gazebo => &[Simulator::Gazebo],
            Self::External => &[Simulator::External],
            Self::Staged => &[Simulator::Builtin, Simulator::Gazebo],
        }
    }

    /// Fails if this process lacks one of the simulators. The error explains how to get that simulator.
    pub fn check_available(self) -> Result<()> {
        self.list_simulators().iter().try_for_each(|simulator| simulator.check_available())
    }
}

/// The final selection of the champion among the last generation's leaders. The episode counts are per leader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FinalSelectionConfig {
    pub builtin_episodes: u64,
    pub gazebo_finalists: usize,
    pub gazebo_episodes: u64,
}

impl Default for FinalSelectionConfig {
    fn default() -> Self {
        Self { builtin_episodes: 2048, gazebo_finalists: 8, gazebo_episodes: 20 }
    }
}

/// The number of episodes that a reported score is measured on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReportConfig {
    pub builtin_episodes: u64,
    pub gazebo_episodes: u64,
}

impl Default for ReportConfig {
    fn default() -> Self {
        Self { builtin_episodes: 1000, gazebo_episodes: 100 }
    }
}

impl ReportConfig {
    pub fn get_episode_count(&self, simulator: Simulator) -> u64 {
        match simulator {
            Simulator::Builtin | Simulator::External => self.builtin_episodes,
            Simulator::Gazebo => self.gazebo_episodes,
        }
    }
}

impl Experiment {
    /// Missing keys take their values from `default`, which is the method's budget.
    pub(super) fn resolve_budget(&self, default: Budget) -> Budget {
        Budget {
            generations: self.generations.unwrap_or(default.generations),
            population: self.population.unwrap_or(default.population),
            episodes: self.episodes.unwrap_or(default.episodes),
        }
    }

    pub(super) fn set_budget(&mut self, Budget { generations, population, episodes }: Budget) {
        (self.generations, self.population, self.episodes) =
            (Some(generations), Some(population), Some(episodes));
    }

    pub(super) fn build_setup_config(&self) -> SetupConfig {
        let Self {
            task,
            robot,
            worlds,
            start,
            mode,
            cell,
            noise,
            broken_sensors,
            actuation_noise,
            malfunctioning_joints,
            goal,
            ..
        } = self.clone();

        let faults =
            FaultConfig { broken_sensors, actuation_noise, malfunctioning_joints, broken_input: None };
        SetupConfig { task, robot, worlds, start, mode, cell, noise, faults, goal }
            .with_default_mode(ControlMode::IkVelocity)
    }

    /// Fills in the default objectives, and parses the objectives. The list is empty unless `selection` is `nsga2`.
    pub(super) fn resolve_objectives(&mut self) -> Result<Vec<Objective>> {
        match (self.selection, self.task.objectives) {
            (Selection::Merit, _) if self.objectives.is_empty() => return Ok(Vec::new()),
            (Selection::Merit, _) => return Err(Error::input("`objectives` needs `selection: nsga2`")),
            _ if !self.objectives.is_empty() => {}
            (_, task_objectives @ [_, ..]) if self.goal.is_none() => {
                self.objectives.extend(task_objectives.iter().map(|&name| name.to_owned()))
            }
            _ => self.objectives = vec![to_name(self.select_on), "size".to_owned()],
        }
        check::in_range("the number of `objectives`", self.objectives.len(), 2..=MAX_OBJECTIVES)?;
        let measures: Vec<&str> = self.task.measures.iter().map(String::as_str).collect();
        self.objectives
            .iter()
            .map(|name| Objective::parse(name, &measures).add_context("objectives"))
            .collect()
    }

    /// Resolves the experiment's relative paths against `directory`.
    pub(super) fn resolve_paths(&mut self, directory: &Path) {
        self.robot.iter_mut().for_each(|robot| robot.resolve_robot_paths(directory));
        self.worlds.iter_mut().for_each(|worlds| worlds.resolve_paths(directory));
        self.goal.iter_mut().for_each(|goal| goal.resolve_paths(directory));
        self.start_from.iter_mut().for_each(|source| source.resolve_path(directory, &BUILTIN_CONTROLLERS));
    }

    pub(super) fn get_gazebo_episodes(&self) -> u64 {
        self.gazebo_episodes.or(self.episodes).unwrap_or(4)
    }

    pub fn get_simulator_mode(&self) -> SimulatorMode {
        self.simulator.unwrap_or(if self.task.has_builtin_simulator() {
            SimulatorMode::Builtin
        } else {
            SimulatorMode::External
        })
    }

    pub(super) fn validate(&self, budget: Budget) -> Result<()> {
        self.check_budget(budget)?;
        if self.gazebo_generations > 0
            && !self.get_simulator_mode().list_simulators().contains(&Simulator::Gazebo)
        {
            return Err(Error::input("`gazebo_generations` needs the simulator `staged`"));
        }
        self.get_simulator_mode()
            .list_simulators()
            .iter()
            .try_for_each(|&simulator| self.task.check_simulator(simulator))?;
        if self.goal.is_some() && self.select_on == SelectOn::Score {
            return Err(Error::input("a `goal` gives the guidance, so `select_on: score` would ignore it"));
        }
        self.esmac.check().add_context("esmac")?;
        self.esp.check().add_context("esp")?;
        self.neat.check().add_context("neat")?;
        self.thesis.check(budget.population).add_context("thesis")
    }
}
