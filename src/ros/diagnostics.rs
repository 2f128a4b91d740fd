//! Reports a node's status on `/diagnostics` and in its log.

use std::time::{Duration, Instant};

use r2r::Publisher;
use r2r::diagnostic_msgs::msg::{DiagnosticArray, DiagnosticStatus, KeyValue};

use super::node::{Node, qos};
use crate::common::Result;

const PERIOD: Duration = Duration::from_millis(250);
/// Statuses are not logged for this long after the start, because topics seem to be missing until discovery ends.
const DISCOVERY_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Ok,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    level: Level,
    text: String,
}

impl Status {
    pub fn ok(text: impl Into<String>) -> Self {
        Self { level: Level::Ok, text: text.into() }
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self { level: Level::Warning, text: text.into() }
    }

    #[must_use]
    pub fn with_detail(self, detail: &str) -> Self {
        Self { text: format!("{}: {detail}", self.text), ..self }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { level: Level::Error, text: text.into() }
    }
}

pub struct Diagnostics<'a> {
    node: &'a Node,
    publisher: Publisher<DiagnosticArray>,
    name: String,
    start_time: Instant,
    next_publish_time: Instant,
    logged_statuses: Vec<Status>,
}

impl<'a> Diagnostics<'a> {
    pub fn new(node: &'a Node) -> Result<Self> {
        let (publisher, now) = (node.create_publisher("/diagnostics", qos::reliable(10))?, Instant::now());
        Ok(Self {
            node,
            publisher,
            name: node.get_name().qualify(),
            start_time: now,
            next_publish_time: now,
            logged_statuses: Vec::new(),
        })
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.next_publish_time
    }

    /// Publishes the `statuses` as one entry, and logs each status that is new.
    pub fn report_statuses(
        &mut self,
        statuses: Vec<Status>,
        hardware: &str,
        values: &[(&str, &str)],
    ) -> Result<()> {
        let level = statuses.iter().map(|status| status.level).max().unwrap_or(Level::Ok);
        let text = statuses.iter().map(|status| status.text.as_str()).collect::<Vec<_>>().join("; ");
        let status = self.build_entry("", Status { level, text }, hardware, values);
        if self.start_time.elapsed() > DISCOVERY_TIME {
            for Status { level, text } in
                statuses.iter().filter(|status| !self.logged_statuses.contains(status))
            {
                if *level == Level::Ok { tracing::info!("{text}") } else { tracing::warn!("{text}") }
            }
            self.logged_statuses = statuses;
        }
        self.publish(vec![status])
    }

    /// Builds the entry for a `component` that the node monitors, or for the node itself if `component` is empty.
    pub fn build_entry(
        &self,
        component: &str,
        status: Status,
        hardware: &str,
        values: &[(&str, &str)],
    ) -> DiagnosticStatus {
        let build_key_value =
            |&(key, value): &(&str, &str)| KeyValue { key: key.to_owned(), value: value.to_owned() };
        DiagnosticStatus {
            level: status.level as u8,
            name: if component.is_empty() {
                self.name.clone()
            } else {
                format!("{}: {component}", self.name)
            },
            message: status.text,
            hardware_id: hardware.to_owned(),
            values: values.iter().map(build_key_value).collect(),
        }
    }

    pub fn publish(&mut self, status: Vec<DiagnosticStatus>) -> Result<()> {
        self.next_publish_time = Instant::now() + PERIOD;
        Ok(self
            .publisher
            .publish(&DiagnosticArray { header: self.node.get_clock().build_header(""), status })?)
    }
}
