//! The study file. docs/studies.md explains each key.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_yaml::Value;

use crate::common::embedded::{EmbeddedFiles, embed_files};
use crate::common::yaml::{self, FormatVersion};
use crate::common::{Error, ErrorContext, Result, Source, VERSION, check};
use crate::episode::faults::{BrokenSensors, FaultConfig};
use crate::episode::{Setup, Simulator};
use crate::evolve;
use crate::run::registry::{SetupConfig, WorldList, WorldStart};
use crate::run::{Experiment, Override, Plan};

pub const BUILTIN_STUDIES: EmbeddedFiles = embed_files!("study" in "config/studies": "thesis-phototaxis", "thesis-come-and-go", "thesis-future-work", "foraging", "arm-modes", "arm-networks", "arm-reach-starts", "arm-noise", "arm-tasks", "arm-insert-modes", "arm-insert-starts", "arm-grabbing", "planning-insert", "planning-grab", "planning-objectives");

/// The test that every study has: new episodes of the experiment's own worlds.
pub const TRAINING_TEST: &str = "training worlds";

const MAX_SEEDS: u64 = 10_000;
const MAX_VARIANTS: usize = 100;
/// Every run's statistics are in memory at the end.
const MAX_RUNS: u64 = 20_000;
const MAX_TESTS: usize = 100;
const MAX_TEST_EPISODES: u64 = 1_000_000;

/// Dotted keys of an experiment, and their values.
type Changes = IndexMap<String, Value>;

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a study, with keys such as `experiment` and `methods`")]
struct StudyFile {
    format: FormatVersion,
    experiment: Source<Experiment>,
    set: Changes,
    seeds: u64,
    methods: Vec<String>,
    variants: IndexMap<String, Changes>,
    tests: IndexMap<String, TestFile>,
}

impl Default for StudyFile {
    fn default() -> Self {
        let experiment = Source::Named("phototaxis".to_owned());
        Self {
            format: FormatVersion,
            experiment,
            set: Changes::new(),
            seeds: 10,
            methods: Vec::new(),
            variants: IndexMap::new(),
            tests: IndexMap::new(),
        }
    }
}

/// An omitted key has the experiment's value.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a test such as {worlds: scenario-5, noise: 0}")]
struct TestFile {
    #[serde(skip_serializing_if = "Option::is_none")]
    worlds: Option<WorldList>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<WorldStart>,
    #[serde(skip_serializing_if = "Option::is_none")]
    noise: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    broken_sensors: Option<BrokenSensors>,
    #[serde(skip_serializing_if = "Option::is_none")]
    actuation_noise: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    malfunctioning_joints: Option<Vec<usize>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    simulator: Option<Simulator>,
    #[serde(skip_serializing_if = "Option::is_none")]
    episodes: Option<u64>,
}

/// Episodes that every champion of a study is scored on.
pub struct StudyTest {
    pub name: String,
    pub setup: Setup,
    pub simulator: Simulator,
    pub episode_count: u64,
    /// The keys that the study gives, with the worlds copied in.
    file: TestFile,
}

/// A study that is ready to run.
pub struct Study {
    pub name: String,
    pub seeds: u64,
    pub variants: IndexMap<String, Plan>,
    /// The first is [`TRAINING_TEST`].
    pub tests: Vec<StudyTest>,
    /// The base experiment of the variants and the tests, with every default filled in and every file copied in.
    experiment: Experiment,
}

impl Study {
    /// `source` is a built-in name or a path. An override of `seeds` applies to the study, and the other
    /// `overrides` apply to its experiment.
    pub fn load(source: &str, overrides: &[Override]) -> Result<Self> {
        let mut file: StudyFile =
            yaml::parse(&BUILTIN_STUDIES.read(source, Path::new(""))?).add_context(source)?;
        let (seeds, overrides): (Vec<_>, Vec<_>) =
            overrides.iter().partition(|key_override| key_override.key == "seeds");
        for key_override in seeds {
            file.seeds = key_override.parse()?;
        }
        // The path is made absolute, because the experiment's paths and the study's are relative to different files.
        let path = std::path::absolute(source).map_err(Error::input)?;
        let name = path.file_stem().unwrap_or_default().display().to_string();
        Self::new(name, file, path.parent().unwrap_or(&path), &overrides).add_context(source)
    }

    fn new(name: String, file: StudyFile, directory: &Path, overrides: &[&Override]) -> Result<Self> {
        check::in_range("`seeds`", file.seeds, 1..=MAX_SEEDS)?;
        let variant_count = file.methods.len() + file.variants.len();
        check::in_range("the number of `methods` and `variants`", variant_count, 1..=MAX_VARIANTS)?;
        check::in_range("`seeds` x the number of variants", file.seeds * variant_count as u64, 1..=MAX_RUNS)?;
        let custom_test_count = file.tests.keys().filter(|&name| name != TRAINING_TEST).count();
        check::in_range("the number of `tests`", custom_test_count, 0..=MAX_TESTS)?;
        let mut base = match file.experiment {
            Source::Named(name) => Plan::read_experiment(&name, directory)?,
            Source::Inline(experiment) => Experiment { esmac_version: VERSION.to_owned(), ..experiment },
        };
        base = apply_changes(base, &file.set).add_context("set")?;
        base.resolve_paths(directory);
        base = overrides.iter().try_fold(base, |experiment, key_override| key_override.apply(&experiment))?;
        base.resolve_paths(&std::env::current_dir().map_err(Error::failed)?);
        // Otherwise each method would use a different default budget.
        base.set_budget(base.resolve_budget(evolve::find_method(&base.method)?.budget));
        let reference = Plan::new(base.clone(), directory)?;

        let methods = file
            .methods
            .iter()
            .map(|method| (method.clone(), Changes::from([("method".to_owned(), method.as_str().into())])));
        let mut variants = IndexMap::new();
        for (name, changes) in methods.chain(file.variants) {
            let plan =
                apply_changes(base.clone(), &changes).and_then(|experiment| Plan::new(experiment, directory));
            let plan = plan
                .and_then(|plan| check_comparable(&plan, &reference).map(|()| plan))
                .add_context(format_args!("variant `{name}`"))?;
            if variants.insert(name.clone(), plan).is_some() {
                return Err(Error::Input(format!("the variant `{name}` is defined twice")));
            }
        }

        let mut tests = IndexMap::from([(TRAINING_TEST.to_owned(), TestFile::default())]);
        tests.extend(file.tests);
        let resolve_test = |(name, test): (String, TestFile)| {
            let test = test
                .resolve(&name, &reference, base.start, directory)
                .add_context(format_args!("test `{name}`"))?;
            for (variant, plan) in &variants {
                test.build_setup(plan).add_context(format_args!("test `{name}` of variant `{variant}`"))?;
            }
            Ok(test)
        };
        let tests = tests.into_iter().map(resolve_test).collect::<Result<_>>()?;
        // A plan has moved `start` into its worlds, but a test that is added later needs it too.
        let experiment = Experiment { start: base.start, ..reference.experiment };
        Ok(Self { name, seeds: file.seeds, variants, tests, experiment })
    }

    /// A self-contained study file for this study. A variant or a test has only the keys that it changes, so that
    /// it inherits later edits of the experiment.
    pub fn to_text(&self) -> String {
        let list_changes = |plan: &Plan| {
            let has_own_worlds = plan.experiment.worlds != self.experiment.worlds;
            let start = self.experiment.start.filter(|_| !has_own_worlds);
            find_changes(&self.experiment, &Experiment { start, ..plan.experiment.clone() })
        };
        yaml::to_text(&StudyFile {
            experiment: Source::Inline(self.experiment.clone()),
            seeds: self.seeds,
            variants: self.variants.iter().map(|(name, plan)| (name.clone(), list_changes(plan))).collect(),
            tests: self.tests.iter().map(|test| (test.name.clone(), test.file.clone())).collect(),
            ..StudyFile::default()
        })
    }
}

/// The top-level keys whose value in `after` is not their value in `before`, with the value in `after`.
pub(super) fn find_changes(before: &Experiment, after: &Experiment) -> Changes {
    let [before, mut after]: [Changes; 2] = [before, after]
        .map(|experiment| yaml::parse(&yaml::to_text(experiment)).expect("an experiment is a mapping"));
    for key in before.keys() {
        after.entry(key.clone()).or_default();
    }
    after.retain(|key, value| before.get(key) != Some(value));
    after
}

fn apply_changes(experiment: Experiment, changes: &Changes) -> Result<Experiment> {
    changes.iter().try_fold(experiment, |experiment, (key, value)| {
        Override::new(key, yaml::to_text(value).trim_end()).apply(&experiment)
    })
}

fn check_comparable(plan: &Plan, reference: &Plan) -> Result<()> {
    plan.experiment.get_simulator_mode().check_available()?;
    let count_episodes = |plan: &Plan| {
        let mut completed_generations = 0;
        let count_stage_episodes = |(simulator, last_generation): (Simulator, u64)| {
            let generations =
                last_generation - std::mem::replace(&mut completed_generations, last_generation);
            (simulator, generations * plan.budget.population as u64 * plan.get_episodes_per_genome(simulator))
        };
        plan.list_stages().into_iter().map(count_stage_episodes).collect::<Vec<_>>()
    };
    if count_episodes(plan) != count_episodes(reference) {
        return Err(Error::input(
            "`generations` x `population` x `episodes` must equal the experiment's, on the same simulator",
        ));
    }

    let get_shared_settings = |Plan { experiment, setup, .. }: &Plan| {
        let scale = setup.task().score_scale.ok_or_else(|| (setup.task().clone(), setup.interface().clone()));
        (scale, experiment.select_on, experiment.seed)
    };
    if get_shared_settings(plan) != get_shared_settings(reference) {
        return Err(Error::input(
            "`task`, `select_on`, `seed` and the robot's inputs must be the experiment's",
        ));
    }
    Ok(())
}

impl StudyTest {
    /// Combines the test's worlds, noise and faults with the robot, cell, task and mode of a variant's `plan`.
    pub(super) fn build_setup(&self, plan: &Plan) -> Result<Setup> {
        let (SetupConfig { task, robot, mode, cell, goal, .. }, test_config) =
            (SetupConfig::describe(&plan.setup), SetupConfig::describe(&self.setup));
        if (&task, &robot, mode, cell, &goal)
            == (&test_config.task, &test_config.robot, test_config.mode, test_config.cell, &test_config.goal)
        {
            return Ok(self.setup.clone());
        }
        SetupConfig { task, robot, mode, cell, goal, ..test_config }.load(Path::new(""))
    }
}

impl TestFile {
    /// `start` is the experiment's.
    fn resolve(
        self,
        name: &str,
        Plan { experiment, setup, .. }: &Plan,
        start: Option<WorldStart>,
        directory: &Path,
    ) -> Result<StudyTest> {
        let (defaults, given) = (SetupConfig::describe(setup), self.clone());
        let faults = FaultConfig {
            broken_sensors: given.broken_sensors.unwrap_or(defaults.faults.broken_sensors),
            actuation_noise: given.actuation_noise.unwrap_or(defaults.faults.actuation_noise),
            malfunctioning_joints: given
                .malfunctioning_joints
                .unwrap_or(defaults.faults.malfunctioning_joints),
            broken_input: None,
        };
        let (worlds, noise) = (given.worlds.or(defaults.worlds), given.noise.or(defaults.noise));
        let setup = SetupConfig { worlds, start: given.start.or(start), noise, faults, ..defaults }
            .load(directory)?;
        let simulator = given.simulator.unwrap_or(Simulator::Builtin);
        let episodes = given.episodes.unwrap_or(experiment.report.get_episode_count(simulator));
        simulator.check_available().and(check::in_range("`episodes`", episodes, 1..=MAX_TEST_EPISODES))?;
        let file = Self { worlds: self.worlds.and_then(|_| SetupConfig::describe(&setup).worlds), ..self };
        Ok(StudyTest { name: name.to_owned(), setup, simulator, episode_count: episodes, file })
    }
}
