//! Inputs that come directly from topics: rings of light sensors, and single values such as `cue`.

use std::time::Duration;

use r2r::sensor_msgs::msg::Illuminance;
use r2r::std_msgs::msg::{Float32, Float32MultiArray, Header};

use crate::common::{Error, Result};
use crate::controller::{Input, InputGroup, Interface};
use crate::ros::controller::StatusResult;
use crate::ros::controller::cached_subscription::CachedSubscription;
use crate::ros::controller::parameters::INPUT_PREFIX;
use crate::ros::diagnostics::Status;
use crate::ros::node::{Node, NodeClock};

/// A topic, and the inputs that it fills.
pub struct InputBinding {
    pub subscription: CachedSubscription<Vec<f32>>,
    first_index: usize,
    inputs: Vec<Input>,
}

impl InputBinding {
    /// Binds `group` to the topics in its parameter `inputs.NAME`, or by default to the topic `NAME`.
    pub fn bind_group(
        node: &Node,
        interface: &Interface,
        group: InputGroup,
        ring_timeout: Duration,
    ) -> Result<Vec<Self>> {
        let (name, parameters) = (interface.get_group_name(group), node.get_parameters());
        let key = format!("{INPUT_PREFIX}{name}");
        let topics =
            if parameters.is_given(&key) { parameters.get_text_list(&key) } else { vec![name.to_owned()] };
        let subscriptions = match (&topics[..], group.count) {
            ([topic], 1) => {
                let read = |value: Float32| (Header::default(), vec![value.data]);
                vec![CachedSubscription::new(
                    node,
                    topic,
                    "std_msgs/msg/Float32",
                    parameters.get_duration("input_timeout"),
                    read,
                )?]
            }
            ([topic], _) => {
                let read = |ring: Float32MultiArray| (Header::default(), ring.data);
                vec![CachedSubscription::new(
                    node,
                    topic,
                    "std_msgs/msg/Float32MultiArray",
                    ring_timeout,
                    read,
                )?]
            }
            (topics, count) if topics.len() == count => {
                let full_scale = parameters.get_float("full_scale_lux");
                let read =
                    move |light: Illuminance| (light.header, vec![light.illuminance as f32 / full_scale]);
                let subscribe = |topic: &String| {
                    CachedSubscription::new(node, topic, "sensor_msgs/msg/Illuminance", ring_timeout, read)
                };
                topics.iter().map(subscribe).collect::<Result<_>>()?
            }
            (topics, count) => {
                let topic_count = topics.len();
                return Err(Error::Input(format!(
                    "parameter `{key}` has {topic_count} topics, but needs 1 or {count}"
                )));
            }
        };
        let inputs_per_topic = group.count / subscriptions.len();
        let build_binding = |(first_index, subscription)| Self {
            subscription,
            first_index,
            inputs: interface.inputs[first_index..][..inputs_per_topic].to_vec(),
        };
        Ok((group.first..).step_by(inputs_per_topic).zip(subscriptions).map(build_binding).collect())
    }

    /// Clamps each value to its input's range.
    pub fn read_inputs(&self, inputs: &mut [f32], clock: &NodeClock) -> StatusResult<()> {
        let ((_, values), topic) = (self.subscription.get_latest(clock)?, &self.subscription.topic);
        if values.len() != self.inputs.len() {
            return Err(Status::error(format!(
                "{topic} has {} values, but needs {}",
                values.len(),
                self.inputs.len()
            )));
        }
        if !values.iter().all(|value| value.is_finite()) {
            return Err(Status::error(format!("{topic} has a value that is not a number")));
        }
        for ((target, value), input) in inputs[self.first_index..].iter_mut().zip(values).zip(&self.inputs) {
            *target = value.clamp(input.low, input.high);
        }
        Ok(())
    }
}
