//! The evaluator nodes that an evolver has discovered, and the topic of each node.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::time::{Duration, Instant};

use r2r::Publisher;
use r2r::diagnostic_msgs::msg::DiagnosticStatus;

use crate::common::{Error, Result, VERSION, to_name};
use crate::episode::Simulator;
use crate::evaluate::worker_pool::HEARTBEAT_TIMEOUT;
use crate::ros::diagnostics::{Diagnostics, Status};
use crate::ros::node::Node;
use crate::ros::{evolution_topics, msg};

/// How long the diagnostics list a disconnected evaluator.
const DISCONNECTED_RETENTION_TIME: Duration = Duration::from_secs(60);
/// This is well below the ROS 2 limit on the length of a topic's full name.
const MAX_NAME_LENGTH: usize = 128;

#[derive(Default)]
pub struct EvaluatorRegistry {
    evaluators: BTreeMap<String, RegisteredEvaluator>,
    disconnected: BTreeMap<String, Instant>,
}

/// An evaluator with a recent heartbeat.
struct RegisteredEvaluator {
    status: msg::EvaluatorStatus,
    last_heartbeat_time: Instant,
    /// The publisher of the evaluator's batches, or the reason why the evaluator was rejected.
    publisher: Result<Publisher<msg::Genomes>>,
    /// A batch that is sent before the evaluator has subscribed is lost.
    has_subscribed: bool,
    episode_count: u64,
}

impl EvaluatorRegistry {
    /// Returns `status` if its evaluator is accepted.
    pub fn handle_heartbeat(
        &mut self,
        node: &Node,
        status: msg::EvaluatorStatus,
        now: Instant,
    ) -> Option<&msg::EvaluatorStatus> {
        let registered = match self.evaluators.entry(status.name.clone()) {
            Entry::Occupied(entry) if entry.get().status.version == status.version => {
                let registered = entry.into_mut();
                (registered.status, registered.last_heartbeat_time, registered.has_subscribed) =
                    (status, now, false);
                registered
            }
            // Another program uses the same name. That program is accepted once the first evaluator has timed out.
            Entry::Occupied(_) => return None,
            Entry::Vacant(entry) => {
                let publisher = accept_evaluator(node, &status);
                match &publisher {
                    Ok(_) => tracing::info!("{} joined", status.name),
                    Err(cause) => tracing::warn!("{} is rejected: {cause}", status.name.escape_debug()),
                }
                self.disconnected.remove(&status.name);
                entry.insert(RegisteredEvaluator {
                    status,
                    last_heartbeat_time: now,
                    publisher,
                    has_subscribed: false,
                    episode_count: 0,
                })
            }
        };
        registered.publisher.is_ok().then_some(&registered.status)
    }

    pub fn remove_timed_out_evaluators(&mut self, node: &Node, now: Instant) {
        self.disconnected.retain(|_, since| now.duration_since(*since) < DISCONNECTED_RETENTION_TIME);
        let timed_out = self
            .evaluators
            .iter()
            .filter(|(_, entry)| now.duration_since(entry.last_heartbeat_time) > HEARTBEAT_TIMEOUT);
        for name in timed_out.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            if let Some(RegisteredEvaluator { publisher: Ok(publisher), .. }) = self.evaluators.remove(&name)
            {
                tracing::warn!("{name} has disconnected");
                node.destroy_publisher(publisher);
                self.disconnected.insert(name, now);
            }
        }
    }

    pub fn update_subscriptions(&mut self) {
        for registered in self.evaluators.values_mut().filter(|registered| !registered.has_subscribed) {
            let subscriber_count =
                registered.publisher.as_ref().map(Publisher::get_inter_process_subscription_count);
            registered.has_subscribed = matches!(subscriber_count, Ok(Ok(1..)));
        }
    }

    /// The names of the evaluators that can run `batch` now.
    pub fn list_available(&self, batch: &msg::Genomes) -> Vec<&str> {
        let is_available = |RegisteredEvaluator { status, has_subscribed, .. }: &&RegisteredEvaluator| {
            *has_subscribed
                && status.setups.contains(&batch.setup)
                && status.simulators.contains(&batch.simulator)
        };
        self.evaluators
            .values()
            .filter(is_available)
            .map(|registered| registered.status.name.as_str())
            .collect()
    }

    /// `evaluator` must be one of [`Self::list_available`].
    pub fn send_batch(&self, evaluator: &str, batch: &msg::Genomes) -> Result<()> {
        Ok(self.evaluators[evaluator].publisher.as_ref().map_err(Error::clone)?.publish(batch)?)
    }

    pub fn add_episodes(&mut self, evaluator: &str, episode_count: u64) {
        self.evaluators
            .get_mut(evaluator)
            .into_iter()
            .for_each(|registered| registered.episode_count += episode_count);
    }

    /// An entry for the run's `status`, and an entry for each evaluator.
    pub fn collect_diagnostics(&self, diagnostics: &Diagnostics, status: Status) -> Vec<DiagnosticStatus> {
        let build_evaluator_entry = |(
            name,
            RegisteredEvaluator { status, publisher: genomes, episode_count: episodes, .. },
        ): (&String, &RegisteredEvaluator)| {
            let health = match genomes {
                Ok(_) => Status::ok(if status.batches.is_empty() { "idle" } else { "working" }),
                Err(cause) => Status::error(format!("refused: {cause}")),
            };
            let (threads, episodes, simulators) =
                (status.threads.to_string(), episodes.to_string(), status.simulators.join(", "));
            let values = [
                ("version", &*status.version),
                ("threads", &threads),
                ("simulators", &simulators),
                ("episodes", &episodes),
            ];
            diagnostics.build_entry(name, health, name, &values)
        };
        let accepted_count =
            self.evaluators.values().filter(|registered| registered.publisher.is_ok()).count().to_string();
        let run_entry = diagnostics.build_entry("", status, "esmac", &[("evaluators", &accepted_count)]);
        let disconnected = self
            .disconnected
            .keys()
            .map(|name| diagnostics.build_entry(name, Status::warning("gone"), name, &[]));
        [run_entry]
            .into_iter()
            .chain(self.evaluators.iter().map(build_evaluator_entry))
            .chain(disconnected)
            .collect()
    }
}

fn accept_evaluator(node: &Node, status: &msg::EvaluatorStatus) -> Result<Publisher<msg::Genomes>> {
    let is_user_evaluator = status.version.is_empty() && status.simulators == [to_name(Simulator::External)];
    if status.version != VERSION && !is_user_evaluator {
        return Err(Error::Failed(format!(
            "it runs esmac {}, but the evolver runs {VERSION}",
            status.version
        )));
    }
    // Any other character could put the topic outside the evolver's namespace.
    if !(1..=MAX_NAME_LENGTH).contains(&status.name.len())
        || !status.name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
    {
        return Err(Error::Failed(format!(
            "`name` must have 1 to {MAX_NAME_LENGTH} ASCII letters, digits or underscores"
        )));
    }
    evolution_topics::GENOMES.create_publisher(node, Some(&status.name))
}
