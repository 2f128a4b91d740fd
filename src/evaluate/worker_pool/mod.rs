//! Schedules jobs on a pool of evaluators that may join, slow down, fail or disconnect at any time. The caller
//! provides the network and the clock.

mod dispatch;
mod scheduler;
mod worker;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

pub use self::dispatch::BatchAssignment;
pub use self::scheduler::JobScheduler;
use self::worker::WorkerState;
use crate::episode::Simulator;

/// The interval between an evaluator's heartbeats, which list its pending batches.
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(250);
/// A batch is requeued if no heartbeat from its evaluator lists the batch ID within this timeout.
pub const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(3);

/// The state that persists between rounds: the evaluators, their throughput and their pending batches.
pub struct WorkerPool {
    workers: BTreeMap<String, WorkerState>,
    /// The simulator on which the workers' throughput was measured.
    simulator: Simulator,
    next_batch_id: u64,
}

impl WorkerPool {
    /// Batches are numbered from `first_batch_id`.
    pub fn new(first_batch_id: u64) -> Self {
        Self { workers: BTreeMap::new(), simulator: Simulator::Builtin, next_batch_id: first_batch_id }
    }

    /// Records a heartbeat of `evaluator`, which lists the evaluator's pending batches in `batch_ids`.
    pub fn handle_heartbeat(
        &mut self,
        evaluator: &str,
        thread_count: usize,
        batch_ids: &[u64],
        now: Instant,
    ) {
        let worker = self.workers.entry(evaluator.to_owned()).or_insert_with(|| WorkerState::new(now));
        // An external evaluator lists only its current batch. This run's batch may be queued behind an earlier run's.
        let is_queued = self.simulator.has_user_evaluators() && !batch_ids.is_empty();
        worker.handle_heartbeat(thread_count, |batch_id| is_queued || batch_ids.contains(&batch_id), now);
    }

    /// The evaluators that still send heartbeats, but have a batch so overdue that its result may never arrive.
    pub fn list_stalled_evaluators(&self, now: Instant) -> Vec<&str> {
        let Some(thread_throughput) = self.estimate_thread_throughput() else { return Vec::new() };
        self.workers
            .iter()
            .filter(|(_, worker)| worker.is_stalled(thread_throughput, now))
            .map(|(name, _)| &**name)
            .collect()
    }

    /// Batches that are still pending belong to a finished round. They occupy their evaluators, but complete no chunk.
    fn begin_round(&mut self, simulator: Simulator) {
        let is_new_simulator = std::mem::replace(&mut self.simulator, simulator) != simulator;
        for worker in self.workers.values_mut() {
            worker.pending_batches.iter_mut().for_each(|batch| batch.chunk_indices.clear());
            if is_new_simulator {
                worker.reset_statistics();
            }
        }
    }

    /// The mean throughput of one thread in episodes per second, over the workers that have been measured.
    fn estimate_thread_throughput(&self) -> Option<f64> {
        let measured = self
            .workers
            .values()
            .filter_map(|worker| Some((worker.estimate_throughput()?, worker.thread_count)));
        let (throughput, thread_count) =
            measured.fold((0.0, 0), |sum, entry| (sum.0 + entry.0, sum.1 + entry.1));
        (thread_count > 0).then(|| throughput / thread_count as f64)
    }
}
