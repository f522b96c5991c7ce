//! Wires the project, the trials and the diagnosis together.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::diagnosis::Diagnosis;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::progress::OnProgress;
use crate::project::Selection;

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
}

/// Diagnoses the one test that `pattern` names.
pub fn investigate(_pattern: &str, _options: &Options, _host: &Host, _on_progress: OnProgress) -> Result<Diagnosis> {
    Err(Error::new("this build cannot run trials yet"))
}
