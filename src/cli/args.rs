//! The options that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use crate::jobs::failure;
use crate::model::{Context, Options, Result, Runner, Scope};
use crate::process::Host;
use crate::render::viewport::Viewport;
use crate::render::{github, stream};
use crate::store::config::{Config, MAX_RERUNS, TestCommand};

/// Which test is meant, and how it is run.
#[derive(Debug, clap::Args)]
pub struct RunArgs {
    /// The test's file
    #[arg(long, value_name = "PATH")]
    pub file: Option<PathBuf>,
    /// Which of the tests with the same name in that file, counted from 0
    #[arg(long, value_name = "N")]
    pub occurrence: Option<u32>,
    /// The test runner [default: detected]
    #[arg(long)]
    pub runner: Option<Runner>,
    /// A shell command that resets outside state, such as a database
    #[arg(long, value_name = "COMMAND")]
    pub before_each_run: Option<String>,
    /// Rerun the test even though it reaches beyond this machine
    #[arg(long)]
    pub allow_side_effects: bool,
    /// Shift the date even for a test that changes files or services, since their data may be lost
    #[arg(long)]
    disposable_data: bool,
    /// How long the test may run before it counts as hung, such as 30s
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Start or reuse a runner for each run, in place of forking one that has loaded
    #[arg(long)]
    no_fork: bool,
    /// Log each run to stderr: why it was run, its command, its setting and its outcome
    #[arg(long)]
    debug: bool,
    /// The command that runs the tests [default: the package's test script]
    #[arg(last = true, value_name = "TEST COMMAND")]
    pub command: Vec<String>,
}

impl RunArgs {
    /// The log lasts as long as the guard.
    pub fn start_log(&self) -> Option<tracing::subscriber::DefaultGuard> {
        self.debug.then(crate::render::debug::start)
    }

    /// The flags over the configuration file.
    pub fn options(&self, other_flags: Config) -> Result<Options> {
        let flags = Config {
            runner: self.runner,
            command: (!self.command.is_empty()).then(|| TestCommand::Words(self.command.clone())),
            timeout_ms: self.timeout,
            before_each_run: self.before_each_run.clone(),
            allow_side_effects: self.allow_side_effects.then_some(true),
            disposable_data: self.disposable_data.then_some(true),
            ..other_flags
        };
        let mut options = flags.options(current_folder()?, self.file.clone())?;
        options.selection.occurrence = self.occurrence;
        options.may_fork = !self.no_fork;
        Ok(options)
    }
}

/// The options of `watch`.
#[derive(Debug, clap::Args)]
pub struct DiagnosisArgs {
    /// Runs per condition, and per side of the proof [default: 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_RERUNS)))]
    reruns: Option<u32>,
    /// Fewer runs, at reduced confidence
    #[arg(long, overrides_with = "no_fast")]
    fast: bool,
    #[arg(long, hide = true)]
    no_fast: bool,
    /// At most 20 executions of the test, and the date is never shifted
    #[arg(long, overrides_with = "no_safe_mode")]
    safe_mode: bool,
    #[arg(long, hide = true)]
    no_safe_mode: bool,
    /// How long the diagnosis of one test may take [default: 10m]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    max_time: Option<Duration>,
    /// Which tests may run before it [default: file, or suite where files share a process]
    #[arg(long)]
    scope: Option<Scope>,
    /// The failure that you had: its text, a file of it, or a JUnit report
    #[arg(long, value_name = "TEXT OR FILE", allow_hyphen_values = true)]
    pub failure: Option<String>,
    #[command(flatten)]
    pub run: RunArgs,
    #[command(flatten)]
    pub output: FormatArgs,
}

impl DiagnosisArgs {
    /// The flags over the configuration file, for the test that `pattern` names.
    pub fn options_for(&self, pattern: &str, host: &Host) -> Result<Options> {
        let mut options = self.options()?;
        if let Some(given) = &self.failure {
            options.failure =
                Some(failure::text(given, &current_folder()?, pattern, self.run.file.as_deref(), &host.cancel)?);
        }
        Ok(options)
    }

    /// Without `--failure`, which is about one test.
    pub fn options(&self) -> Result<Options> {
        let switch = |on: bool, off: bool| (on || off).then_some(on);
        self.run.options(Config {
            reruns: self.reruns,
            fast: switch(self.fast, self.no_fast),
            safe_mode: switch(self.safe_mode, self.no_safe_mode),
            max_time_ms: self.max_time,
            scope: self.scope,
            ..Config::default()
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Pretty,
    Json,
}

#[derive(Debug, clap::Args)]
pub struct FormatArgs {
    /// How to print the result
    #[arg(long, default_value = "pretty", overrides_with = "json")]
    format: Format,
    /// Short for --format json
    #[arg(long)]
    json: bool,
}

impl FormatArgs {
    pub fn is_json(&self) -> bool {
        self.json || self.format == Format::Json
    }

    /// Prints a result as JSON, or as `pretty` words it.
    pub fn print<T: serde::Serialize>(&self, result: &T, pretty: impl Fn(&T, Viewport) -> String) -> Result<()> {
        if self.is_json() {
            return stream::print_json(result);
        }
        stream::print(&github::inert(&pretty(result, Viewport::stdout())))
    }
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().context("cannot open the current folder")
}

/// A bare number is refused: runners count in milliseconds, and shell tools in seconds.
pub fn duration(text: &str) -> std::result::Result<Duration, &'static str> {
    let signed: jiff::SignedDuration = text.parse().map_err(|_| "give a number and a unit, as in 500ms, 90s or 10m")?;
    if !(1..=i128::from(u32::MAX)).contains(&signed.as_millis()) {
        return Err("give a time between 1ms and 1000h");
    }
    Ok(signed.unsigned_abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_needs_a_unit_and_a_length() {
        let milliseconds = |text| duration(text).ok().map(|time| time.as_millis());
        assert_eq!(["500ms", "1.5s", "1h30m"].map(milliseconds), [Some(500), Some(1500), Some(5_400_000)]);
        assert_eq!(["60", "0s", "-1s", "soon", "99999999h"].map(milliseconds), [None; 5]);
    }
}
