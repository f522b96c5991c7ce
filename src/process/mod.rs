//! Child processes that cannot outlive us. `unix.rs` and `windows.rs` have the same interface.

mod busy;
#[cfg(target_os = "linux")]
pub mod fast_clock;
#[cfg(target_os = "linux")]
pub mod fork;
mod host;
#[cfg(target_os = "linux")]
mod imports;
mod log;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod preload;
pub mod room;
mod scratch;
mod script;
mod shims;
mod waiting;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

pub use busy::busy_factor;
pub use host::{Cancel, Host};
pub use log::Log;
pub use platform::{Group, program, shell};
pub use preload::*;
pub use scratch::Scratch;
pub use script::*;
pub use shims::restore_option;

/// How often a child is looked at. Each trial waits out half of it, so it is the least that a sleep gives.
pub const POLL: Duration = Duration::from_millis(1);

/// What a child that is stopped early gets for its hooks, and again for its global teardown.
pub const GRACE: Duration = Duration::from_secs(5);

/// Whether a trial can be a fork. No other platform has been tested.
pub const CAN_FORK: bool = cfg!(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"));

/// From the number that `waitpid` gave.
pub fn exit_status(raw: i32) -> ExitStatus {
    #[cfg(unix)]
    return std::os::unix::process::ExitStatusExt::from_raw(raw);
    #[cfg(windows)]
    return std::os::windows::process::ExitStatusExt::from_raw(raw.cast_unsigned());
}

impl Group {
    /// The first process's exit status. None if `should_wait` turns false first.
    pub fn wait_while(&mut self, should_wait: impl Fn() -> bool) -> io::Result<Option<ExitStatus>> {
        loop {
            let status = self.try_wait()?;
            if status.is_some() || !should_wait() {
                return Ok(status);
            }
            std::thread::sleep(POLL);
        }
    }
}

/// Our own `PATH`, after these folders.
pub fn path_with(first: impl IntoIterator<Item = PathBuf>) -> io::Result<OsString> {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    std::env::join_paths(first.into_iter().chain(std::env::split_paths(&inherited))).map_err(io::Error::other)
}

/// A user's command, with `path` as its `PATH`. One word with spaces is a line for the shell, unless it is a file's path.
pub fn users_command(words: &[String], path: &OsStr) -> Command {
    let mut command = match words {
        [line] if line.contains(' ') && !Path::new(line).is_file() => shell(line),
        [sh, flag, line] if sh == "sh" && flag == "-c" => shell(line),
        _ => {
            let mut command = platform::program_on(&words[0], path);
            command.args(&words[1..]);
            command
        }
    };
    command.env("PATH", path);
    command
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Read};

    use super::*;

    /// Starts a shell that has a child of its own. The pipe ends only when both are gone.
    pub fn start_tree() -> (Group, impl Read) {
        let line = r#"node -e "console.log('started'); setTimeout(console.log, 60000, 'survived')" && exit 0"#;
        let (reader, writer) = io::pipe().unwrap();
        let group = Group::spawn(shell(line).stdout(writer)).unwrap();
        let mut reader = BufReader::new(reader);
        let mut first = String::new();
        reader.read_line(&mut first).unwrap();
        assert_eq!(first, "started\n");
        (group, reader)
    }

    #[test]
    fn dropping_a_group_kills_its_descendants() {
        let (group, output) = start_tree();
        drop(group);
        assert_eq!(io::read_to_string(output).unwrap(), "");
    }

    #[test]
    fn dropping_a_group_kills_a_descendant_that_has_detached() {
        let detach = "require('child_process').spawn(process.execPath, ['-e', 'setTimeout(console.log, 60000, 1)'], \
            { detached: true, stdio: 'inherit' }).unref()";
        let (reader, writer) = io::pipe().unwrap();
        let mut group = Group::spawn(program("node").args(["-e", detach]).stdout(writer)).unwrap();
        assert!(group.wait_while(|| true).unwrap().unwrap().success());
        drop(group);
        assert_eq!(io::read_to_string(reader).unwrap(), "");
    }

    #[test]
    fn a_shell_line_keeps_its_quotes_and_operators() {
        let output = shell(r#"node -p "'a  b'" && exit 3"#).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.trim_ascii()), (Some(3), &b"a  b"[..]));
    }

    #[test]
    fn a_program_is_found_by_its_bare_name() {
        assert!(program("npm").arg("--version").output().unwrap().status.success());
    }

    #[test]
    fn a_missing_program_is_not_found() {
        let error = Group::spawn(&mut program("no such program")).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::NotFound);
    }
}
