use std::fmt::Debug;
use std::io::Write;
use std::process::ExitCode;
use std::sync::OnceLock;

use tracing::field::Field;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, fmt};

use super::{Error, Result};

type LogSink = Box<dyn Fn(&Metadata, &str) + Send + Sync>;

static LOG_SINK: OnceLock<LogSink> = OnceLock::new();

/// The `main` of each binary: logs go to standard error, and an error becomes the exit status.
pub fn main(body: impl FnOnce() -> Result<()>) -> ExitCode {
    // The subscriber would report a failed write with `eprintln!`, which panics when it fails too.
    let console = fmt::layer().log_internal_errors(false).without_time().with_target(false);
    let writer = std::io::stderr.with_max_level(Level::INFO).with_filter(|_| LOG_SINK.get().is_none());
    tracing_subscriber::registry()
        .with(LevelFilter::DEBUG)
        .with(console.with_writer(writer))
        .with(SinkLayer)
        .init();
    match body() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            if LOG_SINK.get().is_some() {
                tracing::error!("{error}");
            } else {
                // If standard error is closed or full, the exit status is the only report.
                writeln!(std::io::stderr(), "error: {error}").ok();
            }
            error.get_exit_status().into()
        }
    }
}

/// From now on, every log message goes to `sink` and not to standard error. Debug messages go there too.
pub fn redirect_logs(sink: impl Fn(&Metadata, &str) + Send + Sync + 'static) {
    LOG_SINK.get_or_init(|| Box::new(sink));
}

struct SinkLayer;

impl<S: Subscriber> Layer<S> for SinkLayer {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let Some(sink) = LOG_SINK.get() else { return };
        let mut message = String::new();
        event.record(&mut |_: &Field, value: &dyn Debug| message += &format!("{value:?}"));
        sink(event.metadata(), &message);
    }
}

/// Writes to standard output. A broken pipe, as after `| head`, is not an error.
pub fn print_line(text: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{}", text.trim_end()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}
