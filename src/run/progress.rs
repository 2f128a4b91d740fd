use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

/// How often a line is logged where no bar can be drawn, as under `ros2 launch`.
const LOG_PERIOD: Duration = Duration::from_secs(5);

/// Shows on standard error the progress of one stage of the work, and the remaining time.
pub struct ProgressReporter {
    bar: ProgressBar,
    last_log_time: Mutex<Instant>,
}

impl ProgressReporter {
    /// A stage of `total` episodes, of which `completed` are already finished.
    pub fn new(title: String, completed: u64, total: u64) -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:20} {percent:>3}%, {eta} left  {wide_msg}");
        let bar = ProgressBar::new(total).with_style(style.expect("the template is fixed"));
        let bar = bar.with_prefix(title).with_position(completed).with_finish(ProgressFinish::AndClear);
        bar.reset_eta();
        if bar.is_hidden() {
            tracing::info!("{}", bar.prefix());
        }
        Self { bar, last_log_time: Mutex::new(Instant::now()) }
    }

    pub fn advance(&self, episode_count: u64) {
        self.bar.inc(episode_count);
        if let Ok(mut last_logged) = self.last_log_time.try_lock()
            && last_logged.elapsed() >= LOG_PERIOD
            && self.bar.is_hidden()
        {
            *last_logged = Instant::now();
            let percent = 100 * self.bar.position() / self.bar.length().unwrap_or(1);
            let (title, remaining_time, message) =
                (self.bar.prefix(), HumanDuration(self.bar.eta()), self.bar.message());
            tracing::info!("{}", format!("{title}: {percent}%, {remaining_time} left  {message}").trim_end());
        }
    }

    pub fn set_message(&self, text: String) {
        self.bar.set_message(text);
    }
}
