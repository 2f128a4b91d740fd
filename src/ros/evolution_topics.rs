//! The topics of evolution. Both ends of a topic take their QoS from here.

use r2r::{Publisher, QosProfile, WrappedTypesupport};

use super::node::{Node, Receiver, qos};
use crate::common::Result;

/// The namespace of the evolver and the evaluators. A robot's nodes have no namespace, so that they match the robot's
/// topics.
pub const NAMESPACE: &str = "/esmac";

/// A reliable topic.
pub struct Topic {
    name: &'static str,
    depth: usize,
    /// Whether a late subscriber still receives earlier messages.
    is_latched: bool,
}

pub const EVALUATORS: Topic = Topic { name: "evaluators", depth: 2048, is_latched: false };
pub const SETUP: Topic = Topic { name: "setup", depth: 16, is_latched: true };
/// Each evaluator has this topic under its node name.
pub const GENOMES: Topic = Topic { name: "genomes", depth: 16, is_latched: false };
pub const FITNESS: Topic = Topic { name: "fitness", depth: 2048, is_latched: false };
pub const STATS: Topic = Topic { name: "stats", depth: 256, is_latched: true };
pub const CHAMPION: Topic = Topic { name: "champion", depth: 1, is_latched: true };

impl Topic {
    /// `owner` is the name of the node that prefixes the topic, if any.
    pub fn create_publisher<T: WrappedTypesupport>(
        &self,
        node: &Node,
        owner: Option<&str>,
    ) -> Result<Publisher<T>> {
        node.create_publisher(&self.build_name(owner), self.build_qos())
    }

    pub fn subscribe<T: WrappedTypesupport + 'static>(
        &self,
        node: &Node,
        owner: Option<&str>,
    ) -> Result<Receiver<T>> {
        node.subscribe(&self.build_name(owner), self.build_qos())
    }

    /// Heartbeats use this, because a reliable subscriber would delay later messages until a lost message is resent.
    pub fn subscribe_best_effort<T: WrappedTypesupport + 'static>(&self, node: &Node) -> Result<Receiver<T>> {
        node.subscribe(self.name, self.build_qos().best_effort())
    }

    fn build_name(&self, owner: Option<&str>) -> String {
        owner.map_or_else(|| self.name.to_owned(), |owner| format!("{owner}/{}", self.name))
    }

    fn build_qos(&self) -> QosProfile {
        if self.is_latched { qos::latched(self.depth) } else { qos::reliable(self.depth) }
    }
}
