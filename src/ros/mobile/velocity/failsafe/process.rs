//! The code that runs in the failsafe's child process.

use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use super::{PROCESS_NAME, read_available};
use crate::common::{Error, Result};
use crate::ros::mobile::velocity::ROBOT_TOPIC;
use crate::ros::mobile::velocity::publisher::VelocityPublisher;
use crate::ros::node::{Declaration, Discovery, Node, NodeOptions, ResumeTimer};

const OPTIONS: NodeOptions = NodeOptions {
    // The underscore hides the node from `ros2 node list`.
    name: "_esmac_failsafe",
    has_unique_name: true,
    namespace: "/",
    parameters: &[Declaration::bool("stamped", "Send TwistStamped instead of Twist.")],
    discovery: Discovery::Inherit,
    commands_robot: true,
};
const CYCLE_TIME: Duration = Duration::from_millis(5);

pub fn is_this_process() -> bool {
    std::env::args_os().next().is_some_and(|name| name == PROCESS_NAME)
}

pub fn main() -> Result<()> {
    rustix::thread::set_name(&std::ffi::CString::new(PROCESS_NAME).map_err(Error::failed)?)
        .map_err(Error::failed)?;
    // Until the timer below runs, this resumes a suspended process whose parent has died.
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::CONT))
        .map_err(Error::failed)?;
    let socket = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned().map_err(Error::failed)?);
    socket.set_nonblocking(true).map_err(Error::failed)?;
    let mut resume_timer = ResumeTimer::new()?;
    Node::run(&OPTIONS, |node| node.block_on(guard_robot(node, socket, &mut resume_timer)))
}

async fn guard_robot(node: &Node, mut socket: UnixStream, resume_timer: &mut ResumeTimer) -> Result<()> {
    let mut publisher = VelocityPublisher::new(node, ROBOT_TOPIC, node.get_parameters().get_bool("stamped"))?;
    let (mut bytes, mut deadline, mut has_expired) = (Vec::new(), None, false);
    loop {
        resume_timer.restart()?;
        node.wait_for_messages(CYCLE_TIME).await;
        let (is_parent_alive, now) = (read_available(&mut socket, &mut bytes), node.get_clock().elapsed());
        let (timeouts, _) = bytes.as_chunks();
        if let Some(&timeout) = timeouts.last() {
            let timeout = Duration::try_from_secs_f32(f32::from_le_bytes(timeout)).unwrap_or_default();
            (deadline, has_expired) = ((!timeout.is_zero()).then_some(now + timeout), false);
            publisher.cancel_stop_commands();
            bytes.drain(..size_of_val(timeouts));
        }
        if !is_parent_alive || node.get_stop().is_requested() {
            // Dropping the publisher sends the scheduled stop commands.
            if deadline.is_some() {
                publisher.schedule_stop_commands();
            }
            return Ok(());
        }
        if !has_expired && deadline.is_some_and(|deadline| now >= deadline) {
            has_expired = true;
            publisher.schedule_stop_commands();
            publisher.stop()?;
            tracing::warn!(
                "the node that commands the robot missed its timeout, so the failsafe stopped the robot"
            );
        }
        publisher.stop()?;
        // This fails while a suspended parent reads nothing.
        socket.write_all(&[u8::from(publisher.count_subscribers() > 0)]).ok();
    }
}
