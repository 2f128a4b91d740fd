use std::path::Path;

use super::registry::{Cell, CellLayout, SetupConfig};
use super::{BUILTIN_EXPERIMENTS, ControllerFile, Experiment, Override, SimulatorMode};
use crate::common::seed::Seed;
use crate::common::{Error, ErrorContext, Result, Source, VERSION, files, yaml};
use crate::controller::{Controller, Symmetries};
use crate::episode::{Setup, Simulator};
use crate::evolve::{self, Budget, Method, Objective, Problem};

/// An experiment that is ready to run: checked, with every default filled in and every file read. The exception is
/// `experiment.cell`, which keeps only the given keys, so that the others can be fitted to another arm.
#[derive(Clone)]
pub struct Plan {
    pub experiment: Experiment,
    pub setup: Setup,
    pub budget: Budget,
    pub objectives: Vec<Objective>,
    pub(super) start_from: Option<Controller>,
    /// The `cell` key of its champions.
    pub(super) champion_cell: Option<Cell>,
}

impl Plan {
    /// `source` is a built-in name or a path. `default_staging` is called only if nothing else selects a simulator.
    pub fn load(
        source: &str,
        overrides: &[Override],
        default_staging: impl FnOnce() -> SimulatorMode,
    ) -> Result<Self> {
        let mut experiment = Self::read_experiment(source, Path::new(""))?;
        let mut context = source.to_owned();
        for (index, key_override) in overrides.iter().enumerate() {
            experiment = key_override.apply(&experiment).add_context(source)?;
            context += &format!("{} {key_override}", if index == 0 { " with" } else { "," });
        }
        if experiment.task.simulators.contains(&Simulator::Gazebo) {
            experiment.simulator.get_or_insert_with(default_staging);
        }
        Self::new(experiment, Path::new("")).and_then(Self::check_start_robot).add_context(context)
    }

    /// Rejects an inline `start_from` whose inputs mean something else on this robot, and copies in the robot that it
    /// names. This is not part of `new`, which also opens the runs that esmac 0.2.0 started without this check.
    fn check_start_robot(mut self) -> Result<Self> {
        if let (Some(Source::Inline(file)), Some(controller)) =
            (&mut self.experiment.start_from, &self.start_from)
        {
            file.embed_robot(Path::new("")).add_context("start_from")?;
            file.check_setup(controller, &self.setup).add_context("start_from")?;
        }
        Ok(self)
    }

    /// Reads the experiment `source`: a built-in name, or a path relative to `directory`. Paths in the file are
    /// relative to the file. They are converted to be relative to the working directory, like command-line paths.
    pub(super) fn read_experiment(source: &str, directory: &Path) -> Result<Experiment> {
        let path = files::expand_home(source, directory);
        let mut experiment: Experiment =
            yaml::parse(&BUILTIN_EXPERIMENTS.read(source, directory)?).add_context(path.display())?;
        experiment.name.get_or_insert_with(|| path.file_stem().unwrap_or_default().display().to_string());
        let is_from_run = !std::mem::replace(&mut experiment.esmac_version, VERSION.to_owned()).is_empty();
        let directory = path.parent().unwrap_or(Path::new(""));
        experiment.resolve_paths(directory);
        if let Some(Source::Inline(file)) = &mut experiment.start_from {
            file.robot.iter_mut().for_each(|robot| robot.resolve_robot_paths(directory));
            // A run of esmac 0.2.0 copied the controller without the robot file that it names.
            file.robot.take_if(|robot| is_from_run && robot.load(Path::new("")).is_err());
        }
        Ok(experiment)
    }

    /// The experiment's relative paths are resolved against `directory`.
    pub fn new(mut experiment: Experiment, directory: &Path) -> Result<Self> {
        let budget = experiment.resolve_budget(evolve::find_method(&experiment.method)?.budget);
        experiment.validate(budget)?;
        let objectives = experiment.resolve_objectives()?;
        let setup = experiment.build_setup_config().load(directory)?;
        experiment.check_memory(budget, &setup)?;

        let SetupConfig { robot, worlds, start, mode, noise, goal, .. } = SetupConfig::describe(&setup);
        let mut start_from = None;
        if let Some(source) = &mut experiment.start_from {
            let (mut file, context) = match source {
                Source::Named(name) => (ControllerFile::load(name, directory)?, name.clone()),
                Source::Inline(file) => (file.clone(), "start_from".to_owned()),
            };
            if file.mode != mode {
                return Err(Error::input("the controller's `mode` is not the experiment's"))
                    .add_context(context);
            }
            let controller = file.build_controller(setup.interface()).add_context(&context)?;
            if let Source::Named(name) = source {
                let path = files::expand_home(name, directory);
                file.embed_robot(path.parent().unwrap_or(Path::new(""))).add_context(&context)?;
                file.check_setup(&controller, &setup).add_context(context).add_context("start_from")?;
            }
            start_from = Some(controller);
            *source = Source::Inline(file);
        }

        let cell = experiment.cell.filter(|cell| *cell != Cell::default());
        // A run of esmac 0.2.0 stores the whole built-in cell, which is the default only for the built-in arm.
        let is_builtin_robot = matches!(robot, Some(Source::Named(_)));
        let champion_cell = cell.filter(|cell| !(is_builtin_robot && *cell == CellLayout::default().into()));
        experiment = Experiment { robot, worlds, start, mode, cell, noise, goal, ..experiment };
        experiment.simulator = Some(experiment.get_simulator_mode());
        experiment.gazebo_episodes = Some(experiment.get_gazebo_episodes());
        experiment.set_budget(budget);
        files::check_readable(&yaml::to_text(&experiment))?;
        let plan = Self { experiment, setup, budget, objectives, start_from, champion_cell };
        // The method is checked here, so that the error names the experiment and a study fails before its first run.
        match (&plan.start_from, &plan.objectives[..]) {
            (Some(_), []) => plan.build_method().map(drop).add_context("start_from")?,
            (_, [_, ..]) => plan.build_method().map(drop)?,
            (None, []) => {}
        }
        Ok(plan)
    }

    pub fn get_seed(&self) -> Seed {
        Seed(self.experiment.seed)
    }

    pub fn build_method(&self) -> Result<Box<dyn Method>> {
        (evolve::find_method(&self.experiment.method)?.build)(self.build_problem())
    }

    pub fn build_problem(&self) -> Problem {
        let mut interface = self.setup.interface().clone();
        if !self.experiment.symmetries {
            interface.symmetries = Symmetries::default();
        } else if matches!(self.experiment.esmac_version.as_str(), "0.1.0" | "0.2.0") {
            // These versions derived the symmetries from the names, and the run's checkpoint depends on them.
            interface.symmetries = interface.parse_symmetries();
        }
        Problem {
            interface,
            population: self.budget.population,
            select_on: self.experiment.select_on,
            seed: self.get_seed().named("method"),
            start_from: self.start_from.clone(),
            esmac: self.experiment.esmac.clone(),
            objectives: self.objectives.clone(),
            esp: self.experiment.esp.clone(),
            neat: self.experiment.neat.clone(),
            thesis: self.experiment.thesis.clone(),
        }
    }

    /// The number of episodes per genome and generation on `simulator`.
    pub fn get_episodes_per_genome(&self, simulator: Simulator) -> u64 {
        match simulator {
            Simulator::Builtin | Simulator::External => self.budget.episodes,
            Simulator::Gazebo => self.experiment.get_gazebo_episodes(),
        }
    }

    /// Each simulator that evolution runs on, with the total number of generations at the end of its stage.
    pub fn list_stages(&self) -> Vec<(Simulator, u64)> {
        let (generations, gazebo_generations) = (self.budget.generations, self.experiment.gazebo_generations);
        let gazebo_stage = (Simulator::Gazebo, generations + gazebo_generations);
        match self.experiment.get_simulator_mode() {
            SimulatorMode::Gazebo => vec![gazebo_stage],
            SimulatorMode::External => vec![(Simulator::External, generations)],
            SimulatorMode::Staged if gazebo_generations > 0 => {
                vec![(Simulator::Builtin, generations), gazebo_stage]
            }
            SimulatorMode::Staged | SimulatorMode::Builtin => vec![(Simulator::Builtin, generations)],
        }
    }
}
