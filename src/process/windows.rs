use std::ffi::OsStr;
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::{env, io, mem};

use process_wrap::std::{ChildWrapper, CommandWrap, CreationFlags, JobObject};

/// Keeps Ctrl-C from the child, whose death by it would pass for a failing test.
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

/// A user's command line, run by the platform's shell.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new(env::var_os("ComSpec").unwrap_or_else(|| "cmd.exe".into()));
    // With /s, cmd drops the outer quotes and reads the rest as typed.
    command.args(["/d", "/s", "/c"]).raw_arg(format!("\"{line}\""));
    command
}

/// A program by name or path, found as a shell would find it: `npm` is `npm.cmd`, and std alone only tries `.exe`.
/// std escapes the arguments of a `.cmd` file.
pub fn program(name: impl AsRef<OsStr>) -> Command {
    which::which(&name).map_or_else(|_| Command::new(&name), Command::new)
}

/// A child and all its descendants. Dropping it kills them.
#[derive(Debug)]
pub struct Group {
    job: Box<dyn ChildWrapper>,
}

impl Group {
    /// Starts `command` with no standard input.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut flags = CreationFlags(Default::default());
        flags.0.0 = CREATE_NEW_PROCESS_GROUP;
        let mut wrapped = CommandWrap::from(mem::replace(command.stdin(Stdio::null()), Command::new("")));
        let job = wrapped.wrap(flags).wrap(JobObject).spawn();
        *command = wrapped.into_command();
        Ok(Self { job: job? })
    }

    /// The first process's exit status, once it has one.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.job.try_wait()
    }

    /// Windows has no supported way to stop a tree of processes.
    pub fn pause(&self) {}

    pub fn resume(&self) {}
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.job.start_kill();
        // The job's own `wait` blocks on a notification that `try_wait` may have taken.
        let _ = self.job.inner_mut().wait();
    }
}
