//! A study: runs each variant of one experiment with several seeds, on equal budgets and the same test episodes.

mod file;
mod measure;
mod study_run;

use std::path::{Path, PathBuf};

pub use self::file::{BUILTIN_STUDIES, Study, TRAINING_TEST};
pub use self::measure::{CurvePoint, Measurement, get_test_seed};
use self::study_run::StudyRun;
use super::directory::{self, RunDirectory};
use super::{FinishedRun, Plan, Stats};
use crate::common::{Error, ErrorContext, Result, files};
use crate::episode::Setup;
use crate::evaluate::Evaluator;

const STUDY_FILE: &str = "study.yaml";

type Reporter<E> = fn(&FinishedRun, &mut E) -> Result<()>;

/// The results of one variant.
#[derive(Default)]
pub struct VariantResults {
    pub variant: String,
    /// One measurement per seed and test, ordered by seed.
    pub measurements: Vec<Measurement>,
    /// Each seed, with the path of its champion.
    pub champions: Vec<(u64, PathBuf)>,
    /// For each seed, a row for each generation.
    pub stats: Vec<Vec<Stats>>,
    /// For each seed, points at some generations. The last point is the champion's.
    pub curves: Vec<Vec<CurvePoint>>,
}

pub struct StudyRunner {
    study: Study,
    path: PathBuf,
}

impl StudyRunner {
    pub fn start(study: Study, output_directory: Option<&Path>) -> Result<Self> {
        let text = study.to_text();
        files::check_readable(&text).add_context(&study.name)?;
        let path = directory::create_output_directory(output_directory, &study.name)?;
        files::replace(&path.join(STUDY_FILE), &text)?;
        Ok(Self { study, path })
    }

    pub fn resume(path: &Path) -> Result<Self> {
        let mut study =
            Study::load(&path.join(STUDY_FILE).to_string_lossy(), &[]).add_context("no study to resume")?;
        let name = std::path::absolute(path)
            .map_err(Error::input)?
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string();
        study.name = name;
        let comparison = Self { study, path: path.to_owned() };
        // The runs are checked before any work, so that a rejected edit changes nothing.
        for (index, variant) in comparison.study.variants.keys().enumerate() {
            let check_run = |run: StudyRun| run.check_experiment();
            comparison
                .list_runs(index)
                .try_for_each(check_run)
                .add_context(format_args!("{}: variant `{variant}`", path.join(STUDY_FILE).display()))?;
        }
        Ok(comparison)
    }

    pub fn name(&self) -> &str {
        &self.study.name
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Calls `report` for each run that finishes.
    pub fn run_to_completion<E: Evaluator>(
        &self,
        evaluator: &mut E,
        report: Reporter<E>,
    ) -> Result<Vec<VariantResults>> {
        let Study { variants, seeds, tests, .. } = &self.study;
        let (mut all_results, mut run_number) = (Vec::new(), 0);
        for (index, (variant, plan)) in variants.iter().enumerate() {
            let setups: Vec<Setup> =
                tests.iter().map(|test| test.build_setup(plan)).collect::<Result<_>>()?;
            let mut results = VariantResults { variant: variant.clone(), ..VariantResults::default() };
            for run in self.list_runs(index) {
                let (seed, run_count) = (run.plan.experiment.seed, variants.len() as u64 * seeds);
                run_number += 1;
                if !run.is_finished()? {
                    tracing::info!("run {run_number} of {run_count}: {variant}, seed {seed}");
                    report(&run.evolve(evaluator)?, evaluator)?;
                }
                let (measurements, curve) = run.measure(tests, &setups, evaluator)?;
                results.measurements.extend(measurements);
                results.curves.push(curve);
                results.champions.push((seed, run.path.join(directory::CHAMPION_FILE)));
                results.stats.push(RunDirectory::read_stats(&run.path)?);
            }
            all_results.push(results);
        }
        Ok(all_results)
    }

    /// A run for each seed of the variant with this index.
    fn list_runs(&self, variant_index: usize) -> impl Iterator<Item = StudyRun> {
        let (variant, plan) = self.study.variants.get_index(variant_index).expect("the index is a variant's");
        // The directories are numbered, because two variant names may map to the same directory name.
        let directory =
            self.path.join(format!("{}-{}", variant_index + 1, files::sanitize_file_name(variant)));
        (0..self.study.seeds).map(move |offset| {
            let mut plan = Plan::clone(plan);
            plan.experiment.seed = plan.experiment.seed.wrapping_add(offset);
            StudyRun { path: directory.join(format!("seed-{}", plan.experiment.seed)), plan }
        })
    }
}
