use std::cell::RefCell;
use std::iter::repeat_n;
use std::path::PathBuf;
use std::sync::Mutex;

use rayon::prelude::*;

use super::chunk::{self, JobChunk};
use super::{ConditionCache, Evaluator, Job, ProgressCallback, Series};
use crate::common::{Error, Result, StopFlag, check};
use crate::episode::{Episodes, Outcome, Simulator};
use crate::gazebo;
use crate::lanes::InstructionSet;

pub(super) const MAX_THREADS: usize = 1024;

/// Evaluates on this process's threads, and starts a Gazebo process for each thread that needs one.
pub struct LocalEvaluator {
    pub instruction_set: InstructionSet,
    /// Whether outcomes include a trace.
    pub traced: bool,
    pool: rayon::ThreadPool,
    esmac_path: PathBuf,
    /// Gazebo processes are reused between episodes, because starting a process takes seconds.
    idle_gazebos: Mutex<Vec<gazebo::Child>>,
    stop: StopFlag,
}

impl LocalEvaluator {
    /// Uses every core if `threads` is `None`. `esmac_path` is the path of the executable that hosts Gazebo.
    pub fn new(threads: Option<usize>, esmac_path: PathBuf, stop: StopFlag) -> Result<Self> {
        threads
            .map_or(Ok(()), |threads| check::in_range("the number of threads", threads, 1..=MAX_THREADS))?;
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.unwrap_or(0))
            .build()
            .map_err(Error::failed)?;
        let instruction_set = InstructionSet::from_env()?;
        Ok(Self { instruction_set, traced: false, pool, esmac_path, idle_gazebos: Mutex::default(), stop })
    }

    /// `cache` may be reused from earlier calls with the same `series`.
    pub fn evaluate_with_cache(
        &self,
        cache: &mut ConditionCache,
        series: Series,
        jobs: &[Job],
        progress: ProgressCallback,
    ) -> Result<Vec<Vec<Outcome>>> {
        self.run_jobs(cache, series, jobs, progress, self.traced)
    }

    /// Passes the trace of each episode to `on_steps`, with the episode's number and in order. The returned
    /// outcomes have no trace.
    pub fn stream_traces(
        &self,
        series: Series,
        job: &Job,
        progress: ProgressCallback,
        on_steps: &mut dyn FnMut(u64, &[f32]) -> Result<()>,
    ) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        if series.simulator == Simulator::Builtin {
            // A vector's other lanes would have to be buffered, and formatting a step costs more than simulating it.
            let (scalar, on_steps) = (InstructionSet::list_available()[0], RefCell::new(on_steps));
            for episode in job.episodes.clone() {
                let sink = |row: &[f32]| self.stop.check().and_then(|()| on_steps.borrow_mut()(episode, row));
                let (controllers, conditions) =
                    (&[&job.controller], &series.setup.sample_conditions(series.seed, [episode])?);
                let episodes = Episodes {
                    setup: series.setup,
                    controllers,
                    conditions,
                    traced: true,
                    trace_sink: Some(&sink),
                };
                outcomes.extend(series.setup.environment().run_builtin(&episodes, scalar)?);
                progress(1);
            }
            return Ok(outcomes);
        }
        // An episode in Gazebo is slow and may be retried, so each thread buffers one episode.
        let thread_count = self.pool.current_num_threads();
        for first_episode in job.episodes.clone().step_by(thread_count) {
            let episodes = first_episode..job.episodes.end.min(first_episode + thread_count as u64);
            let batch = [Job { controller: job.controller.clone(), episodes }];
            let traced_outcomes =
                self.run_jobs(&mut ConditionCache::default(), series, &batch, progress, true)?;
            for (episode, mut outcome) in (first_episode..).zip(traced_outcomes.into_iter().flatten()) {
                on_steps(episode, &std::mem::take(&mut outcome.trace))?;
                outcomes.push(outcome);
            }
        }
        Ok(outcomes)
    }

    fn run_jobs(
        &self,
        cache: &mut ConditionCache,
        series: Series,
        jobs: &[Job],
        progress: ProgressCallback,
        traced: bool,
    ) -> Result<Vec<Vec<Outcome>>> {
        series.simulator.check_available()?;
        let chunks = chunk::split_jobs(jobs, series.simulator);
        let bundles = chunk::bundle_chunks(&chunks, series.simulator);
        cache.update_entries(series, &bundles);
        let run_bundle = |bundle: &&[JobChunk]| {
            let repeat_controller = |job_chunk: &JobChunk| {
                repeat_n(&jobs[job_chunk.job_index].controller, job_chunk.count_episodes() as usize)
            };
            let controllers = &bundle.iter().flat_map(repeat_controller).collect::<Vec<_>>();
            let episodes = Episodes {
                setup: series.setup,
                controllers,
                conditions: &*cache.get_or_sample(series, bundle)?,
                traced,
                trace_sink: None,
            };
            self.run_episodes(&episodes, series.simulator).inspect(|outcomes| progress(outcomes.len() as u64))
        };
        let outcomes: Result<Vec<_>> = match self.pool.current_num_threads() {
            1 => bundles.iter().map(run_bundle).collect(),
            _ => self.pool.install(|| {
                cache.sample_entries(series);
                // Bundles differ a hundredfold in cost, so an idle thread must be able to steal any single bundle.
                bundles.par_iter().with_max_len(1).map(run_bundle).collect()
            }),
        };
        Ok(chunk::join_outcomes(jobs, outcomes?))
    }

    fn run_episodes(&self, episodes: &Episodes, simulator: Simulator) -> Result<Vec<Outcome>> {
        self.stop.check()?;
        match simulator {
            Simulator::Builtin => episodes.setup.environment().run_builtin(episodes, self.instruction_set),
            Simulator::External => Simulator::External.check_available().map(|()| Vec::new()),
            Simulator::Gazebo => self.run_in_gazebo(episodes).or_else(|error| {
                self.stop.check()?;
                tracing::warn!("{error}; retrying the episode in a new Gazebo process");
                self.run_in_child(gazebo::Child::new(&self.esmac_path, false), episodes)
            }),
        }
    }

    fn run_in_gazebo(&self, episodes: &Episodes) -> Result<Vec<Outcome>> {
        let idle_child = self.idle_gazebos.lock().expect("no thread panics with the lock").pop();
        self.run_in_child(idle_child.unwrap_or_else(|| gazebo::Child::new(&self.esmac_path, false)), episodes)
    }

    fn run_in_child(&self, mut child: gazebo::Child, episodes: &Episodes) -> Result<Vec<Outcome>> {
        let outcomes = episodes.setup.environment().run_in_gazebo(episodes, &mut child)?;
        self.idle_gazebos.lock().expect("no thread panics with the lock").push(child);
        Ok(outcomes)
    }
}

impl Evaluator for LocalEvaluator {
    fn evaluate(
        &mut self,
        series: Series,
        jobs: &[Job],
        progress: ProgressCallback,
    ) -> Result<Vec<Vec<Outcome>>> {
        self.evaluate_with_cache(&mut ConditionCache::default(), series, jobs, progress)
    }
}
