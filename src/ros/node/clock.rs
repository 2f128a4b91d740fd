//! A node's time, real or simulated.

use std::cell::RefCell;
use std::time::{Duration, Instant, SystemTime};

use r2r::builtin_interfaces::msg::Time;
use r2r::rosgraph_msgs::msg::Clock as ClockMessage;
use r2r::std_msgs::msg::Header;

use super::{Endpoints, Receiver, qos};
use crate::common::Result;

pub const CLOCK_TOPIC: &str = "/clock";
/// If `/clock` does not advance within this timeout, timeouts use real time. Otherwise a crashed simulator,
/// or `use_sim_time` on a real robot, would keep the last command in effect indefinitely.
const TICK_TIMEOUT: Duration = Duration::from_secs(1);
/// The time in which the messages that were queued during a suspension are delivered.
const BACKLOG_TIME: Duration = Duration::from_millis(100);

pub struct NodeClock(RefCell<ClockState>);

struct ClockState {
    /// None if the node uses real time.
    ticks: Option<Receiver<ClockMessage>>,
    last_tick: Option<Duration>,
    last_tick_time: Instant,
    last_update_time: Instant,
    elapsed: Duration,
    /// The longest recent gap between two updates, and the time at which it ended.
    stall: (Duration, Instant),
}

impl NodeClock {
    pub(super) fn new(node: &Endpoints) -> Result<Self> {
        let is_simulated = node.get_parameters().get_bool("use_sim_time");
        let now = Instant::now();
        Ok(Self(RefCell::new(ClockState {
            ticks: is_simulated.then(|| node.subscribe(CLOCK_TOPIC, qos::sensor_data())).transpose()?,
            last_tick: None,
            last_tick_time: now,
            last_update_time: now,
            elapsed: Duration::ZERO,
            stall: (Duration::ZERO, now),
        })))
    }

    pub(super) fn update(&self) {
        let (state, now) = (&mut *self.0.borrow_mut(), Instant::now());
        let gap = now - std::mem::replace(&mut state.last_update_time, now);
        if state.ticks.is_none() || now - state.last_tick_time > TICK_TIMEOUT {
            state.elapsed += gap;
        }
        if gap >= state.stall.0 || now - state.stall.1 > BACKLOG_TIME {
            state.stall = (gap, now);
        }
        for ClockMessage { clock } in state.ticks.iter_mut().flat_map(Receiver::drain) {
            let time = to_duration(&clock);
            let previous_tick = state.last_tick.replace(time);
            state.elapsed += time.saturating_sub(previous_tick.unwrap_or(time));
            if previous_tick != Some(time) {
                state.last_tick_time = now;
            }
        }
    }

    /// The time for timeouts, which never runs backwards.
    pub fn elapsed(&self) -> Duration {
        self.0.borrow().elapsed
    }

    /// False until simulated time has begun.
    pub fn is_running(&self) -> bool {
        let state = self.0.borrow();
        state.ticks.is_none() || state.last_tick.is_some()
    }

    /// Whether the process has just resumed from a suspension longer than `timeout`, so that a message that
    /// arrives now may be older than `timeout`.
    pub fn has_stale_backlog(&self, timeout: Duration) -> bool {
        let state = self.0.borrow();
        state.stall.0.max(state.last_update_time.elapsed()) > timeout
    }

    pub fn build_header(&self, frame: &str) -> Header {
        build_header(self.now(), frame)
    }

    /// How long ago a message was stamped. A message without a stamp has an age of 0.
    pub fn get_age(&self, Header { stamp, .. }: &Header) -> Duration {
        Some(to_duration(stamp))
            .filter(|stamp| !stamp.is_zero())
            .map_or(Duration::ZERO, |stamp| self.now().saturating_sub(stamp))
    }

    fn now(&self) -> Duration {
        let state = self.0.borrow();
        match state.ticks {
            Some(_) => state.last_tick.unwrap_or_default(),
            None => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        }
    }
}

pub fn build_header(time: Duration, frame: &str) -> Header {
    Header { stamp: r2r::Clock::to_builtin_time(&time), frame_id: frame.to_owned() }
}

fn to_duration(time: &Time) -> Duration {
    Duration::new(time.sec.max(0) as u64, time.nanosec)
}
