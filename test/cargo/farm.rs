//! The worker pool's job scheduling, with a simulated clock. Tests of real nodes are in `test/ros/`.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use esmac::common::{Error, Result};
use esmac::episode::{Outcome, Simulator, Verdict};
use esmac::evaluate::worker_pool::{BatchAssignment, HEARTBEAT_TIMEOUT, JobScheduler, WorkerPool};
use esmac::evaluate::{Job, Series};

use crate::support::{build_series, load_default_setup, parse_controller};

const TICK: Duration = Duration::from_millis(1);
const JOB_COUNT: u64 = 200;
/// The episode on which some faulty evaluators crash or return an error.
const FAILING_EPISODE: u64 = 77;

#[derive(Clone, Copy, PartialEq)]
enum InjectedFault {
    None,
    CrashesImmediately,
    CrashesOnFailingEpisode,
    RejectsFailingEpisode,
    RejectsAll,
    FailsOnce,
    ReturnsInvalidResult,
    DropsEverySecondBatch,
    DropsAll,
    Hangs,
}

/// A single-threaded evaluator whose score for an episode is the episode's number.
struct FakeEvaluator {
    name: String,
    ticks_per_job: usize,
    fault: InjectedFault,
    queue: VecDeque<BatchAssignment>,
    ticks_spent: usize,
    received_count: usize,
    has_crashed: bool,
}

impl FakeEvaluator {
    fn tick(&mut self) -> Option<(u64, Result<Vec<Vec<Outcome>>>)> {
        let jobs = &self.queue.front()?.jobs;
        let has_failing_episode = jobs.iter().any(|job| job.episodes.start == FAILING_EPISODE);
        self.has_crashed |= self.fault == InjectedFault::CrashesImmediately
            || (self.fault == InjectedFault::CrashesOnFailingEpisode && has_failing_episode);
        self.ticks_spent += 1;
        if self.has_crashed
            || self.fault == InjectedFault::Hangs
            || self.ticks_spent < self.ticks_per_job * jobs.len()
        {
            return None;
        }
        self.ticks_spent = 0;
        let BatchAssignment { batch_id: batch, jobs, .. } = self.queue.pop_front()?;
        let steps = if self.fault == InjectedFault::ReturnsInvalidResult { u32::MAX } else { 1 };
        let is_rejected = matches!(self.fault, InjectedFault::RejectsAll | InjectedFault::FailsOnce)
            || (self.fault == InjectedFault::RejectsFailingEpisode && has_failing_episode);
        if self.fault == InjectedFault::FailsOnce {
            self.fault = InjectedFault::None;
        }
        let outcomes = jobs.iter().map(|job| vec![build_outcome(job.episodes.start, steps)]).collect();
        Some((batch, if is_rejected { Err(Error::failed("no Gazebo")) } else { Ok(outcomes) }))
    }
}

fn build_outcome(episode: u64, steps: u32) -> Outcome {
    let measures = vec![0.0; esmac::episode::Task::default().measures.len()].into();
    let verdict = Verdict { score: episode as f32, guidance: 0.0, success: true, measures };
    Outcome { verdict, state_steps: vec![steps].into(), trace: Vec::new() }
}

struct PoolFixture {
    farm: WorkerPool,
    workers: Vec<FakeEvaluator>,
    simulator: Simulator,
    now: Instant,
}

impl PoolFixture {
    fn new(workers: &[(usize, InjectedFault)]) -> Self {
        let worker = |(number, &(ticks_per_job, fault))| FakeEvaluator {
            name: format!("worker_{number}"),
            ticks_per_job,
            fault,
            queue: VecDeque::new(),
            ticks_spent: 0,
            received_count: 0,
            has_crashed: false,
        };
        Self {
            farm: WorkerPool::new(0),
            workers: workers.iter().enumerate().map(worker).collect(),
            simulator: Simulator::Builtin,
            now: Instant::now(),
        }
    }

    /// Runs one round, checks its outcomes, and returns its duration.
    fn run_round(&mut self) -> Result<Duration> {
        let (setup, controller, start_time) =
            (load_default_setup(), parse_controller("states: {go: {}}"), self.now);
        let job = |first| Job { controller: controller.clone(), episodes: first..first + 1 };
        let jobs: Vec<Job> = (0..JOB_COUNT).map(job).collect();
        let series = Series { simulator: self.simulator, ..build_series(&setup) };
        let (mut scheduler, mut completed_count) = (JobScheduler::new(&mut self.farm, series, &jobs), 0);
        while !scheduler.is_done() {
            assert!(self.now - start_time < 300 * HEARTBEAT_TIMEOUT, "the round does not end");
            for worker in self.workers.iter().filter(|worker| !worker.has_crashed) {
                assert!(worker.queue.len() <= 2);
                let listed_count = if self.simulator == Simulator::External { 1 } else { 2 };
                let batch_ids: Vec<u64> =
                    worker.queue.iter().take(listed_count).map(|dispatch| dispatch.batch_id).collect();
                scheduler.pool().handle_heartbeat(&worker.name, 1, &batch_ids, self.now);
            }
            scheduler.requeue_lost_batches(self.now)?;
            let names: Vec<&str> = self.workers.iter().map(|worker| worker.name.as_str()).collect();
            for dispatch in scheduler.dispatch_batches(&names, self.now) {
                let worker =
                    self.workers.iter_mut().find(|candidate| candidate.name == dispatch.evaluator).unwrap();
                worker.received_count += 1;
                match worker.fault {
                    InjectedFault::DropsEverySecondBatch if worker.received_count % 2 == 1 => {}
                    InjectedFault::DropsAll => {}
                    _ => worker.queue.push_back(dispatch),
                }
            }
            self.now += TICK;
            for worker in &mut self.workers {
                let Some((batch, result)) = worker.tick() else { continue };
                let build_wrong_result = || Ok(vec![vec![build_outcome(JOB_COUNT, 1)]]);
                assert_eq!(
                    scheduler.record_batch_result("stranger", batch, build_wrong_result(), self.now)?,
                    0
                );
                completed_count += scheduler.record_batch_result(&worker.name, batch, result, self.now)?;
                assert_eq!(
                    scheduler.record_batch_result(&worker.name, batch, build_wrong_result(), self.now)?,
                    0
                );
            }
        }
        assert_eq!(completed_count, JOB_COUNT);
        assert_eq!(
            scheduler.into_outcomes(),
            (0..JOB_COUNT).map(|episode| [build_outcome(episode, 1)]).collect::<Vec<_>>()
        );
        Ok(self.now - start_time)
    }

    fn run_rounds(&mut self, count: usize) -> Duration {
        (0..count).map(|_| self.run_round().unwrap()).sum()
    }
}

const HEALTHY: (usize, InjectedFault) = (1, InjectedFault::None);

#[test]
fn evaluators_of_different_speeds_finish_together() {
    let mut fixture = PoolFixture::new(&[HEALTHY, (3, InjectedFault::None), (10, InjectedFault::None)]);
    fixture.run_rounds(5);
    let ideal = TICK.mul_f64(JOB_COUNT as f64 / (1.0 + 1.0 / 3.0 + 0.1));
    assert!(fixture.run_rounds(10) < (10 * ideal).mul_f64(1.06));
}

#[test]
fn crashed_or_slow_evaluator_does_not_delay_round() {
    for faulty in [(1, InjectedFault::CrashesImmediately), (100_000, InjectedFault::None)] {
        assert!(PoolFixture::new(&[faulty, HEALTHY, HEALTHY]).run_rounds(3) < 3 * 120 * TICK);
    }
}

#[test]
fn lost_batches_are_resent_to_only_evaluator() {
    assert!(PoolFixture::new(&[(1, InjectedFault::DropsEverySecondBatch)]).run_round().is_ok());
}

#[test]
fn round_succeeds_with_one_healthy_evaluator() {
    for fault in
        [InjectedFault::RejectsAll, InjectedFault::ReturnsInvalidResult, InjectedFault::CrashesImmediately]
    {
        let mut workers = vec![(1, fault); 8];
        workers.push((5, InjectedFault::None));
        assert!(PoolFixture::new(&workers).run_round().is_ok());
    }
}

#[test]
fn job_rejected_by_all_evaluators_fails_round_with_cause() {
    for count in [1, 2, 30] {
        let error = PoolFixture::new(&vec![(1, InjectedFault::RejectsFailingEpisode); count])
            .run_round()
            .unwrap_err()
            .to_string();
        assert!(error.contains("episodes 77..78") && error.contains("no Gazebo"), "{error}");
    }
}

#[test]
fn crashing_job_is_reported_before_five_evaluators_crash() {
    let mut fixture = PoolFixture::new(&[(1, InjectedFault::CrashesOnFailingEpisode); 30]);
    let error = fixture.run_round().unwrap_err().to_string();
    assert!(error.contains("episodes 77..78") && error.contains("crashed"), "{error}");
    assert!(fixture.workers.iter().filter(|worker| worker.has_crashed).count() < 5);
}

#[test]
fn round_succeeds_while_healthy_evaluator_runs_long_batch() {
    assert!(
        PoolFixture::new(&[(1, InjectedFault::RejectsAll), (400, InjectedFault::None)]).run_round().is_ok()
    );
}

#[test]
fn retries_move_away_from_hung_or_unreachable_evaluator() {
    for fault in [InjectedFault::Hangs, InjectedFault::DropsAll] {
        let mut fixture = PoolFixture::new(&[HEALTHY, (2, InjectedFault::None), (2, InjectedFault::None)]);
        fixture.run_rounds(3);
        (fixture.workers[0].fault, fixture.workers[1].fault) = (fault, InjectedFault::RejectsAll);
        // The third evaluator has failed once, so the scheduler prefers the first.
        fixture.workers[2].fault = InjectedFault::FailsOnce;
        assert!(fixture.run_round().unwrap() < 4 * HEARTBEAT_TIMEOUT);
    }
}

#[test]
fn slow_external_evaluator_may_finish_batch_of_previous_run() {
    let mut fixture =
        PoolFixture { simulator: Simulator::External, ..PoolFixture::new(&[(100, InjectedFault::None)]) };
    let jobs = vec![Job { controller: parse_controller("states: {go: {}}"), episodes: 0..1 }; 100];
    fixture.workers[0].queue.push_back(BatchAssignment {
        evaluator: String::new(),
        batch_id: u64::MAX,
        jobs,
    });
    assert!(fixture.run_round().unwrap() < 301 * 100 * TICK);
}
