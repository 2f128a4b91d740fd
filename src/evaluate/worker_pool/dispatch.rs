//! Assigns chunks to evaluators, and chooses the batch sizes.

use std::time::{Duration, Instant};

use super::JobScheduler;
use super::worker::{BatchKind, PendingBatch, WorkerState};
use crate::evaluate::Job;

/// The second batch is already queued on the evaluator when the first batch finishes.
const MAX_PENDING_BATCHES: usize = 2;
/// Large messages are slow in DDS. This many weights are about 100 kB.
const MAX_BATCH_WEIGHTS: usize = 25_000;
/// A shorter batch would cost more in messages than it saves in waiting.
const MIN_BATCH_DURATION: Duration = Duration::from_micros(500);

/// A batch to send.
pub struct BatchAssignment {
    pub evaluator: String,
    pub batch_id: u64,
    pub jobs: Vec<Job>,
}

impl JobScheduler<'_> {
    /// Assigns batches to the `eligible` evaluators that have spare capacity. Each evaluator gets a share of the
    /// remaining chunks in proportion to its throughput, so batches shrink over a round and all finish together.
    pub fn dispatch_batches(&mut self, eligible: &[&str], now: Instant) -> Vec<BatchAssignment> {
        let thread_throughput = self.pool.estimate_thread_throughput();
        thread_throughput.into_iter().for_each(|throughput| self.duplicate_overdue_batches(throughput, now));
        let estimate_throughput = |worker: &WorkerState| {
            worker
                .estimate_throughput()
                .unwrap_or(thread_throughput.unwrap_or(1.0) * worker.thread_count as f64)
        };
        let workers = eligible.iter().filter_map(|&name| Some((name, self.pool.workers.get(name)?)));
        let is_unavailable = |worker: &WorkerState| {
            worker.is_unresponsive(now)
                || worker.is_backing_off(now)
                || thread_throughput.is_some_and(|throughput| worker.is_stalled(throughput, now))
        };
        let mut workers: Vec<_> = workers.filter(|(_, worker)| !is_unavailable(worker)).collect();
        // The fastest workers come first, in case there are too few chunks for all workers.
        workers.sort_by(|(_, a), (_, b)| estimate_throughput(b).total_cmp(&estimate_throughput(a)));
        let pool_throughput: f64 = workers.iter().map(|(_, worker)| estimate_throughput(worker)).sum();
        let pool_thread_count: usize = workers.iter().map(|(_, worker)| worker.thread_count).sum();
        let min_risk = workers.iter().map(|(_, worker)| worker.get_failure_risk()).min();
        let shares: Vec<_> = workers
            .iter()
            .map(|&(name, worker)| (name, estimate_throughput(worker) / pool_throughput))
            .collect();

        let mut assignments = Vec::new();
        for pending_count in 0..MAX_PENDING_BATCHES {
            for &(name, share) in &shares {
                let worker = &self.pool.workers[name];
                let has_enough_chunks = self.queues[BatchKind::Initial as usize].len() >= pool_thread_count;
                let kinds: &[BatchKind] = match pending_count {
                    _ if worker.pending_batches.len() != pending_count => &[],
                    0 if Some(worker.get_failure_risk()) == min_risk => {
                        &[BatchKind::Retry, BatchKind::Initial, BatchKind::Speculative]
                    }
                    0 => &[BatchKind::Initial, BatchKind::Speculative],
                    // An external evaluator is not required to queue batches and list them in its heartbeats.
                    _ if has_enough_chunks && !self.series.simulator.has_user_evaluators() => {
                        &[BatchKind::Initial]
                    }
                    _ => &[],
                };
                assignments.extend(kinds.iter().find_map(|&kind| self.assign_batch(name, share, kind, now)));
            }
        }
        assignments
    }

    /// Once every chunk has been dispatched, queues the chunks of overdue batches for a second evaluator.
    fn duplicate_overdue_batches(&mut self, thread_throughput: f64, now: Instant) {
        if !self.queues[BatchKind::Initial as usize].is_empty() {
            return;
        }
        for worker in self.pool.workers.values_mut() {
            if worker.get_overdue_time(thread_throughput, now).is_zero() {
                continue;
            }
            let is_stalled = worker.is_stalled(thread_throughput, now);
            for batch in worker.pending_batches.iter_mut().filter(|batch| !batch.is_duplicated) {
                let next_kind = match batch.kind {
                    BatchKind::Initial => BatchKind::Speculative,
                    BatchKind::Retry if is_stalled => BatchKind::Retry,
                    // Otherwise a job that crashes its evaluator would be sent to every evaluator in turn.
                    BatchKind::Retry | BatchKind::Speculative => continue,
                };
                self.queues[next_kind as usize].extend(&batch.chunk_indices);
                batch.is_duplicated = true;
            }
        }
    }

    fn assign_batch(
        &mut self,
        evaluator: &str,
        share: f64,
        kind: BatchKind,
        now: Instant,
    ) -> Option<BatchAssignment> {
        let (worker, queue) = (self.pool.workers.get_mut(evaluator)?, &mut self.queues[kind as usize]);
        let (min_chunks, min_episodes) = match kind {
            BatchKind::Retry => (1, 0.0),
            _ if !self.series.simulator.prefers_batches() => (worker.thread_count, 0.0),
            _ => (
                worker.thread_count.max((queue.len() as f64 * share / MAX_PENDING_BATCHES as f64) as usize),
                worker.estimate_throughput().unwrap_or(0.0) * MIN_BATCH_DURATION.as_secs_f64(),
            ),
        };
        let (mut chunk_indices, mut jobs, mut episode_count, mut weight_count) =
            (Vec::new(), Vec::new(), 0, 0);
        while (chunk_indices.len() < min_chunks || (episode_count as f64) < min_episodes)
            && (weight_count < MAX_BATCH_WEIGHTS || chunk_indices.len() < worker.thread_count)
            && let Some(index) = queue.pop_front()
        {
            let (chunk, status) = (&self.chunks[index], &self.statuses[index]);
            if status.outcomes.is_some() || status.is_suspect != (kind == BatchKind::Retry) {
                continue;
            }
            let controller = self.jobs[chunk.job_index].controller.clone();
            weight_count +=
                controller.iter_perceptrons().map(|perceptron| 1 + perceptron.weights.len()).sum::<usize>();
            episode_count += chunk.count_episodes();
            jobs.push(Job { controller, episodes: chunk.episodes.clone() });
            chunk_indices.push(index);
        }
        if chunk_indices.is_empty() {
            return None;
        }
        let id = self.pool.next_batch_id;
        self.pool.next_batch_id += 1;
        worker.pending_batches.push(PendingBatch {
            id,
            kind,
            chunk_indices,
            episode_count,
            is_duplicated: false,
            dispatch_time: now,
            last_confirmation_time: now,
        });
        Some(BatchAssignment { evaluator: evaluator.to_owned(), batch_id: id, jobs })
    }
}
