//! A node's velocity commands, which a failsafe monitors if they go directly to the robot.

use std::time::Duration;

use super::failsafe::Failsafe;
use super::publisher::VelocityPublisher;
use super::{STAMPED_TYPE, UNSTAMPED_TYPE};
use crate::common::Result;
use crate::mobile::robot::Twist;
use crate::ros::diagnostics::Status;
use crate::ros::node::{Graph, Node};

pub struct VelocityOutput<'a> {
    /// Declared before `failsafe`, which must outlive the last stop command.
    pub publisher: VelocityPublisher<'a>,
    failsafe: Option<Failsafe>,
    node: &'a Node,
    /// The fully qualified command topic.
    topic: String,
    /// The latest timeout that the failsafe was given.
    timeout: Option<Duration>,
}

impl<'a> VelocityOutput<'a> {
    pub fn new(node: &'a Node, topic: &str, is_stamped: bool) -> Result<Self> {
        let (publisher, topic) =
            (VelocityPublisher::new(node, topic, is_stamped)?, node.resolve_name(topic)?);
        Ok(Self { publisher, failsafe: None, node, topic, timeout: None })
    }

    pub fn start_failsafe(&mut self) -> Result<()> {
        self.failsafe = Some(Failsafe::start(self.node, &self.topic, self.publisher.is_stamped())?);
        Ok(())
    }

    /// Call this after every spin and before [`Self::drive`]. Returns the reason if the robot must not move.
    pub fn check_failsafe(&mut self) -> Option<Status> {
        let has_subscriber = self.publisher.count_subscribers() > 0;
        self.failsafe.as_mut()?.check_readiness(has_subscriber).err()
    }

    /// The failsafe stops the robot unless another command follows within `timeout`.
    pub fn drive(&mut self, twist: Twist, frame: &str, timeout: Duration) -> Result<()> {
        self.timeout = Some(timeout);
        let is_armed = self.failsafe.as_mut().is_none_or(|failsafe| failsafe.set_timeout(Some(timeout)));
        self.publisher.drive(if is_armed { twist } else { Twist::default() }, frame)
    }

    /// Call this repeatedly for as long as the robot must stay stopped.
    pub fn stop(&mut self) -> Result<()> {
        if self.publisher.stop()?
            && let Some(failsafe) = &mut self.failsafe
        {
            failsafe.set_timeout(self.timeout.filter(|_| self.publisher.has_pending_stops()));
        }
        Ok(())
    }

    /// Reports a reason why commands may not reach the robot.
    pub fn diagnose(&self, graph: &Graph) -> Option<Status> {
        let (published_type, remedy) = match self.publisher.is_stamped() {
            false => (UNSTAMPED_TYPE, "stamped:=true"),
            true => (STAMPED_TYPE, "stamped:=false"),
        };
        let topic = &self.topic;
        let mut types = graph.list_subscribers(topic).into_iter().map(|subscriber| subscriber.message_type);
        match types.find(|message_type| message_type != published_type) {
            Some(subscribed_type) => Some(Status::error(format!(
                "{topic} is sent as {published_type}, but a subscriber takes {subscribed_type}: try {remedy}"
            ))),
            None => (self.publisher.count_subscribers() == 0)
                .then(|| Status::warning(format!("nothing subscribes to {topic}"))),
        }
    }
}
