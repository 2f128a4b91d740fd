//! What every layer needs: errors, reading and writing files, seeds, and the stop signal.

pub mod check;
pub mod embedded;
mod error;
pub mod file_kind;
pub mod files;
mod named;
pub mod numbers;
pub mod program;
pub mod seed;
mod source;
mod stop;
pub mod yaml;

pub use error::{Error, ErrorContext, Result};
pub use named::{from_name, to_name};
pub use source::Source;
pub use stop::StopFlag;

/// The version of esmac.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
