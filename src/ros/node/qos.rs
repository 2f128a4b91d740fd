//! QoS profiles, and the `qos_overrides` parameters with rclcpp's names and values.

use std::time::Duration;

use r2r::QosProfile;
use r2r::qos::{DurabilityPolicy, HistoryPolicy, LivelinessPolicy, ReliabilityPolicy};

use super::{Declaration, Parameters};
use crate::common::{ErrorContext, Result, check};

pub const OVERRIDE_PREFIX: &str = "qos_overrides.";

const DURATION_RANGE: [i64; 2] = [0, i64::MAX];
const POLICIES: [Declaration; 8] = [
    Declaration::text("reliability", "", "QoS: reliable, best_effort or system_default."),
    Declaration::text("durability", "", "QoS: volatile, transient_local or system_default."),
    Declaration::text("history", "", "QoS: keep_last, keep_all or system_default."),
    Declaration::text("liveliness", "", "QoS: automatic, manual_by_topic or system_default."),
    Declaration::integer("depth", 0, [0, 1_000_000], "QoS: the number of messages that are kept."),
    Declaration::integer("deadline", 0, DURATION_RANGE, "QoS: in nanoseconds."),
    Declaration::integer("lifespan", 0, DURATION_RANGE, "QoS: in nanoseconds."),
    Declaration::integer("liveliness_lease_duration", 0, DURATION_RANGE, "QoS: in nanoseconds."),
];

/// Matches any publisher, and keeps only the newest message.
pub fn sensor_data() -> QosProfile {
    QosProfile::sensor_data().keep_last(1)
}

pub fn reliable(depth: usize) -> QosProfile {
    QosProfile::default().reliable().volatile().keep_last(depth)
}

pub fn latched(depth: usize) -> QosProfile {
    reliable(depth).transient_local()
}

/// The declaration for a name such as `qos_overrides./scan.subscription.reliability`.
pub(super) fn declare_override(name: &str) -> Option<Declaration> {
    let parts: Vec<&str> = name.strip_prefix(OVERRIDE_PREFIX)?.split('.').collect();
    let [topic, "publisher" | "subscription", policy] = parts[..] else { return None };
    POLICIES.into_iter().find(|declaration| topic.starts_with('/') && declaration.name == policy)
}

pub(super) fn describe_invalid_override(name: &str) -> String {
    format!(
        "unknown parameter `{name}`. Write {OVERRIDE_PREFIX}/TOPIC.publisher.POLICY or \
         {OVERRIDE_PREFIX}/TOPIC.subscription.POLICY, where POLICY is one of: {}",
        POLICIES.map(|declaration| declaration.name).join(", ")
    )
}

/// `topic` is a fully qualified name, and `entity` is `publisher` or `subscription`.
pub(super) fn apply_overrides(
    mut qos: QosProfile,
    parameters: &Parameters,
    topic: &str,
    entity: &str,
) -> Result<QosProfile> {
    let prefix = format!("{OVERRIDE_PREFIX}{topic}.{entity}.");
    for name in parameters.list_names(&prefix) {
        let text = parameters.get_given_text(&name).unwrap_or_default();
        apply_policy(&mut qos, &name[prefix.len()..], &text)
            .add_context(format_args!("parameter `{name}`"))?;
    }
    Ok(qos)
}

fn apply_policy(qos: &mut QosProfile, policy: &str, text: &str) -> Result<()> {
    fn parse_choice<T: Clone>(text: &str, names: [&str; 2], values: [T; 3]) -> Result<T> {
        check::find_index("value", text, &[names[0], names[1], "system_default"])
            .map(|index| values[index].clone())
    }
    let number: u64 = text.parse().unwrap_or(0);
    match policy {
        "reliability" => {
            use ReliabilityPolicy::{BestEffort, Reliable, SystemDefault};
            qos.reliability =
                parse_choice(text, ["reliable", "best_effort"], [Reliable, BestEffort, SystemDefault])?;
        }
        "durability" => {
            use DurabilityPolicy::{SystemDefault, TransientLocal, Volatile};
            qos.durability = parse_choice(
                text,
                ["volatile", "transient_local"],
                [Volatile, TransientLocal, SystemDefault],
            )?;
        }
        "history" => {
            use HistoryPolicy::{KeepAll, KeepLast, SystemDefault};
            qos.history = parse_choice(text, ["keep_last", "keep_all"], [KeepLast, KeepAll, SystemDefault])?;
        }
        "liveliness" => {
            use LivelinessPolicy::{Automatic, ManualByTopic, SystemDefault};
            qos.liveliness = parse_choice(
                text,
                ["automatic", "manual_by_topic"],
                [Automatic, ManualByTopic, SystemDefault],
            )?;
        }
        "depth" => qos.depth = number as usize,
        "deadline" => qos.deadline = Duration::from_nanos(number),
        "lifespan" => qos.lifespan = Duration::from_nanos(number),
        _ => qos.liveliness_lease_duration = Duration::from_nanos(number),
    }
    Ok(())
}
