//! The failsafe: a child process that stops the robot if its parent is killed, is suspended or hangs. It has
//! discovered the robot before the robot moves, so its stop does not wait for a process to start.
//!
//! The processes share a socket. Before each command, the parent writes the timeout as a little-endian `f32`, in
//! seconds, and after its last stop command it writes 0. The child keeps writing one byte, which is 1 if
//! its publisher has a subscriber.

mod process;

use std::ffi::OsString;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use nix::libc;

pub use self::process::{is_this_process, main};
use crate::common::{Error, Result};
use crate::ros::diagnostics::Status;
use crate::ros::node::{self, CLOCK_TOPIC, LAUNCH_PID_VARIABLE, Node, qos};

/// The child is the parent's own executable, started under this name.
const PROCESS_NAME: &str = "esmac-failsafe";
/// The robot must stay stopped if the child sends no heartbeat within this timeout.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(1);
/// The child is replaced if it sends no heartbeat within this timeout.
const HANG_TIMEOUT: Duration = Duration::from_secs(20);
const MIN_RESTART_INTERVAL: Duration = Duration::from_secs(1);

/// The parent's handle to the failsafe process.
pub struct Failsafe {
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    child: ChildProcess,
}

struct ChildProcess {
    process: Child,
    socket: UnixStream,
    start_time: Instant,
    /// The time of the latest heartbeat, and whether the child had a subscriber.
    heartbeat: Option<(Instant, bool)>,
    has_failed: bool,
}

impl Failsafe {
    /// `topic` is a fully qualified name.
    pub fn start(node: &Node, topic: &str, is_stamped: bool) -> Result<Self> {
        let parameters = node.get_parameters();
        let mut options = vec![
            ["-r".to_owned(), format!("{}:={topic}", super::ROBOT_TOPIC)],
            ["-r".to_owned(), format!("{CLOCK_TOPIC}:={}", node.resolve_name(CLOCK_TOPIC)?)],
            ["-p".to_owned(), format!("stamped:={is_stamped}")],
            ["-p".to_owned(), format!("discovery:={}", parameters.get_text("discovery"))],
        ];
        for name in
            [parameters.list_names("use_sim_time"), parameters.list_names(qos::OVERRIDE_PREFIX)].concat()
        {
            options.extend(
                parameters.get_given_text(&name).map(|text| ["-p".to_owned(), format!("{name}:={text}")]),
            );
        }
        let ros_arguments = ["--ros-args", "--disable-stdout-logs"]
            .map(str::to_owned)
            .into_iter()
            .chain(options.concat())
            .map(OsString::from);
        let arguments: Vec<OsString> = ros_arguments.chain(node::select_enclave_arguments()).collect();
        let environment = node.get_original_environment().to_vec();
        let child = ChildProcess::spawn(&arguments, &environment)
            .map_err(|cause| Error::Failed(format!("cannot start the failsafe process: {cause}")))?;
        Ok(Self { arguments, environment, child })
    }

    /// Replaces a child that has ended or hangs. `needs_subscriber` says whether the parent has a subscriber.
    pub fn check_readiness(&mut self, needs_subscriber: bool) -> Result<(), Status> {
        let child = &mut self.child;
        child.receive_heartbeats();
        let heartbeat_age = child.heartbeat.map_or(child.start_time, |(time, _)| time).elapsed();
        if child.has_failed || heartbeat_age > HANG_TIMEOUT {
            if child.start_time.elapsed() > MIN_RESTART_INTERVAL {
                tracing::warn!("the failsafe process has ended or hangs, and is started again");
                child.start_time = Instant::now();
                if let Ok(replacement) = ChildProcess::spawn(&self.arguments, &self.environment) {
                    *child = replacement;
                }
            }
            return Err(Status::error("the failsafe process has ended"));
        }
        match child.heartbeat {
            Some(_) if heartbeat_age > HEARTBEAT_TIMEOUT => {
                Err(Status::error("the failsafe process does not respond"))
            }
            Some((_, has_subscriber)) if has_subscriber || !needs_subscriber => Ok(()),
            _ => Err(Status::warning("waiting for the failsafe process to discover the robot")),
        }
    }

    /// None disarms the failsafe. Returns whether the child can still be reached.
    pub fn set_timeout(&mut self, timeout: Option<Duration>) -> bool {
        let seconds = timeout.unwrap_or_default().as_secs_f32();
        self.child.has_failed |= self.child.socket.write_all(&seconds.to_le_bytes()).is_err();
        !self.child.has_failed
    }
}

impl ChildProcess {
    fn spawn(arguments: &[OsString], environment: &[(OsString, OsString)]) -> std::io::Result<Self> {
        let (socket, child_socket) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        // A separate process group keeps Ctrl-Z and signals to the whole launch from reaching the child. The child
        // logs only to /rosout, because a full pipe to a suspended launch would block it.
        let process = Command::new("/proc/self/exe")
            .arg0(PROCESS_NAME)
            .args(arguments)
            .env_clear()
            .envs(environment.iter().cloned())
            .env_remove(LAUNCH_PID_VARIABLE)
            .stdin(OwnedFd::from(child_socket))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let child = Self { process, socket, start_time: Instant::now(), heartbeat: None, has_failed: false };
        child.process.stdout.iter().try_for_each(resume_on_close).map(|()| child)
    }

    fn receive_heartbeats(&mut self) {
        let mut bytes = Vec::new();
        self.has_failed |= !read_available(&mut self.socket, &mut bytes);
        if let Some(&byte) = bytes.last() {
            self.heartbeat = Some((Instant::now(), byte == 1));
        }
    }
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        // These calls fail only if the process has already exited.
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

/// Makes the kernel resume this process when the child dies, so that a suspended parent takes over the stop.
fn resume_on_close(pipe: &ChildStdout) -> std::io::Result<()> {
    /// From linux/fcntl.h. The crate libc does not define this constant.
    const F_SETSIG: libc::c_int = 10;
    let commands = [
        (libc::F_SETOWN, std::process::id() as libc::c_int),
        (F_SETSIG, libc::SIGCONT),
        (libc::F_SETFL, libc::O_ASYNC),
    ];
    for (command, value) in commands {
        // SAFETY: the descriptor is open, and each of these commands takes an integer.
        nix::errno::Errno::result(unsafe { libc::fcntl(pipe.as_raw_fd(), command, value) })?;
    }
    Ok(())
}

/// Appends the bytes that have arrived on a non-blocking socket. Returns whether the other end is still open.
fn read_available(socket: &mut UnixStream, bytes: &mut Vec<u8>) -> bool {
    socket.read_to_end(bytes).is_err_and(|cause| cause.kind() == ErrorKind::WouldBlock)
}
