//! One run of a study, and which of its stored results are still valid.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::file::{StudyTest, find_changes};
use super::measure::{CurvePoint, Measurement, measure_curve};
use crate::common::files::{self, map_write_error};
use crate::common::{Error, ErrorContext, Result, VERSION};
use crate::controller::Controller;
use crate::episode::Setup;
use crate::evaluate::Evaluator;
use crate::evolve::Method;
use crate::run::directory::{self, CHAMPION_FILE, RunDirectory};
use crate::run::registry::SetupConfig;
use crate::run::{ControllerFile, Experiment, FinishedRun, Override, Plan, Run, RunObserver, SimulatorMode};

/// This file is written after the run has finished.
const MEASUREMENTS_FILE: &str = "measurements.json";
const CURVE_FILE: &str = "curve.json";
const LEADERS_FILE: &str = "leaders.json";
const MAX_CURVE_POINTS: u64 = 24;

pub struct StudyRun {
    pub plan: Plan,
    pub path: PathBuf,
}

/// A result, with a hash of everything that it was measured on.
#[derive(Serialize, Deserialize)]
struct Cached<T> {
    fingerprint: String,
    #[serde(flatten)]
    result: T,
}

#[derive(Serialize, Deserialize)]
struct LearningCurve {
    points: Vec<CurvePoint>,
}

/// Stores the method's first leader every `interval` generations.
struct LeaderRecorder {
    run_directory: PathBuf,
    interval: u64,
    leaders: BTreeMap<u64, Controller>,
}

impl RunObserver for LeaderRecorder {
    fn inspect_method(&mut self, generation: u64, method: &dyn Method) -> Result<()> {
        if generation != 1 && !generation.is_multiple_of(self.interval) {
            return Ok(());
        }
        self.leaders.extend(method.leaders().into_iter().next().map(|leader| (generation, leader)));
        write_json(&self.run_directory, LEADERS_FILE, &self.leaders)
    }
}

impl StudyRun {
    /// Rejects a run directory that was begun with another experiment. More `generations` only extend it.
    pub fn check_experiment(&self) -> Result<()> {
        let (Some(stored), planned) = (self.read_experiment()?, &self.plan.experiment) else { return Ok(()) };
        let list_changed_keys = |stored: Experiment| -> Vec<String> {
            let generations = stored.generations.max(planned.generations);
            let stored = Experiment { generations, esmac_version: planned.esmac_version.clone(), ..stored };
            find_changes(&stored, planned).into_keys().map(|key| format!("`{key}`")).collect()
        };
        if list_changed_keys(stored.clone()).is_empty() {
            return Ok(());
        }
        // Another version may have written the same experiment with other defaults filled in.
        let keys =
            list_changed_keys(Plan::new(stored, &self.path).add_context(self.path.display())?.experiment);
        if keys.is_empty() {
            return Ok(());
        }
        Err(Error::Input(format!(
            "the run in {} has another value of {}. A resumed study can change `seeds` and `tests`, add variants and \
             raise `generations`. For any other change, start a new study from this file",
            self.path.display(),
            keys.join(", "),
        )))
    }

    pub fn is_finished(&self) -> Result<bool> {
        Ok(self.path.join(MEASUREMENTS_FILE).exists()
            && RunDirectory::contains_run(&self.path)
            && RunDirectory::read_stats(&self.path)?.len() as u64 == self.count_generations())
    }

    pub fn evolve(&self, evaluator: &mut dyn Evaluator) -> Result<FinishedRun> {
        let mut run = if let Some(stored) = self.read_experiment()? {
            let extension = (stored.generations != self.plan.experiment.generations)
                .then(|| Override::new("generations", self.plan.budget.generations));
            let run = Run::resume(&self.path, extension.as_slice(), SimulatorMode::check_available)?;
            let measurements = self.path.join(MEASUREMENTS_FILE);
            if measurements.exists() {
                fs::remove_file(&measurements).map_err(map_write_error(&measurements))?;
            }
            run
        } else {
            // Without its experiment a directory cannot be resumed, but it may hold files that the user needs.
            if self.path.exists() {
                let mut paths =
                    (1_u64..).map(|number| self.path.with_extension(format!("incomplete-{number}")));
                let unused_path = paths.find(|path| !path.exists()).expect("the range is unbounded");
                fs::rename(&self.path, unused_path).map_err(map_write_error(&self.path))?;
            }
            Run::start(self.plan.clone(), Some(&self.path), SimulatorMode::check_available)?
        };
        let (run_directory, interval) = (self.path.clone(), self.get_curve_interval());
        run.run_to_completion(
            evaluator,
            &mut LeaderRecorder { run_directory, interval, leaders: self.read_leaders()? },
        )
    }

    /// Measures the champion on each test that has no current result. `setups` are the tests' for this variant.
    pub fn measure(
        &self,
        tests: &[StudyTest],
        setups: &[Setup],
        evaluator: &mut dyn Evaluator,
    ) -> Result<(Vec<Measurement>, Vec<CurvePoint>)> {
        let champion_path = self.path.join(CHAMPION_FILE);
        let champion = ControllerFile::parse(&files::read_text(&champion_path)?)
            .and_then(|file| file.build_controller(self.plan.setup.interface()))
            .add_context(champion_path.display())?;
        let curve = self.update_curve(&champion, &tests[0], &setups[0], evaluator)?;

        let path = self.path.join(MEASUREMENTS_FILE);
        let stored: Vec<Cached<Measurement>> = read_json(&path).unwrap_or_default();
        let mut current = Vec::new();
        for (test, setup) in tests.iter().zip(setups) {
            let fingerprint = compute_fingerprint(&champion, test, setup);
            let result = match stored.iter().find(|cached| cached.fingerprint == fingerprint) {
                Some(cached) => cached.result.clone(),
                None => Measurement::measure_champion(
                    test,
                    setup,
                    self.plan.experiment.seed,
                    &champion,
                    evaluator,
                )?,
            };
            current.push(Cached { fingerprint, result });
        }
        if current
            .iter()
            .map(|cached| &cached.fingerprint)
            .ne(stored.iter().map(|cached| &cached.fingerprint))
        {
            write_json(&self.path, MEASUREMENTS_FILE, &current)?;
        }
        Ok((current.into_iter().map(|cached| cached.result).collect(), curve))
    }

    /// Empty if the leaders of this run were not recorded from its first generation on.
    fn update_curve(
        &self,
        champion: &Controller,
        test: &StudyTest,
        setup: &Setup,
        evaluator: &mut dyn Evaluator,
    ) -> Result<Vec<CurvePoint>> {
        let (mut leaders, last_generation) = (self.read_leaders()?, self.count_generations());
        if !leaders.contains_key(&1) {
            return Ok(Vec::new());
        }
        leaders
            .retain(|generation, _| *generation == 1 || generation.is_multiple_of(self.get_curve_interval()));
        leaders.insert(last_generation, champion.clone());
        let (path, fingerprint) = (self.path.join(CURVE_FILE), compute_fingerprint(&leaders, test, setup));
        if let Ok(cached) = read_json::<Cached<LearningCurve>>(&path)
            && cached.fingerprint == fingerprint
        {
            return Ok(cached.result.points);
        }
        let points = measure_curve(&Vec::from_iter(leaders), setup, test.episode_count, evaluator)?;
        let cached = Cached { fingerprint, result: LearningCurve { points } };
        write_json(&self.path, CURVE_FILE, &cached).map(|()| cached.result.points)
    }

    fn read_experiment(&self) -> Result<Option<Experiment>> {
        RunDirectory::contains_run(&self.path)
            .then(|| RunDirectory::read_experiment(&self.path, "no run to resume"))
            .transpose()
    }

    fn read_leaders(&self) -> Result<BTreeMap<u64, Controller>> {
        let path = self.path.join(LEADERS_FILE);
        let leaders: BTreeMap<u64, Controller> =
            if path.exists() { read_json(&path)? } else { BTreeMap::new() };
        let check = |leader: &Controller| leader.check(self.plan.setup.interface());
        leaders.values().try_for_each(check).add_context(path.display()).map(|()| leaders)
    }

    fn count_generations(&self) -> u64 {
        self.plan.list_stages().last().map_or(0, |&(_, last_generation)| last_generation)
    }

    /// A power of two, so that an extended run has already recorded the leaders that its curve needs.
    fn get_curve_interval(&self) -> u64 {
        self.count_generations().div_ceil(MAX_CURVE_POINTS).next_power_of_two()
    }
}

fn compute_fingerprint(controllers: &impl Serialize, test: &StudyTest, setup: &Setup) -> String {
    let contents = json!([
        VERSION,
        controllers,
        test.name,
        SetupConfig::hash_setup(setup),
        test.simulator,
        test.episode_count
    ]);
    format!("{:016x}", xxh3_64(contents.to_string().as_bytes()))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(Error::input);
    bytes.and_then(|bytes| serde_json::from_slice(&bytes).map_err(Error::input)).add_context(path.display())
}

fn write_json(run_directory: &Path, name: &str, value: &impl Serialize) -> Result<()> {
    directory::write_file(run_directory, name, serde_json::to_string(value).map_err(Error::failed)?)
}
