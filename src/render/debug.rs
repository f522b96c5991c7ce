//! The `--debug` log, on stderr.

use std::io::{self, Write};

use tracing::subscriber::DefaultGuard;
use tracing_subscriber::fmt::time::Uptime;

use super::{github, stream};
use crate::model::{Secrets, is_listed, one_line};

/// The variables that steer Node and the runners. Any other may be a secret, whatever its name, so only that is logged.
const SHOWN: &str = "NODE_* UV_* JEST_* VITEST_* MOCHA_* TS_NODE_* FLAKERAD_WITHOUT CI TZ LANG LC_* PATH TMPDIR";

/// Logs what this thread does, until the guard is dropped.
pub fn start() -> DefaultGuard {
    let log = tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG).with_level(false).with_target(false);
    let guard = tracing::subscriber::set_default(log.with_timer(Uptime::default()).with_writer(|| Line).finish());
    let secrets = Secrets::of_environment();
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        let shown = if is_listed(SHOWN, &name) { secrets.variable(&name, &value) } else { name.into_owned() };
        tracing::debug!("every process inherits {shown}");
    }
    guard
}

/// Each event comes in one write, and holds the user's text.
struct Line;

impl Write for Line {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        stream::tell(&github::inert(&one_line(String::from_utf8_lossy(event).trim())));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
