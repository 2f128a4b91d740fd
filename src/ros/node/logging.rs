//! Sends the process's log to rcutils, which applies `--log-level` and the console format, and to `/rosout`.

use std::ffi::CString;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use r2r::rcl_interfaces::msg::Log;
use r2r::{LogSeverity, Publisher};
use tracing::Level;

use super::arguments::NodeName;
use super::{Endpoints, LINGER_TIME, build_header, count_subscribers, qos};
use crate::common::{Error, Result, program};

/// The depth and the lifespan of rcl's own `/rosout` publisher.
const ROSOUT_DEPTH: usize = 1000;
const ROSOUT_LIFESPAN: Duration = Duration::from_secs(10);

static ROSOUT: OnceLock<Rosout> = OnceLock::new();

struct Rosout {
    logger_name: CString,
    publisher: Mutex<Publisher<Log>>,
}

pub fn redirect_logs(node: &NodeName) {
    let logger_name = build_logger_name(node);
    program::redirect_logs(move |metadata, message| {
        let message = message.replace('\0', "");
        let (file, line) = (metadata.file().unwrap_or_default(), metadata.line().unwrap_or_default());
        let (severity, level) = match *metadata.level() {
            Level::ERROR => (LogSeverity::Error, Log::ERROR as u8),
            Level::WARN => (LogSeverity::Warn, Log::WARN as u8),
            Level::INFO => (LogSeverity::Info, Log::INFO as u8),
            _ => (LogSeverity::Debug, Log::DEBUG as u8),
        };
        r2r::log(&message, &logger_name, file, line, severity);
        publish_log(Log { level, msg: message, file: file.to_owned(), line, ..Log::default() });
    });
}

pub fn advertise_rosout(node: &Endpoints) -> Result<()> {
    // SAFETY: the call reads a flag that rcl set when the context was created.
    if unsafe { r2r_rcl::rcl_logging_rosout_enabled() } {
        let publisher =
            node.create_publisher("/rosout", qos::latched(ROSOUT_DEPTH).lifespan(ROSOUT_LIFESPAN))?;
        let logger_name = CString::new(build_logger_name(node.get_name())).map_err(Error::failed)?;
        ROSOUT.get_or_init(|| Rosout { logger_name, publisher: Mutex::new(publisher) });
    }
    Ok(())
}

/// The program logs its final error after the node is destroyed, which is too late for `/rosout`.
pub fn publish_final_error(error: &Error) {
    if publish_log(Log { level: Log::ERROR as u8, msg: error.to_string(), ..Log::default() }) {
        std::thread::sleep(LINGER_TIME);
    }
}

/// Returns whether the entry was sent to any subscriber.
fn publish_log(entry: Log) -> bool {
    let Some(Rosout { logger_name, publisher }) = ROSOUT.get() else { return false };
    let publisher = publisher.lock().expect("no thread panics with the lock");
    // SAFETY: the name is a valid C string, and the logger levels do not change after start-up.
    if !unsafe { r2r_rcl::rcutils_logging_logger_is_enabled_for(logger_name.as_ptr(), entry.level.into()) } {
        return false;
    }
    let stamp = build_header(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), "").stamp;
    let entry = Log { stamp, name: logger_name.to_string_lossy().into_owned(), ..entry };
    publisher.publish(&entry).is_ok() && count_subscribers(&publisher) > 0
}

fn build_logger_name(node: &NodeName) -> String {
    node.qualify()[1..].replace('/', ".")
}
