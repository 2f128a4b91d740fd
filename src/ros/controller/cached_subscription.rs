//! A subscription that caches a sensor's latest message, and checks that the message is not stale.

use std::time::Duration;

use r2r::WrappedTypesupport;
use r2r::std_msgs::msg::Header;

use super::StatusResult;
use crate::common::Result;
use crate::ros::diagnostics::Status;
use crate::ros::node::{Node, NodeClock, Receiver, qos};

/// The queue depth on a shared topic, so that other publishers' messages do not displace the expected message.
const SHARED_QUEUE_DEPTH: usize = 8;

pub struct CachedSubscription<T> {
    /// The fully qualified topic name.
    pub topic: String,
    message_type: &'static str,
    messages: Receiver<Option<(Header, T)>>,
    timeout: Duration,
    latest: Option<ReceivedMessage<T>>,
    /// Whether a message has arrived since this flag was last cleared.
    pub is_new: bool,
}

struct ReceivedMessage<T> {
    header: Header,
    contents: T,
    arrival_time: Duration,
    was_late: bool,
}

impl<T: 'static> CachedSubscription<T> {
    /// `message_type` is the name of `M`.
    pub fn new<M: WrappedTypesupport + 'static>(
        node: &Node,
        topic: &str,
        message_type: &'static str,
        timeout: Duration,
        mut read: impl FnMut(M) -> (Header, T) + 'static,
    ) -> Result<Self> {
        Self::subscribe(node, topic, message_type, timeout, 1, move |message| Some(read(message)))
    }

    /// For a shared topic, where `read` returns None for the messages of other publishers.
    pub fn new_filtered<M: WrappedTypesupport + 'static>(
        node: &Node,
        topic: &str,
        message_type: &'static str,
        timeout: Duration,
        read: impl FnMut(M) -> Option<(Header, T)> + 'static,
    ) -> Result<Self> {
        Self::subscribe(node, topic, message_type, timeout, SHARED_QUEUE_DEPTH, read)
    }

    fn subscribe<M: WrappedTypesupport + 'static>(
        node: &Node,
        topic: &str,
        message_type: &'static str,
        timeout: Duration,
        depth: usize,
        read: impl FnMut(M) -> Option<(Header, T)> + 'static,
    ) -> Result<Self> {
        let messages = node.subscribe(topic, qos::sensor_data().keep_last(depth))?.map(read);
        Ok(Self {
            topic: node.resolve_name(topic)?,
            message_type,
            messages,
            timeout,
            latest: None,
            is_new: false,
        })
    }

    pub fn receive_messages(&mut self, clock: &NodeClock) {
        // A message from before a suspension may have no stamp that shows its age.
        let Some((header, contents)) = self.messages.drain().flatten().last() else { return };
        if !clock.has_stale_backlog(self.timeout) {
            let was_late = clock.get_age(&header) > self.timeout;
            self.latest = Some(ReceivedMessage { header, contents, arrival_time: clock.elapsed(), was_late });
            self.is_new = true;
        }
    }

    pub fn discard_latest(&mut self) {
        self.latest = None;
    }

    /// The latest message's frame and contents.
    pub fn get_latest(&self, clock: &NodeClock) -> StatusResult<(&str, &T)> {
        let topic = &self.topic;
        match &self.latest {
            None => Err(Status::error(format!("no message has arrived on {topic} ({})", self.message_type))),
            Some(latest) if clock.elapsed() - latest.arrival_time > self.timeout => {
                Err(Status::error(format!(
                    "no message received on {topic} within the timeout of {:.2} s",
                    self.timeout.as_secs_f32()
                )))
            }
            Some(latest) if latest.was_late => Err(Status::error(format!(
                "the stamps on {topic} are over {:.2} s old: check `use_sim_time`, and that the machines' clocks agree",
                self.timeout.as_secs_f32()
            ))),
            Some(latest) => Ok((&latest.header.frame_id, &latest.contents)),
        }
    }

    /// Reports a topic that delivers no messages because its publisher uses another type.
    pub fn diagnose(&self, node: &Node) -> Option<Status> {
        let types = if self.latest.is_none() { node.get_publisher_types(&self.topic) } else { Vec::new() };
        let published_type = types.into_iter().find(|name| name != self.message_type)?;
        Some(Status::error(format!(
            "{} must be {}, but another node has it as {published_type}",
            self.topic, self.message_type
        )))
    }
}
