//! Runs a command other than a runner to its end.

use std::fs::File;
use std::process::{Command, ExitStatus};

use super::describe::describe;
use super::supervise::Limits;
use crate::model::{Context, Error, Options, Result};
use crate::process::{self, GRACE, Group, Log, room};

pub struct Finished {
    pub status: ExitStatus,
    pub last_output: String,
    /// Dropping it ends whatever the command left running.
    pub group: Group,
}

/// `stdout` takes that stream in place of the log.
pub fn run(command: &mut Command, stdout: Option<File>, limits: &Limits) -> Result<Finished> {
    let attempt = format!("cannot run {}", command.get_program().display());
    let log = Log::of(command).context(&attempt)?;
    if let Some(file) = stdout {
        command.stdout(file);
    }
    let mut group = Group::spawn(command).context(&attempt)?;
    let should_wait = || {
        log.cap();
        limits.check().is_ok()
    };
    let Some(status) = group.wait_while(should_wait).context(&attempt)? else {
        // The replay command has both hooks and a teardown to wait for.
        group.interrupt(2 * GRACE);
        return Err(Error::Interrupted);
    };
    tracing::debug!(%status, "{}", describe(command));
    room::check()?;
    Ok(Finished { status, last_output: log.last_output(), group })
}

/// Runs `--before-each-run`. What that leaves running lasts as long as the returned group.
pub fn reset_outside_state(options: &Options, limits: &Limits) -> Result<Option<Group>> {
    let Some(line) = &options.before_each_run else { return Ok(None) };
    let finished = run(process::shell(line).current_dir(&options.selection.cwd), None, limits)?;
    if !finished.status.success() {
        return Err(Error::new(format!("--before-each-run failed ({}):\n{}", finished.status, finished.last_output)));
    }
    Ok(Some(finished.group))
}
