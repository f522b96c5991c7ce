//! Runs the user's test command once.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::ExitStatus;

use crate::model::{Context, Error, Result};
use crate::process::{Cancel, GRACE, Group, Log, users_command};

const KEPT_BYTES: u64 = 64 << 10;
const SHOWN_LINES: usize = 20;

pub struct Exited {
    /// As a shell gives it: 128 and the signal's number, for a death by signal.
    pub exit_code: i64,
    /// The end of both streams.
    pub output: String,
}

impl Exited {
    /// Indented, to set them off from our own words.
    pub fn last_lines(&self) -> String {
        let lines: Vec<&str> = self.output.lines().filter(|line| !line.trim().is_empty()).collect();
        if lines.is_empty() {
            return "It printed nothing.".to_owned();
        }
        format!("Its last output:\n  | {}", lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n  | "))
    }
}

/// Whatever the command leaves running is killed when it ends.
pub fn run(
    words: &[String],
    variables: impl Iterator<Item = (&'static str, OsString)>,
    cancel: &Cancel,
) -> Result<Exited> {
    let mut command = users_command(words, &std::env::var_os("PATH").unwrap_or_default());
    let log = Log::of(command.envs(variables)).context("cannot make a temporary file")?;
    let mut group = Group::spawn(&mut command).map_err(|cause| cannot_start(&words[0], &cause))?;
    let should_wait = || {
        log.cap();
        !cancel.is_requested()
    };
    let Some(status) = group.wait_while(should_wait).context("cannot wait for the test command")? else {
        group.interrupt(GRACE);
        return Err(Error::Interrupted);
    };
    drop(group);
    Ok(Exited { exit_code: exit_code(status), output: log.tail(KEPT_BYTES) })
}

fn cannot_start(name: &str, cause: &io::Error) -> Error {
    Error::new(match cause.kind() {
        ErrorKind::NotFound => format!(
            "there is no program called \"{name}\". Check its name and the PATH, or put the whole command in quotes \
             if it needs a shell."
        ),
        _ => format!("cannot start \"{name}\": {cause}"),
    })
}

fn exit_code(status: ExitStatus) -> i64 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + i64::from(signal);
    }
    status.code().map_or(1, i64::from)
}
