//! Wires the project, the trials and the diagnosis together.

use std::path::PathBuf;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, Unit};
use serde::{Deserialize, Serialize};

use crate::diagnose::{Subject, diagnose};
use crate::diagnosis::{Diagnosis, Mode, Target};
use crate::error::Result;
use crate::host::Host;
use crate::process;
use crate::progress::{OnProgress, Progress};
use crate::project::{Resolved, Selection};
use crate::setting::{Order, Setting};
use crate::trial::{Expect, ProjectTrials};
use crate::worktree::Worktree;

/// Which tests count as the target's neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    File,
    Suite,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub selection: Selection,
    /// Runs per condition, and per half of the confirmation.
    pub reruns: Option<u32>,
    pub fast: bool,
    pub safe_mode: bool,
    pub max_time: Duration,
    /// How long the test may run before it counts as hung.
    pub timeout: Option<Duration>,
    pub scope: Option<Scope>,
    /// The text of the failure that the user had.
    pub failure: Option<String>,
    pub before_each_run: Option<String>,
    pub allow_side_effects: bool,
}

impl Options {
    pub fn new(cwd: PathBuf) -> Self {
        Self {
            selection: Selection { cwd, file: None, occurrence: None, runner: None, command: Vec::new() },
            reruns: None,
            fast: false,
            safe_mode: false,
            max_time: Duration::from_secs(600),
            timeout: None,
            scope: None,
            failure: None,
            before_each_run: None,
            allow_side_effects: false,
        }
    }

    /// What a replay of `setting` needs besides the setting, so that it works with no configuration file.
    pub fn replay_flags(&self, setting: &Setting, reaches_outside: bool) -> Vec<String> {
        let mut words = Vec::new();
        let mut add = |flag: &str, value: Option<String>| {
            words.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]))
        };
        add("--scope", self.scope.filter(|_| setting.order == Order::Declared).map(value_name));
        add("--runner", self.selection.runner.map(value_name));
        add("--timeout", self.timeout.map(|timeout| format!("{}ms", timeout.as_millis())));
        add("--before-each-run", self.before_each_run.clone());
        words.extend(reaches_outside.then(|| "--allow-side-effects".to_owned()));
        words.extend((!self.selection.command.is_empty()).then(|| "--".to_owned()));
        words.extend(self.selection.command.iter().cloned());
        words
    }

    fn mode(&self) -> Mode {
        match (self.safe_mode, self.fast) {
            (true, _) => Mode::Safe,
            (false, true) => Mode::Fast,
            (false, false) => Mode::Default,
        }
    }
}

fn value_name(value: impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// Diagnoses the one test that `pattern` names.
pub fn investigate(pattern: &str, options: &Options, host: &Host, on_progress: OnProgress) -> Result<Diagnosis> {
    investigate_in(ProjectTrials::open(pattern, options, host, Expect::Many)?, on_progress)
}

/// Diagnoses a test that has been found.
pub fn investigate_in(mut trials: ProjectTrials, on_progress: OnProgress) -> Result<Diagnosis> {
    let (options, started, started_at) = (trials.options, trials.opened, Timestamp::now());
    let worktree = Worktree::snapshot(&options.selection.cwd);
    let Resolved { launch, target, notes, .. } = trials.resolved.clone();
    let subject = Subject {
        test: Target { id: target.id, line: target.line },
        is_subtest: trials.is_subtest(),
        runner: launch.runner,
        command: launch.display(),
        mode: options.mode(),
        reruns: options.reruns,
        reported_failure: options.failure.clone(),
        started_at: started_at.round(Unit::Millisecond).unwrap_or(started_at),
        local_zone: TimeZone::system(),
        inherited_zone: std::env::var("TZ").ok().filter(|_| launch.env.iter().all(|(name, _)| name != "TZ")),
        can_slow_down: process::CAN_PAUSE,
        entropy: fastrand::u64(..),
    };
    on_progress(Progress::Resolved { test: subject.test.clone(), command: subject.command.clone() });
    notes.iter().for_each(|text| on_progress(Progress::Note { text: text.clone() }));
    let mut diagnosis = diagnose(&mut trials, &subject, on_progress)?;
    // The project's global teardown may put files back.
    drop(trials);
    diagnosis.notes.splice(0..0, notes);
    diagnosis.notes.extend(worktree.changes());
    diagnosis.duration_ms = u32::try_from(started.elapsed().as_millis()).unwrap_or(u32::MAX);
    Ok(diagnosis)
}
