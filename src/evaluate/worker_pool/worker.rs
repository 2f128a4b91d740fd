//! The state of one evaluator: its pending batches, its throughput and its failures.

use std::time::{Duration, Instant};

use super::HEARTBEAT_TIMEOUT;
use crate::evaluate::local::MAX_THREADS;

/// Each completed batch multiplies the weight of earlier batches in the throughput estimate by this factor.
const THROUGHPUT_DECAY: f64 = 0.9;
/// After a failure, an evaluator gets no batch for a second. Each further failure doubles this backoff.
const MAX_BACKOFF: Duration = Duration::from_secs(64);
/// A batch is overdue after this multiple of its expected duration, plus [`OVERDUE_GRACE_PERIOD`].
const OVERDUE_FACTOR: f64 = 3.0;
const OVERDUE_GRACE_PERIOD: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, PartialEq)]
pub enum BatchKind {
    Initial,
    /// A duplicate of chunks that are overdue on another evaluator. The first result is used.
    Speculative,
    /// A single chunk from a failed batch, to test whether that chunk caused the failure.
    Retry,
}

pub struct PendingBatch {
    pub id: u64,
    pub kind: BatchKind,
    pub chunk_indices: Vec<usize>,
    pub episode_count: u64,
    pub is_duplicated: bool,
    pub dispatch_time: Instant,
    pub last_confirmation_time: Instant,
}

pub struct WorkerState {
    pub thread_count: usize,
    pub pending_batches: Vec<PendingBatch>,
    last_heartbeat_time: Instant,
    last_result_time: Instant,
    recent_episodes: f64,
    recent_seconds: f64,
    consecutive_failures: u32,
}

impl WorkerState {
    pub fn new(now: Instant) -> Self {
        Self {
            thread_count: 1,
            pending_batches: Vec::new(),
            last_heartbeat_time: now,
            last_result_time: now,
            recent_episodes: 0.0,
            recent_seconds: 0.0,
            consecutive_failures: 0,
        }
    }

    pub fn handle_heartbeat(&mut self, thread_count: usize, is_listed: impl Fn(u64) -> bool, now: Instant) {
        (self.thread_count, self.last_heartbeat_time) = (thread_count.clamp(1, MAX_THREADS), now);
        for batch in self.pending_batches.iter_mut().filter(|batch| is_listed(batch.id)) {
            batch.last_confirmation_time = now;
        }
    }

    /// Whether the worker has sent no heartbeat for half of [`HEARTBEAT_TIMEOUT`], and so is presumed dead.
    pub fn is_unresponsive(&self, now: Instant) -> bool {
        now.duration_since(self.last_heartbeat_time) > HEARTBEAT_TIMEOUT / 2
    }

    /// The time that the worker has spent on `batch`, excluding the time in the queue behind the previous batch.
    fn get_processing_time(&self, batch: &PendingBatch, now: Instant) -> Duration {
        now.duration_since(batch.dispatch_time.max(self.last_result_time))
    }

    /// The time by which the oldest batch is overdue. `thread_throughput` is the pool's mean per thread.
    pub fn get_overdue_time(&self, thread_throughput: f64, now: Instant) -> Duration {
        self.pending_batches.first().map_or(Duration::ZERO, |oldest| {
            let expected_seconds =
                oldest.episode_count as f64 / (thread_throughput * self.thread_count as f64);
            let allowed_time =
                Duration::try_from_secs_f64(OVERDUE_FACTOR * expected_seconds).unwrap_or(Duration::MAX);
            self.get_processing_time(oldest, now)
                .saturating_sub(OVERDUE_GRACE_PERIOD)
                .saturating_sub(allowed_time)
        })
    }

    /// Whether the worker still sends heartbeats, but has a batch so overdue that its result may never arrive.
    pub fn is_stalled(&self, thread_throughput: f64, now: Instant) -> bool {
        !self.is_unresponsive(now) && self.get_overdue_time(thread_throughput, now) > HEARTBEAT_TIMEOUT
    }

    pub fn record_success(&mut self, batch: &PendingBatch, now: Instant) {
        self.recent_episodes = self.recent_episodes * THROUGHPUT_DECAY + batch.episode_count as f64;
        self.recent_seconds =
            self.recent_seconds * THROUGHPUT_DECAY + self.get_processing_time(batch, now).as_secs_f64();
        (self.last_result_time, self.consecutive_failures) = (now, 0);
    }

    pub fn record_failure(&mut self, now: Instant) {
        (self.last_result_time, self.consecutive_failures) =
            (now, self.consecutive_failures.saturating_add(1));
    }

    pub fn has_repeated_failures(&self) -> bool {
        self.consecutive_failures > 1
    }

    pub fn reset_statistics(&mut self) {
        (self.recent_episodes, self.recent_seconds, self.consecutive_failures) = (0.0, 0.0, 0);
    }

    /// In episodes per second, or `None` before the worker's first result.
    pub fn estimate_throughput(&self) -> Option<f64> {
        (self.recent_seconds > 0.0).then(|| self.recent_episodes / self.recent_seconds)
    }

    pub fn is_backing_off(&self, now: Instant) -> bool {
        let backoff = Duration::from_secs(2_u64.saturating_pow(self.consecutive_failures) / 2);
        now.duration_since(self.last_result_time) < backoff.min(MAX_BACKOFF)
    }

    /// A sort key that is lowest for a worker whose last batch succeeded.
    pub fn get_failure_risk(&self) -> (u32, bool) {
        (self.consecutive_failures, self.estimate_throughput().is_none())
    }
}
