//! A pipe or a terminal may keep a read, or even the opening of a file, waiting for ever. Ctrl-C must still end the job.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::Cancel;
use crate::model::{Context, Error, Result};

const POLL: Duration = Duration::from_millis(20);

impl Cancel {
    /// A deadline ends a job in the same way as Ctrl-C, but must not be called that.
    pub fn explain(&self, error: Error) -> Error {
        match error {
            Error::Interrupted if !self.is_requested() => {
                Error::new("the time ran out. Raise --max-time, or a job's --budget.")
            }
            other => other,
        }
    }

    /// Nothing can stop such a call on every platform, so it gets a thread that can be left behind.
    pub fn wait_for<T: Send + 'static>(&self, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        let thread =
            std::thread::Builder::new().spawn(move || _ = sender.send(work())).context("cannot start a thread")?;
        while !self.is_requested() {
            match receiver.recv_timeout(POLL) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => std::panic::resume_unwind(thread.join().unwrap_err()),
            }
        }
        Err(Error::Interrupted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_that_never_ends_is_given_up() {
        let (cancel, (reader, _writer)) = (Cancel::default(), std::io::pipe().unwrap());
        assert_eq!(cancel.wait_for(|| Ok(1)).unwrap(), 1);
        let signal = cancel.clone();
        let read = cancel.wait_for(move || {
            signal.request();
            std::io::read_to_string(reader).context("cannot read")
        });
        assert!(matches!(read, Err(Error::Interrupted)));
    }
}
