use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::to_raw_value;

use super::protocol::{Channel, Model, Request};
use super::sdf::{self, Physics};
use crate::common::{Error, Result};

/// The hidden `esmac` subcommand that hosts a Gazebo server.
pub const HOST_COMMAND: &str = "gazebo-host";

/// Long enough for a first start from a cold disk.
const HANG_TIMEOUT: Duration = Duration::from_secs(60);

/// A process that hosts a Gazebo server, from the first episode on. It ends when this value is dropped,
/// or when the parent process exits.
pub struct Child {
    executable: PathBuf,
    has_window: bool,
    connection: Option<HostConnection>,
}

struct HostConnection {
    physics: Physics,
    channel: Channel,
    /// The host process, and Gazebo's GUI process if there is a window.
    processes: Vec<process::Child>,
}

impl Child {
    /// `executable` is the path of the `esmac` program.
    pub fn new(executable: &Path, has_window: bool) -> Self {
        Self { executable: executable.to_owned(), has_window, connection: None }
    }

    /// Replaces the server's models, and starts the `driver` with this name in the host process.
    pub fn begin_episode(
        &mut self,
        physics: Physics,
        driver: &str,
        models: Vec<Model>,
        arguments: &impl Serialize,
    ) -> Result<()> {
        self.start_server(physics)?;
        let arguments = to_raw_value(arguments).map_err(Error::failed)?;
        self.send_request(&Request::Begin { driver: driver.to_owned(), models, arguments })
    }

    /// Adds `models`, and returns the driver's report on `command`. After an error, the child is unusable.
    pub fn take_step<T: DeserializeOwned>(
        &mut self,
        models: Vec<Model>,
        command: &impl Serialize,
    ) -> Result<T> {
        self.send_request(&Request::Step { models, command: to_raw_value(command).map_err(Error::failed)? })
    }

    /// Reuses a running server if it has the same `physics`.
    fn start_server(&mut self, physics: Physics) -> Result<()> {
        if self.connection.as_ref().is_some_and(|connection| connection.physics == physics) {
            return Ok(());
        }
        let partition = format!("esmac-{:016x}", rand::random::<u64>());
        let to_error =
            |cause| Error::Failed(format!("cannot start Gazebo in {}: {cause}", self.executable.display()));
        let connection = self.connection.insert(self.start_host(physics, &partition).map_err(to_error)?);
        if self.has_window {
            let window = build_partition_command("gz".as_ref(), &partition).args(["sim", "-g"]).spawn();
            let to_error =
                |cause| Error::Failed(format!("cannot start `gz sim -g` for Gazebo's window: {cause}"));
            connection.processes.push(window.map_err(to_error)?);
        }
        Ok(())
    }

    fn start_host(&self, physics: Physics, partition: &str) -> io::Result<HostConnection> {
        let (parent_socket, child_socket) = UnixStream::pair()?;
        parent_socket.set_read_timeout(Some(HANG_TIMEOUT))?;
        parent_socket.set_write_timeout(Some(HANG_TIMEOUT))?;
        // Only the parent must receive Ctrl-C, or Gazebo would stop in the middle of an episode.
        let host = build_partition_command(&self.executable, partition)
            .arg(HOST_COMMAND)
            .stdin(OwnedFd::from(child_socket))
            .process_group(0)
            .spawn()?;
        let mut connection =
            HostConnection { physics, channel: Channel::new(parent_socket), processes: vec![host] };
        connection.channel.send(&sdf::format_empty_world(physics, self.has_window)).map(|()| connection)
    }

    fn send_request<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        let channel = &mut self.connection.as_mut().expect("an episode begins with `begin_episode`").channel;
        channel.send(request).and_then(|()| channel.receive()).map_err(|cause| match cause.kind() {
            io::ErrorKind::WouldBlock => {
                Error::Failed(format!("Gazebo did not respond within {HANG_TIMEOUT:?}"))
            }
            _ => Error::Failed(format!("Gazebo ended unexpectedly ({cause})")),
        })
    }

    pub fn has_window(&self) -> bool {
        self.has_window
    }
}

fn build_partition_command(program: &Path, partition: &str) -> Command {
    let mut command = Command::new(program);
    command.env("GZ_IP", "127.0.0.1").env("GZ_PARTITION", partition).env_remove("GZ_RELAY");
    // Gazebo's log messages must not appear in the output of --json.
    command.stdout(io::stderr());
    command
}

impl Drop for HostConnection {
    fn drop(&mut self) {
        for process in &mut self.processes {
            // These calls fail only if the process has already exited.
            process.kill().and_then(|()| process.wait()).ok();
        }
    }
}
