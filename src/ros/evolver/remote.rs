//! The evaluator that dispatches its jobs to evaluator nodes.

use std::time::{Duration, Instant};

use r2r::Publisher;

use super::evaluator_registry::EvaluatorRegistry;
use super::services::ControlServices;
use crate::common::{Error, Result, StopFlag, to_name};
use crate::episode::{Outcome, Simulator};
use crate::evaluate::worker_pool::{BatchAssignment, JobScheduler, WorkerPool};
use crate::evaluate::{Evaluator, Job, ProgressCallback, Series};
use crate::ros::diagnostics::{Diagnostics, Status};
use crate::ros::node::{Node, Receiver};
use crate::ros::{evolution_topics, msg, setup_message, work_message};

/// The bounds of the timeout for a message. The timeout is shorter early in a round, so that an overdue batch is
/// detected in time.
const MIN_SPIN_TIMEOUT: Duration = Duration::from_millis(2);
const MAX_SPIN_TIMEOUT: Duration = Duration::from_millis(20);
/// Messages are read in bursts of up to this many, so that a large worker pool is not scanned after each message.
const MAX_BURST_MESSAGES: usize = 64;
/// After a pause, all queued messages are read before any evaluator is considered timed out.
const MAX_BACKLOG_MESSAGES: usize = 16_384;
/// The delay before the first warning that no evaluator is available, and the interval between later warnings.
const FIRST_WARNING_DELAY: Duration = Duration::from_secs(5);
const WARNING_INTERVAL: Duration = Duration::from_secs(60);

pub struct RemoteEvaluator<'a> {
    worker_pool: WorkerPool,
    transport: EvolverTransport<'a>,
}

/// The evolver's topics and services.
struct EvolverTransport<'a> {
    node: &'a Node,
    statuses: Receiver<msg::EvaluatorStatus>,
    results: Receiver<msg::Fitness>,
    setups: Publisher<msg::Setup>,
    /// The hash is cached, because a run has only one setup and hashing a map is slow.
    published_setup: Option<u64>,
    registry: EvaluatorRegistry,
    diagnostics: Diagnostics<'a>,
    services: ControlServices,
}

impl<'a> RemoteEvaluator<'a> {
    /// Creates the evaluator for one run. The first call of the service `stop` sets `finish_request`, and a second call
    /// ends the node.
    pub fn new(node: &'a Node, finish_request: StopFlag) -> Result<Self> {
        let link = EvolverTransport {
            statuses: evolution_topics::EVALUATORS.subscribe_best_effort(node)?,
            results: evolution_topics::FITNESS.subscribe(node, None)?,
            setups: evolution_topics::SETUP.create_publisher(node, None)?,
            diagnostics: Diagnostics::new(node)?,
            services: ControlServices::new(node, finish_request)?,
            node,
            published_setup: None,
            registry: EvaluatorRegistry::default(),
        };
        // Batch IDs start at a random value, so that they do not match the results for another or an earlier evolver.
        Ok(Self { worker_pool: WorkerPool::new(rand::random::<u64>() >> 16), transport: link })
    }

    /// Serves the services and the diagnostics before or after the run, until `is_done` returns true or a stop is
    /// requested.
    pub fn spin_until(&mut self, has_ended: bool, is_done: impl Fn() -> bool) -> Result<()> {
        let (node, status) =
            (self.transport.node, if has_ended { "the run has ended" } else { "waiting for a viewer" });
        node.block_on(async {
            while !node.get_stop().is_requested() && !is_done() {
                self.transport
                    .receive_messages(MAX_SPIN_TIMEOUT, MAX_BURST_MESSAGES, &mut self.worker_pool)
                    .await;
                self.transport.services.handle_requests(has_ended);
                self.transport.publish_diagnostics(Status::ok(status))?;
            }
            Ok(())
        })
    }
}

impl EvolverTransport<'_> {
    /// Handles the evaluators' heartbeats, and returns their results.
    async fn receive_messages(
        &mut self,
        mut timeout: Duration,
        max_messages: usize,
        worker_pool: &mut WorkerPool,
    ) -> Vec<msg::Fitness> {
        let mut results = Vec::new();
        for _ in 0..max_messages {
            self.node.wait_for_messages(std::mem::take(&mut timeout)).await;
            let (status, result, now) =
                (self.statuses.try_receive(), self.results.try_receive(), Instant::now());
            if status.is_none() && result.is_none() {
                break;
            }
            results.extend(result);
            if let Some(status) =
                status.and_then(|status| self.registry.handle_heartbeat(self.node, status, now))
            {
                worker_pool.handle_heartbeat(&status.name, status.threads as usize, &status.batches, now);
            }
        }
        self.registry.remove_timed_out_evaluators(self.node, Instant::now());
        self.registry.update_subscriptions();
        results
    }

    async fn collect_results(
        &mut self,
        timeout: Duration,
        max_messages: usize,
        scheduler: &mut JobScheduler<'_>,
        progress: ProgressCallback<'_>,
    ) -> Result<()> {
        for result in self.receive_messages(timeout, max_messages, scheduler.pool()).await {
            let outcomes = match result.error.as_str() {
                "" => result.jobs.iter().map(work_message::read_outcomes).collect(),
                cause => Err(Error::failed(cause)),
            };
            let episode_count =
                scheduler.record_batch_result(&result.evaluator, result.batch, outcomes, Instant::now())?;
            self.registry.add_episodes(&result.evaluator, episode_count);
            progress(episode_count);
        }
        Ok(())
    }

    fn publish_diagnostics(&mut self, status: Status) -> Result<()> {
        if !self.diagnostics.is_due() {
            return Ok(());
        }
        self.diagnostics.publish(self.registry.collect_diagnostics(&self.diagnostics, status))
    }

    /// Publishes the setup on the first call, and returns a batch without an ID or jobs.
    fn prepare_batch_template(&mut self, series: Series) -> Result<msg::Genomes> {
        let setup = match self.published_setup {
            Some(hash) => hash,
            None => {
                let message = setup_message::write_setup(series.setup);
                self.setups.publish(&message)?;
                *self.published_setup.insert(message.hash)
            }
        };
        Ok(msg::Genomes {
            setup,
            simulator: to_name(series.simulator),
            seed: series.seed.0,
            ..Default::default()
        })
    }
}

impl Evaluator for RemoteEvaluator<'_> {
    fn evaluate(
        &mut self,
        series: Series,
        jobs: &[Job],
        progress: ProgressCallback,
    ) -> Result<Vec<Vec<Outcome>>> {
        self.transport.node.block_on(self.run_round(series, jobs, progress))
    }
}

impl RemoteEvaluator<'_> {
    async fn run_round(
        &mut self,
        series: Series<'_>,
        jobs: &[Job],
        progress: ProgressCallback<'_>,
    ) -> Result<Vec<Vec<Outcome>>> {
        let (transport, mut scheduler) =
            (&mut self.transport, JobScheduler::new(&mut self.worker_pool, series, jobs));
        let (batch_template, start_time) = (transport.prepare_batch_template(series)?, Instant::now());
        let mut next_warning_time = start_time + FIRST_WARNING_DELAY;
        let mut next_stuck_check_time = start_time + WARNING_INTERVAL;
        transport.collect_results(Duration::ZERO, MAX_BACKLOG_MESSAGES, &mut scheduler, progress).await?;
        while !scheduler.is_done() {
            transport.node.get_stop().check()?;
            let now = Instant::now();
            scheduler.requeue_lost_batches(now)?;
            let is_paused = transport.services.is_paused;
            let available =
                if is_paused { Vec::new() } else { transport.registry.list_available(&batch_template) };
            for BatchAssignment { evaluator, batch_id: batch, jobs } in
                scheduler.dispatch_batches(&available, now)
            {
                let jobs = jobs.into_iter().map(|job| work_message::write_job(job, series.setup.interface()));
                transport.registry.send_batch(
                    &evaluator,
                    &msg::Genomes { batch, jobs: jobs.collect(), ..batch_template.clone() },
                )?;
            }
            let is_healthy = is_paused || !available.is_empty();
            transport.publish_diagnostics(match () {
                () if is_paused => Status::ok("paused"),
                () if is_healthy => Status::ok("running"),
                () => Status::warning("waiting for an evaluator"),
            })?;
            if is_healthy {
                next_warning_time = now + FIRST_WARNING_DELAY;
            } else if now >= next_warning_time {
                warn_no_evaluator(series.simulator, scheduler.count_suspect_chunks());
                next_warning_time = now + WARNING_INTERVAL;
            }
            if now >= next_stuck_check_time {
                for evaluator in scheduler.pool().list_stalled_evaluators(now) {
                    tracing::warn!(
                        "{evaluator} is long overdue with its batch. If the node hangs, terminate it"
                    );
                }
                next_stuck_check_time = now + WARNING_INTERVAL;
            }

            let timeout = (now.duration_since(start_time) / 8).clamp(MIN_SPIN_TIMEOUT, MAX_SPIN_TIMEOUT);
            transport.collect_results(timeout, MAX_BURST_MESSAGES, &mut scheduler, progress).await?;
            transport.services.handle_requests(false);
        }
        Ok(scheduler.into_outcomes())
    }
}

fn warn_no_evaluator(simulator: Simulator, suspect_count: usize) {
    let hint = match simulator {
        Simulator::External => "start your evaluator nodes, as docs/own-tasks.md shows",
        _ => "ros2 launch esmac evaluators.launch.py",
    };
    tracing::warn!("waiting for an evaluator with `{}`: {hint}", to_name(simulator));
    if suspect_count > 0 {
        tracing::warn!(
            "one of the {suspect_count} jobs that the last evaluators held may have crashed them; \
             each job will be retried separately"
        );
    }
}
