use std::fmt::Display;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The user can fix the error by changing a file or an argument.
    #[error("{0}")]
    Input(String),
    #[error("{0}")]
    Failed(String),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn input(cause: impl Display) -> Self {
        Self::Input(cause.to_string())
    }

    pub fn failed(cause: impl Display) -> Self {
        Self::Failed(cause.to_string())
    }

    pub fn get_exit_status(&self) -> u8 {
        match self {
            Self::Input(_) => 2,
            Self::Failed(_) | Self::Interrupted => 1,
        }
    }
}

/// Prefixes an error's message with its context, such as the file or key in which the error occurred.
pub trait ErrorContext {
    #[must_use]
    fn add_context(self, context: impl Display) -> Self;
}

impl<T> ErrorContext for Result<T> {
    fn add_context(self, context: impl Display) -> Self {
        self.map_err(|error| match error {
            Error::Input(cause) => Error::Input(format!("{context}: {cause}")),
            Error::Failed(cause) => Error::Failed(format!("{context}: {cause}")),
            Error::Interrupted => Error::Interrupted,
        })
    }
}
