//! Tracks one round's chunks: which are complete, and which are suspected of making evaluators fail.

use std::collections::VecDeque;
use std::time::Instant;

use super::worker::{BatchKind, PendingBatch};
use super::{HEARTBEAT_TIMEOUT, WorkerPool};
use crate::common::{Error, Result};
use crate::episode::Outcome;
use crate::evaluate::chunk::{self, JobChunk};
use crate::evaluate::{Job, Series};

/// The run ends if a chunk fails, or crashes its evaluator, this many times.
const MAX_FAILURES: u32 = 3;
/// The limit for a chunk that is lost while its evaluator stays alive. It is higher, because networks lose messages.
const MAX_LOSSES: u32 = 20;

#[derive(Clone, Default)]
pub(super) struct ChunkStatus {
    pub outcomes: Option<Vec<Outcome>>,
    pub is_suspect: bool,
    failure_count: u32,
    loss_count: u32,
}

enum BatchFailure {
    Failed(Error),
    /// The evaluator fails repeatedly. The failure does not count against the job while other evaluators can run it.
    FaultyEvaluator(Error),
    Lost,
}

pub struct JobScheduler<'a> {
    pub(super) pool: &'a mut WorkerPool,
    pub(super) series: Series<'a>,
    pub(super) jobs: &'a [Job],
    pub(super) chunks: Vec<JobChunk>,
    pub(super) statuses: Vec<ChunkStatus>,
    incomplete_count: usize,
    /// The indices of the chunks that await dispatch, for each [`BatchKind`].
    pub(super) queues: [VecDeque<usize>; 3],
}

impl<'a> JobScheduler<'a> {
    pub fn new(pool: &'a mut WorkerPool, series: Series<'a>, jobs: &'a [Job]) -> Self {
        pool.begin_round(series.simulator);
        let chunks = chunk::split_jobs(jobs, series.simulator);
        // In this order, the chunks of a batch share their scenes, and fast genomes are mixed with slow genomes.
        let mut initial_indices: Vec<usize> = (0..chunks.len()).collect();
        initial_indices.sort_by_key(|&index| chunks[index].episodes.start);
        let (statuses, queues) =
            (vec![ChunkStatus::default(); chunks.len()], [initial_indices, vec![], vec![]]);
        Self {
            pool,
            series,
            jobs,
            incomplete_count: chunks.len(),
            chunks,
            statuses,
            queues: queues.map(Into::into),
        }
    }

    pub fn pool(&mut self) -> &mut WorkerPool {
        self.pool
    }

    pub fn is_done(&self) -> bool {
        self.incomplete_count == 0
    }

    /// The number of incomplete chunks that were in a failed batch.
    pub fn count_suspect_chunks(&self) -> usize {
        self.statuses.iter().filter(|status| status.is_suspect && status.outcomes.is_none()).count()
    }

    /// Requeues the batches that were lost in transit or whose evaluator disconnected.
    pub fn requeue_lost_batches(&mut self, now: Instant) -> Result<()> {
        let mut lost = Vec::new();
        self.pool.workers.retain(|name, worker| {
            let (is_dead, previous_count) = (worker.is_unresponsive(now), lost.len());
            let batches = worker
                .pending_batches
                .extract_if(.., |batch| now.duration_since(batch.last_confirmation_time) > HEARTBEAT_TIMEOUT);
            lost.extend(batches.map(|batch| (name.clone(), batch, is_dead)));
            if lost.len() > previous_count {
                worker.record_failure(now);
            }
            !(is_dead && worker.pending_batches.is_empty())
        });
        lost.into_iter().try_for_each(|(evaluator, batch, is_dead)| {
            let disconnection =
                BatchFailure::Failed(Error::failed("the evaluator crashed, hung or disconnected"));
            self.queue_retries(&evaluator, &batch, if is_dead { &disconnection } else { &BatchFailure::Lost })
        })
    }

    /// Records the `result` of a batch: the outcomes of each job, or an error. Returns the number of newly completed
    /// episodes, which is 0 for a late, duplicate or invalid result.
    pub fn record_batch_result(
        &mut self,
        evaluator: &str,
        batch_id: u64,
        result: Result<Vec<Vec<Outcome>>>,
        now: Instant,
    ) -> Result<u64> {
        let worker = self.pool.workers.get_mut(evaluator);
        let Some(batch) = worker
            .and_then(|worker| worker.pending_batches.extract_if(.., |batch| batch.id == batch_id).next())
        else {
            return Ok(0);
        };
        let result = result.and_then(|outcomes| self.validate_outcomes(&batch, outcomes));
        let is_another_busy = || {
            self.pool
                .workers
                .iter()
                .any(|(name, worker)| name != evaluator && !worker.pending_batches.is_empty())
        };
        let can_blame_evaluator = result.is_err() && is_another_busy();
        let worker = self.pool.workers.get_mut(evaluator).expect("the batch was pending on this worker");
        match result {
            Ok(outcomes) => {
                worker.record_success(&batch, now);
                let mut episode_count = 0;
                for (&index, outcomes) in batch.chunk_indices.iter().zip(outcomes) {
                    if self.statuses[index].outcomes.is_none() {
                        (self.incomplete_count, episode_count) =
                            (self.incomplete_count - 1, episode_count + outcomes.len() as u64);
                        self.statuses[index].outcomes = Some(outcomes);
                    }
                }
                Ok(episode_count)
            }
            Err(cause) => {
                worker.record_failure(now);
                let is_evaluator_fault = can_blame_evaluator && worker.has_repeated_failures();
                let failure = if is_evaluator_fault {
                    BatchFailure::FaultyEvaluator(cause)
                } else {
                    BatchFailure::Failed(cause)
                };
                self.queue_retries(evaluator, &batch, &failure).map(|()| 0)
            }
        }
    }

    /// Queues each chunk of a failed `batch` for a retry. Fails if a chunk reaches [`MAX_FAILURES`] or [`MAX_LOSSES`].
    fn queue_retries(&mut self, evaluator: &str, batch: &PendingBatch, failure: &BatchFailure) -> Result<()> {
        let cause = match failure {
            BatchFailure::Failed(cause) | BatchFailure::FaultyEvaluator(cause) => cause.to_string(),
            BatchFailure::Lost => "the batch or its result was lost".to_owned(),
        };
        let previous_retry_count = self.queues[BatchKind::Retry as usize].len();
        for &index in &batch.chunk_indices {
            let status = &mut self.statuses[index];
            if status.outcomes.is_some() || (status.is_suspect && batch.kind != BatchKind::Retry) {
                continue;
            }
            status.is_suspect = true;
            let (count, limit) = match failure {
                BatchFailure::Failed(_) | BatchFailure::FaultyEvaluator(_) => {
                    (&mut status.failure_count, MAX_FAILURES)
                }
                BatchFailure::Lost => (&mut status.loss_count, MAX_LOSSES),
            };
            *count += u32::from(!matches!(failure, BatchFailure::FaultyEvaluator(_)));
            if *count == limit {
                let JobChunk { job_index, episodes } = &self.chunks[index];
                return Err(Error::Failed(format!(
                    "a job (genome {job_index} of this round, episodes {episodes:?}) failed {limit} times, last on \
                     {evaluator}: {cause}"
                )));
            }
            // The most likely cause is retried first, so that it crashes as few evaluators as possible.
            match (batch.kind, failure) {
                (BatchKind::Retry, BatchFailure::Failed(_)) => {
                    self.queues[BatchKind::Retry as usize].push_front(index)
                }
                _ => self.queues[BatchKind::Retry as usize].push_back(index),
            }
        }
        if self.queues[BatchKind::Retry as usize].len() > previous_retry_count {
            tracing::warn!("requeuing a batch of {evaluator}: {cause}");
        }
        Ok(())
    }

    fn validate_outcomes(
        &self,
        batch: &PendingBatch,
        outcomes: Vec<Vec<Outcome>>,
    ) -> Result<Vec<Vec<Outcome>>> {
        let task = self.series.setup.task();
        let max_steps =
            if self.series.simulator.has_user_evaluators() { u64::MAX } else { task.max_steps.into() };
        let measure_count = task.measures.len();
        let is_valid = |(&index, outcomes): (&usize, &Vec<Outcome>)| {
            let job_chunk = &self.chunks[index];
            let state_count = self.jobs[job_chunk.job_index].controller.count_states();
            outcomes.len() as u64 == job_chunk.count_episodes()
                && outcomes.iter().all(|outcome| {
                    (outcome.state_steps.len(), outcome.verdict.measures.len())
                        == (state_count, measure_count)
                        && outcome.count_steps() <= max_steps
                })
        };
        let is_stale = batch.chunk_indices.is_empty();
        let are_all_valid = outcomes.len() == batch.chunk_indices.len()
            && batch.chunk_indices.iter().zip(&outcomes).all(is_valid);
        (is_stale || are_all_valid).then_some(outcomes).ok_or_else(|| {
            Error::Failed(format!(
                "invalid result for batch {}: wrong number of outcomes, states, measures or steps",
                batch.id
            ))
        })
    }

    /// The outcomes of each job. Every chunk must be complete.
    pub fn into_outcomes(self) -> Vec<Vec<Outcome>> {
        chunk::join_outcomes(self.jobs, self.statuses.into_iter().filter_map(|status| status.outcomes))
    }
}
