//! Runs a command other than a runner to its end.

use std::fs::File;
use std::path::Path;
use std::process::{Command, ExitStatus};

use super::supervise::Limits;
use crate::model::{Context, Error, Options, Result, Secrets, shell};
use crate::process::{self, GRACE, Group, Log};

const OUTPUT_BYTES: u64 = 3000;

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
    Ok(Finished { status, last_output: last_output(&log), group })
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

pub fn last_output(log: &Log) -> String {
    log.tail(OUTPUT_BYTES).trim().to_owned()
}

/// A command for the debug log, as a shell would take it, with the variables that it adds to our own.
pub fn describe(command: &Command) -> String {
    let secrets = Secrets::of_environment();
    let folder =
        command.get_current_dir().map(|folder| format!("cd {} &&", shell::command([folder.to_string_lossy()])));
    let variables = command.get_envs().map(|(name, value)| {
        secrets.variable(&name.to_string_lossy(), &shell::command(value.map(|value| value.to_string_lossy())))
    });
    let words = std::iter::once(command.get_program()).chain(command.get_args()).map(|word| word.to_string_lossy());
    // A path's random part would pass for a key.
    let words = words.map(|word| if Path::new(&*word).exists() { word.into_owned() } else { secrets.mask(&word) });
    Vec::from_iter(folder.into_iter().chain(variables).chain([shell::command(words)])).join(" ")
}
