//! The generation loop. The command line and the evolver node share it, each with a different evaluator.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::checkpoint::Checkpoint;
use super::directory::RunDirectory;
use super::registry::SetupConfig;
use super::results::ResultFiles;
use super::stats_file::StatsFile;
use super::{
    ControllerFile, ControllerScorer, Experiment, Override, ParetoFront, Plan, ProgressReporter, Score,
    SimulatorMode, StartComparison, Stats, StoredRun, final_selection,
};
use crate::common::{Error, ErrorContext, Result, to_name};
use crate::controller::Controller;
use crate::episode::{Outcome, Simulator};
use crate::evaluate::{Evaluator, Series, rotate_worlds};
use crate::evolve::{Method, Standing};

/// The minimum time between checkpoints. A killed run loses about this much work, plus the current round.
const MIN_CHECKPOINT_PERIOD: Duration = Duration::from_secs(1);
/// The time between checkpoints grows to this multiple of the time that the last checkpoint took to write.
const CHECKPOINT_PERIOD_FACTOR: u32 = 30;
/// A disk that stalled once must not delay the next checkpoint for long.
const MAX_CHECKPOINT_PERIOD: Duration = Duration::from_secs(60);

/// The cumulative work of a run, including the work before it was resumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub generations: u64,
    pub episodes: u64,
    pub steps: u64,
}

impl Totals {
    pub(super) fn add_outcomes(&mut self, outcomes: &[Vec<Outcome>]) {
        for outcome in outcomes.iter().flatten() {
            self.episodes += 1;
            self.steps += outcome.count_steps();
        }
    }

    pub(super) fn add_score(&mut self, score: &Score) {
        self.episodes += score.summary.episode_count;
        self.steps += score.summary.step_count();
    }
}

/// Receives the progress of a run.
pub trait RunObserver {
    fn on_generation(&mut self, _stats: &Stats) -> Result<()> {
        Ok(())
    }

    /// Called after each generation, before its checkpoint.
    fn inspect_method(&mut self, _generation: u64, _method: &dyn Method) -> Result<()> {
        Ok(())
    }

    /// Whether to skip the remaining generations and start the final selection.
    fn should_stop_early(&self) -> bool {
        false
    }

    /// Called after a champion is written: the best controller so far, or the final champion with its scores.
    fn on_champion(
        &mut self,
        _generation: u64,
        _controller: &Controller,
        _file_text: &str,
        _scores: &[Score],
    ) -> Result<()> {
        Ok(())
    }
}

impl RunObserver for () {}

pub struct FinishedRun {
    pub run_directory: PathBuf,
    pub champion_path: PathBuf,
    pub champion: Controller,
    /// Present if the run has several objectives.
    pub front: Option<ParetoFront>,
    /// Present if the run has a `start_from`.
    pub start_comparison: Option<StartComparison>,
    /// If the champion of a finished run was edited, `plan.setup` comes from the champion's file.
    pub plan: Plan,
    /// One score per simulator. The last score is the final result.
    pub scores: Vec<Score>,
    pub totals: Totals,
    /// The time since the run was last started or resumed.
    pub elapsed: Duration,
}

pub struct Run {
    plan: Plan,
    directory: RunDirectory,
    stats: StatsFile,
    results: ResultFiles,
    method: Box<dyn Method>,
    totals: Totals,
    saved_totals: Totals,
    next_checkpoint_time: Instant,
}

impl Run {
    /// `check_simulators` rejects the simulators that the run's evaluator can never provide.
    pub fn start(
        plan: Plan,
        output_directory: Option<&Path>,
        check_simulators: fn(SimulatorMode) -> Result<()>,
    ) -> Result<Self> {
        check_simulators(plan.experiment.get_simulator_mode())?;
        let method = plan.build_method()?;
        let directory = RunDirectory::create(output_directory, &plan.experiment)?;
        Self::new(plan, method, directory, Totals::default())
    }

    /// Only `generations` may be overridden: any other change would make it a different run.
    pub fn resume(
        path: &Path,
        overrides: &[Override],
        check_simulators: fn(SimulatorMode) -> Result<()>,
    ) -> Result<Self> {
        let (directory, mut experiment) = RunDirectory::open(path)?;
        let context = directory.get_experiment_path().display().to_string();
        for key_override in overrides {
            if key_override.key != "generations" {
                return Err(Error::Input(format!(
                    "{key_override}: a resumed run can change only `generations`"
                )));
            }
            experiment = key_override.apply(&experiment)?;
        }
        check_simulators(experiment.get_simulator_mode()).add_context(&context)?;
        let plan = Plan::new(experiment, path).add_context(&context)?;
        let mut method = plan.build_method().add_context(&context)?;
        let restore =
            |checkpoint| Self::restore_checkpoint(&plan, &mut *method, checkpoint).add_context(&context);
        let totals = directory.read_checkpoint()?.map(restore).transpose()?.unwrap_or_default();
        let run = Self::new(plan, method, directory, totals)?;
        run.directory.remove_temporary_files()?;
        if !overrides.is_empty() {
            run.directory.write_generations(&run.plan.experiment)?;
        }
        Ok(run)
    }

    fn new(plan: Plan, method: Box<dyn Method>, directory: RunDirectory, totals: Totals) -> Result<Self> {
        let (stats, results) =
            (StatsFile::open(directory.path(), totals.generations)?, ResultFiles::new(directory.path()));
        Ok(Self {
            method,
            plan,
            directory,
            stats,
            results,
            totals,
            saved_totals: totals,
            next_checkpoint_time: Instant::now(),
        })
    }

    /// Returns the totals of the checkpoint.
    fn restore_checkpoint(plan: &Plan, method: &mut dyn Method, checkpoint: Checkpoint) -> Result<Totals> {
        let Checkpoint { experiment: saved_experiment, totals, method: saved_method } = checkpoint;
        let (current_experiment, requested_generations) = (&plan.experiment, plan.budget.generations);
        let planned_generations = saved_experiment.generations.unwrap_or(requested_generations);
        let completed_generations = totals.generations.min(planned_generations);
        if requested_generations < completed_generations {
            return Err(Error::Input(format!(
                "`generations` is {requested_generations}, but {completed_generations} are done"
            )));
        }
        if requested_generations != planned_generations && totals.generations > planned_generations {
            return Err(Error::input("`generations` cannot change once `gazebo_generations` have begun"));
        }
        if *current_experiment
            != (Experiment { generations: current_experiment.generations, ..saved_experiment })
        {
            return Err(Error::input(
                "the experiment was edited since the checkpoint, and only `generations` may change",
            ));
        }
        method.restore(&saved_method).map(|()| totals)
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Evolves, chooses the champion and scores it. The run can be resumed after any interruption or failure.
    pub fn run_to_completion(
        &mut self,
        evaluator: &mut dyn Evaluator,
        observer: &mut dyn RunObserver,
    ) -> Result<FinishedRun> {
        let start_time = Instant::now();
        let evolution_result = self
            .plan
            .list_stages()
            .into_iter()
            .try_for_each(|stage| self.evolve_stage(stage, evaluator, observer));
        // No checkpoint is written after a failure, because `stats.csv` may be a row behind.
        if matches!(evolution_result, Ok(()) | Err(Error::Interrupted)) {
            self.save_checkpoint(observer)?;
        }
        evolution_result?;

        // An invalid edit is reported before the final selection, which is slow.
        let stored = self
            .results
            .is_finished()
            .then(|| StoredRun::read_with_plan(self.path(), self.plan.clone()))
            .transpose()?;
        let (mut plan, mut totals) = (self.plan.clone(), self.totals);
        let mut scorer = ControllerScorer { evaluator, setup: &self.plan.setup, seed: plan.get_seed() };
        let (mut champion, front) =
            final_selection::select_champion(&plan, &*self.method, &mut scorer, &mut totals)?;
        let mut text = ControllerFile::format_champion(&champion, &plan);
        let was_finished = stored.is_some();
        match stored {
            Some(stored) => {
                (champion, text, plan.setup) = (stored.champion, stored.champion_text, stored.setup)
            }
            None => self.results.write_interim_champion(&text)?,
        }

        scorer.setup = &plan.setup;
        let mut scores = Vec::new();
        for &simulator in plan.experiment.get_simulator_mode().list_simulators() {
            let episode_count = plan.experiment.report.get_episode_count(simulator);
            let score = scorer.measure_score(&champion, simulator, episode_count)?;
            totals.add_score(&score);
            scores.push(score);
        }
        // In the setup of an edited champion, the controller of `start_from` may not even run.
        let start_comparison =
            match SetupConfig::hash_setup(&plan.setup) == SetupConfig::hash_setup(&self.plan.setup) {
                true => StartComparison::measure(&plan, &champion, &scores[0], &mut scorer, &mut totals)?,
                false => None,
            };

        let front_files = front.as_ref().map(|front| front.build_files(&self.plan)).unwrap_or_default();
        if was_finished {
            self.results.keep_champion(&text, &front_files)?;
        } else {
            self.results.write_final_champion(&text, &front_files)?;
        }
        observer.on_champion(totals.generations, &champion, &text, &scores)?;
        Ok(FinishedRun {
            run_directory: self.path().to_owned(),
            champion_path: self.directory.get_champion_path(),
            champion,
            front,
            start_comparison,
            plan,
            scores,
            totals,
            elapsed: start_time.elapsed(),
        })
    }

    fn evolve_stage(
        &mut self,
        (simulator, last_generation): (Simulator, u64),
        evaluator: &mut dyn Evaluator,
        observer: &mut dyn RunObserver,
    ) -> Result<()> {
        if self.totals.generations >= last_generation {
            return Ok(());
        }
        let episodes_per_generation =
            self.plan.get_episodes_per_genome(simulator) * self.plan.budget.population as u64;
        let title = format!("Evolving on {}", to_name(simulator));
        let progress = ProgressReporter::new(
            title,
            self.totals.generations * episodes_per_generation,
            last_generation * episodes_per_generation,
        );
        // A method's leaders come from a finished generation, so a run can end only at a generation boundary.
        let mut may_end = self.totals.generations > 0;
        self.results.mark_unfinished()?;
        while self.totals.generations < last_generation && !(may_end && observer.should_stop_early()) {
            let standing = self.run_round(simulator, evaluator, &progress)?;
            may_end = standing.is_some();
            if let Some(standing) = standing {
                self.totals.generations += 1;
                let stats = Stats::new(self.totals, simulator, &standing, self.plan.setup.task());
                if standing.non_finite_count > 0 {
                    tracing::warn!(
                        "generation {}: {} genomes scored NaN or infinity, and rank last",
                        stats.generation,
                        standing.non_finite_count
                    );
                }
                self.stats.append_row(&stats)?;
                progress.set_message(format!(
                    "generation {}/{last_generation}, best fitness {:.2}",
                    stats.generation, stats.best_fitness
                ));
                observer.on_generation(&stats)?;
                observer.inspect_method(stats.generation, &*self.method)?;
            }
            if Instant::now() >= self.next_checkpoint_time {
                self.save_checkpoint(observer)?;
            }
        }
        Ok(())
    }

    fn run_round(
        &mut self,
        simulator: Simulator,
        evaluator: &mut dyn Evaluator,
        progress: &ProgressReporter,
    ) -> Result<Option<Standing>> {
        let seed = self.plan.get_seed().named("training").named(&to_name(simulator));
        let series = Series { setup: &self.plan.setup, simulator, seed };
        let mut jobs = self.method.ask(self.plan.get_episodes_per_genome(simulator));
        rotate_worlds(series, self.totals.generations, &mut jobs);
        let outcomes =
            evaluator.evaluate(series, &jobs, &|completed_count| progress.advance(completed_count))?;
        self.totals.add_outcomes(&outcomes);
        Ok(self.method.tell(&outcomes))
    }

    fn save_checkpoint(&mut self, observer: &mut dyn RunObserver) -> Result<()> {
        if self.totals == self.saved_totals {
            return Ok(());
        }
        let start_time = Instant::now();
        if let Some(best) = self.method.leaders().first() {
            let text = ControllerFile::format_champion(best, &self.plan);
            self.results.write_interim_champion(&text)?;
            observer.on_champion(self.totals.generations, best, &text, &[])?;
        }
        // A checkpoint must never be ahead of the statistics.
        self.stats.sync_data()?;
        let experiment = self.plan.experiment.clone();
        self.directory.write_checkpoint(&Checkpoint {
            experiment,
            totals: self.totals,
            method: self.method.save(),
        })?;
        let interval = (CHECKPOINT_PERIOD_FACTOR * start_time.elapsed())
            .clamp(MIN_CHECKPOINT_PERIOD, MAX_CHECKPOINT_PERIOD);
        (self.saved_totals, self.next_checkpoint_time) = (self.totals, Instant::now() + interval);
        Ok(())
    }
}
