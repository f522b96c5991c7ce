use std::ffi::OsStr;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{env, io};

use win32job::{ExtendedLimitInfo, Job};

/// Keeps Ctrl-C from the child, whose death by it would pass for a failing test.
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const PROCESS_SUSPEND_RESUME: u32 = 0x800;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn OpenProcess(access: u32, is_inherited: i32, id: u32) -> RawHandle;
}

// Win32 can stop only a thread, and not a whole process.
#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtSuspendProcess(process: RawHandle) -> i32;
    fn NtResumeProcess(process: RawHandle) -> i32;
}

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

/// The same, on another `PATH` than ours.
pub fn program_on(name: &str, path: &OsStr) -> Command {
    which::which_in(name, Some(path), ".").map_or_else(|_| Command::new(name), Command::new)
}

/// A child and all its descendants. Dropping it kills them.
#[derive(Debug)]
pub struct Group {
    child: Child,
    /// Windows kills the job's processes when this handle closes, so also when we are killed.
    job: Job,
    /// Windows counts pauses, so each process is resumed as often as it was paused, and no other is.
    paused: Mutex<Vec<OwnedHandle>>,
}

impl Group {
    /// Starts `command` with no standard input.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let child = command.stdin(Stdio::null()).creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        let mut group = Self { child, job, paused: Mutex::default() };
        match group.job.assign_process(group.child.as_raw_handle() as isize) {
            // A child that has already ended cannot join a job.
            Err(error) if group.try_wait()?.is_none() => Err(error.into()),
            _ => Ok(group),
        }
    }

    /// No descendant can leave the job, so none needs a mark.
    pub fn spawn_marked(command: &mut Command, _mark: &Path) -> io::Result<Self> {
        Self::spawn(command)
    }

    /// The first process's exit status, once it has one.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    pub fn pause(&self) {
        let mut paused = self.paused.lock().unwrap_or_else(PoisonError::into_inner);
        for id in self.job.query_process_id_list().unwrap_or_default() {
            // SAFETY: the handle is used only if it has opened, and is closed once.
            unsafe {
                let process = OpenProcess(PROCESS_SUSPEND_RESUME, 0, id as u32);
                if !process.is_null() {
                    NtSuspendProcess(process);
                    paused.push(OwnedHandle::from_raw_handle(process));
                }
            }
        }
    }

    pub fn resume(&self) {
        for process in self.paused.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
            // SAFETY: the handle is open.
            unsafe { NtResumeProcess(process.as_raw_handle()) };
        }
    }

    /// Kills at once, since no descendant can leave the job.
    pub fn interrupt(self, _grace: Duration) {}
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
