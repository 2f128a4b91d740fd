//! The `evaluator` node: it scores the batches that any evolver sends it.

use std::collections::{BTreeSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use r2r::Publisher;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::node::{Declaration, Discovery, Node, NodeOptions};
use super::{evolution_topics, msg, setup_message, work_message};
use crate::common::seed::Seed;
use crate::common::{Error, Result, VERSION, files, from_name, to_name};
use crate::episode::{Setup, Simulator};
use crate::evaluate::worker_pool::HEARTBEAT_INTERVAL;
use crate::evaluate::{ConditionCache, LocalEvaluator, Series};

const OPTIONS: NodeOptions = NodeOptions {
    name: "evaluator",
    // Unique names let evaluators from any number of launches and machines share a network.
    has_unique_name: true,
    namespace: evolution_topics::NAMESPACE,
    parameters: &[Declaration::integer("threads", 1, [1, 1024], "The number of threads that run episodes.")],
    discovery: Discovery::Localhost,
    commands_robot: false,
};
/// The cache holds one setup for each of the latest runs on the network.
const MAX_CACHED_SETUPS: usize = 64;
/// Built setups are polled, because another thread cannot interrupt a spin. Most setups are built immediately.
const BUILD_POLL_INTERVAL: Duration = Duration::from_millis(2);
/// The heartbeat interval after a new setup, whose evolver may not have discovered this node yet. The interval then
/// doubles up to its normal value.
const FIRST_HEARTBEAT_INTERVAL: Duration = Duration::from_millis(10);

/// A batch, and its setup if that is known.
type QueuedBatch = (msg::Genomes, Option<Arc<Setup>>);

/// The IDs of the batches that are queued or running.
type PendingBatchIds = Mutex<BTreeSet<u64>>;

pub fn main() -> Result<()> {
    Node::run(&OPTIONS, run)
}

fn run(node: &Node) -> Result<()> {
    files::deny_reads();
    let threads = node.get_parameters().get_integer("threads") as usize;
    let esmac_path = std::env::current_exe().map_err(Error::failed)?.with_file_name("esmac");
    let local = LocalEvaluator::new(Some(threads), esmac_path, node.get_stop().clone())?;
    let status = msg::EvaluatorStatus {
        name: node.get_name().name.clone(),
        version: VERSION.to_owned(),
        simulators: Simulator::AVAILABLE.iter().map(to_name).collect(),
        threads: threads as u32,
        ..Default::default()
    };
    tracing::info!("{} is ready, with the simulators: {}", status.name, status.simulators.join(", "));

    let results = evolution_topics::FITNESS.create_publisher(node, None)?;
    let (name, pending_batches) = (status.name.clone(), PendingBatchIds::default());
    let (queue, batches) = mpsc::channel();
    // Batches run on a separate thread, so that heartbeats continue during a long batch.
    std::thread::scope(|scope| {
        let worker = scope.spawn(|| run_worker(&local, &name, batches, results, &pending_batches));
        let received =
            node.block_on(receive_batches(node, status, queue, &pending_batches, || worker.is_finished()));
        node.get_stop().request();
        received.and(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

async fn receive_batches(
    node: &Node,
    mut status: msg::EvaluatorStatus,
    queue: mpsc::Sender<QueuedBatch>,
    pending_batches: &PendingBatchIds,
    has_worker_ended: impl Fn() -> bool,
) -> Result<()> {
    let mut setup_messages = evolution_topics::SETUP.subscribe::<msg::Setup>(node, None)?;
    let mut batches = evolution_topics::GENOMES.subscribe::<msg::Genomes>(node, Some(&status.name))?;
    let heartbeats = evolution_topics::EVALUATORS.create_publisher(node, None)?;
    let (builder, mut built_setups) = start_setup_builder();
    let mut setups: VecDeque<(u64, Arc<Setup>)> = VecDeque::new();
    let (mut next_heartbeat_time, mut heartbeat_interval, mut pending_setup_count) =
        (Instant::now(), HEARTBEAT_INTERVAL, 0);
    while !has_worker_ended() {
        tokio::select! {
            biased;
            () = node.wait_for_shutdown() => break,
            batch = batches.receive() => {
                let setup = setups.iter().find(|(hash, _)| *hash == batch.setup).map(|(_, setup)| setup.clone());
                pending_batches.lock().expect("no thread panics with the lock").insert(batch.batch);
                // This fails only when the worker has ended, and then so does the loop.
                queue.send((batch, setup)).ok();
            }
            message = setup_messages.receive() => if !message.is_external {
                builder.send(message).ok();
                pending_setup_count += 1;
            },
            built = built_setups.recv() => {
                pending_setup_count -= 1;
                match built.ok_or_else(|| Error::failed("a setup caused a panic"))? {
                    (_, Err(cause)) => tracing::warn!("rejected a setup: {cause}"),
                    (hash, Ok(setup)) => {
                        setups.retain(|(cached_hash, _)| *cached_hash != hash);
                        setups.push_front((hash, Arc::new(setup)));
                        setups.truncate(MAX_CACHED_SETUPS);
                        (next_heartbeat_time, heartbeat_interval) = (Instant::now(), FIRST_HEARTBEAT_INTERVAL);
                    }
                }
            }
            () = node.sleep_until(next_heartbeat_time) => {
                status.setups = setups.iter().map(|(hash, _)| *hash).collect();
                status.batches =
                    pending_batches.lock().expect("no thread panics with the lock").iter().copied().collect();
                heartbeats.publish(&status)?;
                next_heartbeat_time = Instant::now() + heartbeat_interval;
                heartbeat_interval = HEARTBEAT_INTERVAL.min(2 * heartbeat_interval);
            }
            () = node.wait_for_messages(BUILD_POLL_INTERVAL), if pending_setup_count > 0 => {}
        }
    }
    Ok(())
}

/// Builds setups on a separate thread. A large map's setup takes seconds to build, and other runs must still receive
/// heartbeats during that time.
fn start_setup_builder() -> (mpsc::Sender<msg::Setup>, UnboundedReceiver<(u64, Result<Setup>)>) {
    let ((builder, messages), (setups, built)) = (mpsc::channel::<msg::Setup>(), unbounded_channel());
    std::thread::spawn(move || {
        for message in messages {
            setups.send((message.hash, setup_message::read_setup(&message))).ok();
        }
    });
    (builder, built)
}

fn run_worker(
    local: &LocalEvaluator,
    name: &str,
    batches: mpsc::Receiver<QueuedBatch>,
    results: Publisher<msg::Fitness>,
    pending_batches: &PendingBatchIds,
) -> Result<()> {
    let (mut condition_cache, mut cache_key) = (ConditionCache::default(), None);
    for (batch, setup) in batches {
        if cache_key.replace((batch.setup, batch.seed)) != Some((batch.setup, batch.seed)) {
            condition_cache = ConditionCache::default();
        }
        let mut result =
            msg::Fitness { batch: batch.batch, evaluator: name.to_owned(), ..Default::default() };
        // A panic in a job is reported as an error, and the node keeps running.
        let evaluation = catch_unwind(AssertUnwindSafe(|| {
            evaluate_batch(local, &mut condition_cache, batch, setup.as_deref())
        }));
        match evaluation.unwrap_or_else(|_| Err(Error::failed("the evaluator panicked; see its log"))) {
            Ok(jobs) => result.jobs = jobs,
            Err(Error::Interrupted) => break,
            Err(cause) => {
                tracing::warn!("batch {}: {cause}", result.batch);
                result.error = cause.to_string();
            }
        }
        results.publish(&result)?;
        pending_batches.lock().expect("no thread panics with the lock").remove(&result.batch);
    }
    Ok(())
}

fn evaluate_batch(
    local: &LocalEvaluator,
    condition_cache: &mut ConditionCache,
    batch: msg::Genomes,
    setup: Option<&Setup>,
) -> Result<Vec<msg::Outcomes>> {
    let setup = setup.ok_or_else(|| Error::Input(format!("no setup has the hash {}", batch.setup)))?;
    let series = Series { setup, simulator: from_name(&batch.simulator)?, seed: Seed(batch.seed) };
    let jobs = batch.jobs.into_iter().map(|job| work_message::read_job(job, setup.interface()));
    let outcomes =
        local.evaluate_with_cache(condition_cache, series, &jobs.collect::<Result<Vec<_>>>()?, &|_| {})?;
    Ok(outcomes.into_iter().map(work_message::write_outcomes).collect())
}
