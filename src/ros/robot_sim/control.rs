//! Advances simulated time, handles reset requests and publishes the outcome of each episode.

use std::time::{Duration, Instant};

use r2r::rosgraph_msgs::msg::Clock as ClockMessage;
use r2r::std_srvs::srv::Trigger;
use r2r::{Publisher, ServiceRequest};

use crate::common::Result;
use crate::episode::{Outcome, Verdict};
use crate::ros::node::{CLOCK_TOPIC, Node, Receiver, build_header, qos};
use crate::ros::{msg, work_message};

/// In lockstep, how long a step waits for its command.
const LOCKSTEP_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a reset waits for the controller node's service, and then for its response.
const CONTROLLER_TIMEOUT: Duration = Duration::from_millis(400);
/// The time that is allowed for the controller's last commands of an episode to arrive.
const COMMAND_DELIVERY_TIME: Duration = Duration::from_millis(100);

pub struct SimulationControl<'a> {
    ticks: Publisher<ClockMessage>,
    resets: Receiver<ServiceRequest<Trigger::Service>>,
    outcomes: Publisher<msg::Outcomes>,
    time: Duration,
    deadline: Instant,
    pub node: &'a Node,
}

impl<'a> SimulationControl<'a> {
    pub fn new(node: &'a Node) -> Result<Self> {
        Ok(Self {
            ticks: node.create_publisher(CLOCK_TOPIC, qos::reliable(1))?,
            resets: node.create_service("~/reset")?,
            outcomes: node.create_publisher("~/outcome", qos::latched(16))?,
            time: Duration::ZERO,
            deadline: Instant::now(),
            node,
        })
    }

    /// Advances the clock by `period` seconds, and returns the new time.
    pub fn advance_clock(&mut self, period: f32) -> Result<Duration> {
        let period = Duration::from_micros((period * 1e6).round() as u64);
        self.time += period;
        self.deadline = Instant::now().max(self.deadline + period);
        self.ticks.publish(&ClockMessage { clock: build_header(self.time, "").stamp })?;
        Ok(self.time)
    }

    /// Waits until the next tick is due, or in lockstep until `receive_command` returns true. Returns whether
    /// the episode continues.
    pub async fn wait_for_tick(
        &mut self,
        is_running: bool,
        mut receive_command: impl FnMut() -> Result<bool>,
    ) -> Result<bool> {
        let is_lockstep = self.node.get_parameters().get_bool("lockstep");
        if is_lockstep && is_running {
            self.deadline = Instant::now() + LOCKSTEP_TIMEOUT;
        }
        loop {
            self.node.wait_for_messages(self.deadline.saturating_duration_since(Instant::now())).await;
            let has_command = receive_command()?;
            if let Some(request) = self.resets.try_receive() {
                self.reset_controller().await;
                request.respond(Trigger::Response { success: true, message: String::new() }).ok();
                return Ok(false);
            }
            if is_lockstep && has_command || Instant::now() >= self.deadline {
                self.deadline = self.deadline.min(Instant::now());
                return Ok(!self.node.get_stop().is_requested());
            }
        }
    }

    /// Without a reset, the controller would treat the jump to the next start pose as a fault, and keep its state.
    async fn reset_controller(&self) {
        let request = Trigger::Request::default();
        let response = self.node.call_service::<Trigger::Service>(
            "controller/reset",
            &request,
            CONTROLLER_TIMEOUT,
            CONTROLLER_TIMEOUT,
        );
        if response.await.is_ok() {
            self.node.sleep_until(Instant::now() + COMMAND_DELIVERY_TIME).await;
        }
    }

    pub fn publish_outcome(&self, verdict: Verdict, defines_success: bool, step_count: u32) -> Result<()> {
        let result = match (defines_success, verdict.success) {
            (false, _) => "",
            (true, true) => " in success",
            (true, false) => " in failure",
        };
        tracing::info!(
            "the episode ended{result} after {step_count} steps, with a score of {:.2}",
            verdict.score
        );
        let outcome = Outcome { verdict, state_steps: vec![step_count].into(), trace: Vec::new() };
        Ok(self.outcomes.publish(&work_message::write_outcomes(vec![outcome]))?)
    }
}
