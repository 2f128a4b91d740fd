//! Stops a node when the process that launched it exits. On SIGTERM, `ros2 launch` and `ros2 run` exit
//! without stopping their nodes, and on SIGKILL they cannot.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{self, Pid, PidfdFlags, Signal};

use super::ResumeTimer;
use crate::common::{Error, Result, StopFlag};

/// esmac's launch files set this, so that a node also detects a launch that ended while the node was starting.
pub const LAUNCH_PID_VARIABLE: &str = "ESMAC_LAUNCH_PID";
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub fn get_launch_pid() -> Option<Pid> {
    Pid::from_raw(std::env::var(LAUNCH_PID_VARIABLE).ok()?.parse::<u32>().ok()?.try_into().ok()?)
}

pub fn stop_with_launcher(stop: StopFlag) -> Result<()> {
    let Some(launcher) = get_launch_pid().or_else(|| process::getppid().filter(|&pid| is_ros2_command(pid)))
    else {
        return Ok(());
    };
    // A suspended node must resume before it can end.
    process::set_parent_process_death_signal(Some(Signal::CONT)).map_err(Error::failed)?;
    let descriptor = match process::pidfd_open(launcher, PidfdFlags::empty()) {
        Err(Errno::SRCH) => return Err(Error::failed("the launch has ended")),
        result => result.ok(),
    };
    std::thread::spawn(move || {
        let resume_timer = ResumeTimer::new();
        if let Some(descriptor) = descriptor {
            retry_on_intr(|| poll(&mut [PollFd::new(&descriptor, PollFlags::IN)], None)).ok();
        } else {
            // Linux before 5.3, as on a Jetson, has no process descriptors.
            while process::test_kill_process(launcher) != Err(Errno::SRCH) {
                std::thread::sleep(POLL_INTERVAL);
            }
        }
        // The timer runs until the process exits, because no parent remains to resume a node that is suspended
        // during its shutdown.
        std::mem::forget(resume_timer.and_then(|mut timer| timer.restart().map(|()| timer)));
        stop.request();
    });
    Ok(())
}

/// Any other parent may be a shell that has started the node in the background on purpose.
fn is_ros2_command(pid: Pid) -> bool {
    let command_line = std::fs::read(format!("/proc/{}/cmdline", pid.as_raw_nonzero())).unwrap_or_default();
    let mut interpreter_and_script = command_line.split(|&byte| byte == 0).take(2);
    interpreter_and_script.any(|argument| Path::new(std::ffi::OsStr::from_bytes(argument)).ends_with("ros2"))
}
