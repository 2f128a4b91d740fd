//! Measures the actual scan rate. A controller's timers count steps, so they depend on that rate.

use std::time::Duration;

use crate::episode::Quantity;
use crate::ros::diagnostics::Status;

const PERIOD_COUNT: usize = 15;
/// The factor by which the rate may differ from the robot file's `rate` without a warning.
const RATE_TOLERANCE: f32 = 1.3;

pub struct RateMonitor {
    expected_rate: Quantity,
    last_scan_time: Duration,
    /// The times between scans, with the latest first.
    periods: Vec<Duration>,
}

impl RateMonitor {
    pub fn new(expected_rate: Quantity) -> Self {
        Self { expected_rate, last_scan_time: Duration::ZERO, periods: Vec::new() }
    }

    pub fn record_scan(&mut self, now: Duration) {
        self.periods.insert(0, now - std::mem::replace(&mut self.last_scan_time, now));
        self.periods.truncate(PERIOD_COUNT);
    }

    pub fn get_last_period(&self) -> Duration {
        self.periods.first().copied().unwrap_or_default()
    }

    pub fn diagnose(&self) -> Option<Status> {
        let mut periods = Some(self.periods.clone()).filter(|periods| periods.len() == PERIOD_COUNT)?;
        let rate = 1.0 / periods.select_nth_unstable(PERIOD_COUNT / 2).1.as_secs_f32();
        let Quantity { low, high } = self.expected_rate;
        let comparison = if rate > high * RATE_TOLERANCE { "faster" } else { "slower" };
        (!(low / RATE_TOLERANCE..=high * RATE_TOLERANCE).contains(&rate)).then(|| {
            Status::warning(format!(
                "readings arrive {comparison} than the {} Hz that the controller was evolved for",
                self.expected_rate.midpoint()
            ))
        })
    }
}
