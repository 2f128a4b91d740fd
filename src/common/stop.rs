use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::{Error, Result};

/// A shared flag that requests a stop. Long-running work polls it between units of work.
#[derive(Clone, Default)]
pub struct StopFlag(Arc<AtomicBool>);

impl StopFlag {
    /// Returns a flag that SIGINT (Ctrl-C) or SIGTERM sets.
    pub fn from_interrupt_signals() -> Result<Self> {
        Self::from_signals(&[SIGINT, SIGTERM])
    }

    /// Returns a flag that SIGHUP and SIGQUIT set too. A process that drives a robot must also stop the robot
    /// when its terminal closes or disconnects.
    pub fn from_termination_signals() -> Result<Self> {
        Self::from_signals(&[SIGINT, SIGTERM, SIGHUP, SIGQUIT])
    }

    /// Makes Ctrl-C or `kill` exit the process immediately, for blocking work that has nothing to save.
    pub fn exit_on_signal() -> Result<()> {
        let (status, condition) =
            (Error::Interrupted.get_exit_status().into(), Arc::new(AtomicBool::new(true)));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_shutdown(signal, status, condition.clone())
                .map_err(Error::failed)?;
        }
        Ok(())
    }

    fn from_signals(signals: &[i32]) -> Result<Self> {
        let stop = Self::default();
        for &signal in signals {
            signal_hook::flag::register(signal, stop.0.clone()).map_err(Error::failed)?;
        }
        Ok(stop)
    }

    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        if self.is_requested() { Err(Error::Interrupted) } else { Ok(()) }
    }
}
