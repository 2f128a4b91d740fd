//! A timer that ends any suspension of this process, which no signal handler can do.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use nix::sys::signal::{SigEvent, SigevNotify, Signal};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;

use crate::common::{Error, Result};

const INTERVAL: Duration = Duration::from_millis(20);

pub struct ResumeTimer(Timer);

impl ResumeTimer {
    /// The timer does not run until [`Self::restart`] is called.
    pub fn new() -> Result<Self> {
        // The kernel does not repeat a timer whose signal has no handler.
        signal_hook::flag::register(Signal::SIGCONT as i32, Arc::new(AtomicBool::new(false)))
            .map_err(Error::failed)?;
        let event = SigEvent::new(SigevNotify::SigevSignal { signal: Signal::SIGCONT, si_value: 0 });
        Timer::new(ClockId::CLOCK_MONOTONIC, event).map(Self).map_err(Error::failed)
    }

    /// The kernel sends SIGCONT after each `INTERVAL` from now on, until the timer is restarted or dropped.
    pub fn restart(&mut self) -> Result<()> {
        self.0.set(Expiration::Interval(INTERVAL.into()), TimerSetTimeFlags::empty()).map_err(Error::failed)
    }
}
