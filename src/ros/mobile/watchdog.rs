//! The `watchdog` node: it relays the controller's commands to the robot, and stops the robot when they cease.

use std::time::{Duration, Instant};

use r2r::geometry_msgs::msg::TwistStamped;

use super::velocity::{
    self, ROBOT_TOPIC, STAMPED_TYPE, UNGUARDED_TOPIC, UNSTAMPED_TYPE, VelocityOutput, failsafe,
};
use crate::common::{Error, Result};
use crate::mobile::robot::Twist;
use crate::ros::diagnostics::{Diagnostics, Status};
use crate::ros::node::{Declaration, Discovery, Graph, Node, NodeOptions, Receiver};

const OPTIONS: NodeOptions = NodeOptions {
    name: "watchdog",
    has_unique_name: false,
    namespace: "/",
    parameters: &[
        Declaration::timeout(
            "timeout",
            0.5,
            "The robot is stopped within this many seconds of the last command.",
        )
        .writable(),
        Declaration::text("cmd_vel_topic", ROBOT_TOPIC, "The topic of the robot's driver."),
    ],
    discovery: Discovery::Inherit,
    commands_robot: true,
};
const CYCLE_TIME: Duration = Duration::from_millis(5);
/// The watchdog and its failsafe stop the robot at these fractions of `timeout`, so that the stop arrives in time.
const STOP_FRACTION: f32 = 0.88;
const FAILSAFE_FRACTION: f32 = 0.92;
/// A subscriber that is found this soon after the start may have been driven by the previous watchdog.
const DISCOVERY_TIME: Duration = Duration::from_secs(10);

pub fn main() -> Result<()> {
    if failsafe::is_this_process() {
        return failsafe::main();
    }
    Node::run(&OPTIONS, |node| node.block_on(Watchdog::new(node)?.run()))
}

struct Watchdog<'a> {
    node: &'a Node,
    graph: Graph,
    diagnostics: Diagnostics<'a>,
    /// Fully qualified, like `output_topic`.
    input_topic: String,
    output_topic: String,
    /// None until the controller's message type is known.
    commands: Option<Receiver<TwistStamped>>,
    /// None until the controller's or the robot's message type is known.
    output: Option<VelocityOutput<'a>>,
    start_time: Instant,
    max_subscriber_count: usize,
    /// The time at which the last command was relayed, and whether its velocity was nonzero.
    last_command: Option<(Duration, bool)>,
}

impl<'a> Watchdog<'a> {
    fn new(node: &'a Node) -> Result<Self> {
        let input_topic = node.resolve_name(UNGUARDED_TOPIC)?;
        let output_topic = node.resolve_name(&node.get_parameters().get_text("cmd_vel_topic"))?;
        if input_topic == output_topic {
            return Err(Error::Input(format!(
                "the watchdog's input and the robot's topic are both {input_topic}, so commands would bypass it"
            )));
        }
        Ok(Self {
            node,
            graph: Graph::new()?,
            diagnostics: Diagnostics::new(node)?,
            input_topic,
            output_topic,
            commands: None,
            output: None,
            start_time: Instant::now(),
            max_subscriber_count: 0,
            last_command: None,
        })
    }

    async fn run(mut self) -> Result<()> {
        loop {
            tokio::select! {
                biased;
                () = self.node.wait_for_shutdown() => return Ok(()),
                () = self.node.wait_for_messages(CYCLE_TIME) => {}
            }
            let status = self.relay_commands()?;
            if self.commands.is_none() || self.diagnostics.is_due() {
                self.connect_topics()?;
            }
            if self.diagnostics.is_due() {
                let waiting = format!("waiting for a wheeled robot's controller on {}", self.input_topic);
                let status = status.unwrap_or_else(|| Status::ok(waiting));
                let output_status = self.output.as_ref().and_then(|output| output.diagnose(&self.graph));
                self.diagnostics.report_statuses(
                    [status].into_iter().chain(output_status).collect(),
                    "",
                    &[],
                )?;
            }
        }
    }

    /// Adopts the controller's message type, so that the input and output types cannot differ. Without a controller,
    /// the watchdog adopts the robot's type, because the robot may still be executing an earlier command.
    fn connect_topics(&mut self) -> Result<()> {
        let input_types = self.node.get_publisher_types(&self.input_topic);
        let output_is_stamped = self.output.as_ref().map(|output| output.publisher.is_stamped());
        match (detect_stamped_type(input_types.iter()), &self.commands) {
            (Some(is_stamped), None) => {
                if output_is_stamped != Some(is_stamped) {
                    self.open_output(is_stamped)?;
                }
                self.output.iter_mut().try_for_each(VelocityOutput::start_failsafe)?;
                self.commands = Some(velocity::subscribe(self.node, UNGUARDED_TOPIC, is_stamped)?);
            }
            // r2r cannot end a subscription, and a node can have a topic with only one type.
            (Some(_), Some(_))
                if input_types.iter().all(|name| Some(name == STAMPED_TYPE) != output_is_stamped) =>
            {
                return Err(Error::failed(
                    "the controller changed its message type, so start the watchdog again",
                ));
            }
            (None, None) if self.output.is_none() => {
                let subscribers = self.graph.list_subscribers(&self.output_topic);
                if let Some(is_stamped) =
                    detect_stamped_type(subscribers.iter().map(|subscriber| &subscriber.message_type))
                {
                    self.open_output(is_stamped)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn open_output(&mut self, is_stamped: bool) -> Result<()> {
        (self.output, self.max_subscriber_count) = (None, 0);
        let topic = self.node.get_parameters().get_text("cmd_vel_topic");
        self.output = Some(VelocityOutput::new(self.node, &topic, is_stamped)?);
        Ok(())
    }

    /// Returns None while there is no controller.
    fn relay_commands(&mut self) -> Result<Option<Status>> {
        let Some(output) = &mut self.output else { return Ok(None) };
        let (clock, timeout) = (self.node.get_clock(), self.node.get_parameters().get_duration("timeout"));
        let subscriber_count = output.publisher.count_subscribers();
        if subscriber_count > self.max_subscriber_count {
            if self.max_subscriber_count == 0 || self.start_time.elapsed() < DISCOVERY_TIME {
                output.publisher.schedule_stop_commands();
            }
            self.max_subscriber_count = subscriber_count;
        }

        let fault = output.check_failsafe().or_else(|| {
            let is_stale = clock.has_stale_backlog(timeout.mul_f32(STOP_FRACTION));
            is_stale.then(|| Status::warning("the watchdog was suspended, and discards the queued commands"))
        });
        let command = self.commands.as_mut().and_then(|commands| commands.drain().last());
        if fault.is_some() {
            self.last_command = None;
        } else if let Some(TwistStamped { header, twist }) = command {
            let twist = velocity::read_twist(&twist);
            output.drive(twist, &header.frame_id, timeout.mul_f32(FAILSAFE_FRACTION))?;
            self.last_command = Some((clock.elapsed(), twist != Twist::default()));
        }
        if self.last_command.is_some_and(|(time, _)| clock.elapsed() - time <= timeout.mul_f32(STOP_FRACTION))
        {
            return Ok(Some(Status::ok("relaying commands")));
        }
        output.stop()?;
        Ok(fault.or(self.commands.as_ref().map(|_| match self.last_command {
            Some((_, true)) => {
                Status::error("no command from the controller within `timeout`, so the robot was stopped")
            }
            _ => Status::ok("the robot is stopped"),
        })))
    }
}

/// Whether the first velocity type among `message_types` is the stamped one.
fn detect_stamped_type<'a>(mut message_types: impl Iterator<Item = &'a String>) -> Option<bool> {
    message_types
        .find(|name| [STAMPED_TYPE, UNSTAMPED_TYPE].contains(&name.as_str()))
        .map(|name| name == STAMPED_TYPE)
}
