use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const GRACE: Duration = Duration::from_secs(3);

/// Blocks on a pipe that only this process holds, so the group dies with us even on SIGKILL.
const WATCHDOG: &str = "trap '' INT TERM HUP; read _; kill -s KILL 0";

/// A user's command line, run by the platform's shell.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command
}

/// A program by name or path, found as a shell would find it. Its arguments pass through no shell.
pub fn program(name: impl AsRef<OsStr>) -> Command {
    Command::new(name)
}

/// A child and all its descendants. Dropping it kills them.
#[derive(Debug)]
pub struct Group {
    child: Child,
    watchdog: Child,
}

impl Group {
    /// Starts `command` with no standard input.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut watchdog = shell(WATCHDOG)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        match command.stdin(Stdio::null()).process_group(watchdog.id().cast_signed()).spawn() {
            Ok(child) => Ok(Self { child, watchdog }),
            Err(error) => {
                // Waiting closes its pipe, which ends it.
                watchdog.wait()?;
                Err(error)
            }
        }
    }

    /// The first process's exit status, once it has one.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    pub fn pause(&self) {
        self.signal(libc::SIGSTOP);
        // The watchdog stays awake, in case we are killed during the pause.
        // SAFETY: kill takes no pointers, and the watchdog is not reaped yet.
        unsafe { libc::kill(self.watchdog.id().cast_signed(), libc::SIGCONT) };
    }

    pub fn resume(&self) {
        self.signal(libc::SIGCONT);
    }

    /// Passes Ctrl-C on before the kill: only the command itself can stop a browser or server that it detached.
    pub fn interrupt(mut self) {
        self.signal(libc::SIGINT);
        let deadline = Instant::now() + GRACE;
        let _ = self.wait_while(|| Instant::now() < deadline);
    }

    fn signal(&self, signal: libc::c_int) {
        // SAFETY: killpg takes no pointers, and the unreaped watchdog keeps the group's id from being reused.
        unsafe { libc::killpg(self.watchdog.id().cast_signed(), signal) };
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(libc::SIGKILL);
        // The child may have left the group.
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = self.watchdog.wait();
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use crate::process::tests::start_tree;

    #[test]
    fn a_paused_group_dies_when_our_end_of_the_watchdog_closes() {
        let (mut group, output) = start_tree();
        group.pause();
        drop(group.watchdog.stdin.take());
        assert_eq!(io::read_to_string(output).unwrap(), "");
    }
}
