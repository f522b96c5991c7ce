//! Child processes that cannot outlive us. `unix.rs` and `windows.rs` have the same interface.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

pub use platform::{Group, program, shell};

/// Whether [`Group::pause`] does anything on this platform.
pub const CAN_PAUSE: bool = cfg!(unix);

#[cfg(test)]
mod tests {
    use std::io::{self, BufRead, BufReader, Read};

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
