//! Publishes velocity commands, and repeats each stop command.

use std::time::{Duration, Instant};

use r2r::Publisher;
use r2r::geometry_msgs::msg::{Twist as TwistMessage, TwistStamped};

use crate::common::Result;
use crate::mobile::robot::Twist;
use crate::ros::node::{self, LINGER_TIME, Node, qos};

/// A stop command is repeated in case a message is lost. Then other publishers, such as a joystick, can take over.
const STOP_COUNT: u32 = 5;
const STOP_INTERVAL: Duration = Duration::from_millis(100);
const FINAL_STOP_INTERVAL: Duration = Duration::from_millis(5);

/// Dropping the publisher stops the robot, even during a panic.
pub struct VelocityPublisher<'a> {
    node: &'a Node,
    /// None only during `drop`.
    publisher: Option<TypedPublisher>,
    frame: String,
    pending_stop_count: u32,
    next_stop_time: Instant,
}

enum TypedPublisher {
    Unstamped(Publisher<TwistMessage>),
    Stamped(Publisher<TwistStamped>),
}

impl<'a> VelocityPublisher<'a> {
    pub fn new(node: &'a Node, topic: &str, is_stamped: bool) -> Result<Self> {
        let publisher = Some(match is_stamped {
            true => TypedPublisher::Stamped(node.create_publisher(topic, qos::reliable(1))?),
            false => TypedPublisher::Unstamped(node.create_publisher(topic, qos::reliable(1))?),
        });
        Ok(Self {
            node,
            publisher,
            frame: String::new(),
            pending_stop_count: 0,
            next_stop_time: Instant::now(),
        })
    }

    pub fn drive(&mut self, twist: Twist, frame: &str) -> Result<()> {
        frame.clone_into(&mut self.frame);
        self.schedule_stop_commands();
        self.publish(twist)
    }

    /// Makes [`Self::stop`] send `STOP_COUNT` zero-velocity commands, starting immediately.
    pub fn schedule_stop_commands(&mut self) {
        (self.pending_stop_count, self.next_stop_time) = (STOP_COUNT, Instant::now());
    }

    pub fn cancel_stop_commands(&mut self) {
        self.pending_stop_count = 0;
    }

    /// Call this repeatedly for as long as the robot must stay stopped. Returns whether it sent a command.
    pub fn stop(&mut self) -> Result<bool> {
        if !self.has_pending_stops() || Instant::now() < self.next_stop_time {
            return Ok(false);
        }
        (self.pending_stop_count, self.next_stop_time) =
            (self.pending_stop_count - 1, Instant::now() + STOP_INTERVAL);
        self.publish(Twist::default()).map(|()| true)
    }

    pub fn has_pending_stops(&self) -> bool {
        self.pending_stop_count > 0
    }

    pub fn is_stamped(&self) -> bool {
        matches!(self.publisher, Some(TypedPublisher::Stamped(_)))
    }

    pub fn count_subscribers(&self) -> usize {
        match &self.publisher {
            Some(TypedPublisher::Unstamped(publisher)) => node::count_subscribers(publisher),
            Some(TypedPublisher::Stamped(publisher)) => node::count_subscribers(publisher),
            None => 0,
        }
    }

    fn publish(&self, twist: Twist) -> Result<()> {
        let twist = super::write_twist(twist);
        match &self.publisher {
            Some(TypedPublisher::Unstamped(publisher)) => publisher.publish(&twist)?,
            Some(TypedPublisher::Stamped(publisher)) => {
                publisher.publish(&TwistStamped {
                    header: self.node.get_clock().build_header(&self.frame),
                    twist,
                })?;
            }
            None => {}
        }
        Ok(())
    }
}

impl Drop for VelocityPublisher<'_> {
    fn drop(&mut self) {
        if self.has_pending_stops() {
            for _ in 0..self.pending_stop_count {
                self.publish(Twist::default()).ok();
                std::thread::sleep(FINAL_STOP_INTERVAL);
            }
            std::thread::sleep(LINGER_TIME);
        }
        // A node can have a topic with only one type, and the next publisher may need the other type.
        match self.publisher.take() {
            Some(TypedPublisher::Unstamped(publisher)) => self.node.destroy_publisher(publisher),
            Some(TypedPublisher::Stamped(publisher)) => self.node.destroy_publisher(publisher),
            None => {}
        }
    }
}
