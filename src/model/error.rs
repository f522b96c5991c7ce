//! Why a job could not be done. Every error ends a command with exit code 2.

use std::fmt::Display;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Names the cause and the way out, in words for the user.
    #[error("{0}")]
    Failed(String),
    /// The tests tried to reach another machine. Whatever has been found by then, the job ends with this.
    #[error("{0}")]
    Refused(String),
    /// The test is marked so that it does not run.
    #[error("{0}")]
    Skipped(String),
    /// The user cancelled before there was anything to report.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self::Failed(message.into())
    }
}

/// Puts what was being attempted in front of a lower-level error.
pub trait Context<T> {
    fn context(self, attempt: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn context(self, attempt: impl Display) -> Result<T> {
        self.map_err(|cause| Error::Failed(format!("{attempt}: {cause}")))
    }
}
