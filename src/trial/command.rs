//! Runs a command other than a runner to its end.

use std::process::{Command, ExitStatus};

use super::supervise::Limits;
use super::worker::{POLL, tail};
use crate::error::{Context, Result};
use crate::process::Group;

pub struct Finished {
    pub status: ExitStatus,
    pub last_output: String,
    /// Dropping it ends whatever the command left running.
    pub group: Group,
}

pub fn run(command: &mut Command, limits: &Limits) -> Result<Finished> {
    let attempt = format!("cannot run {}", command.get_program().display());
    let log = tempfile::NamedTempFile::new().context(&attempt)?;
    let output = || log.as_file().try_clone().context(&attempt);
    let mut group = Group::spawn(command.stdout(output()?).stderr(output()?)).context(&attempt)?;
    loop {
        if let Some(status) = group.try_wait().context(&attempt)? {
            return Ok(Finished { status, last_output: tail(log.path()), group });
        }
        limits.check()?;
        std::thread::sleep(POLL);
    }
}
