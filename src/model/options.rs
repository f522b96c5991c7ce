//! What the user has chosen for a job, wherever they said it.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{Kind, Mode, Order, Runner, Setting, checked, value_name};

/// What the user said, besides the pattern, about which test they mean and how to run it.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub cwd: PathBuf,
    /// From `cwd` or from the repository's root.
    pub file: Option<PathBuf>,
    pub occurrence: Option<u32>,
    pub runner: Option<Runner>,
    /// Which of the runner's projects.
    pub project: Option<String>,
    /// Stands in for the package's test script. Empty when not given.
    pub command: Vec<String>,
}

/// Which tests count as the target's neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    File,
    Suite,
}

/// The language model that is asked about an `environment-dependent` test.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Model"))]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with a url and a name")]
pub struct LanguageModel {
    /// The base of an OpenAI-compatible API, such as `http://127.0.0.1:8080/v1`.
    #[serde(deserialize_with = "checked::endpoint")]
    pub url: String,
    pub name: String,
    /// How long to wait for its answer.
    #[serde(default, deserialize_with = "checked::milliseconds")]
    #[cfg_attr(test, ts(as = "Option<u32>", optional))]
    pub timeout_ms: Option<Duration>,
}

/// What counts against a scan.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields, default, expecting = "an object")]
pub struct ScanRules {
    /// The kinds of flake that do. The default is all of them.
    pub blocks: Option<Vec<Kind>>,
    /// A test must pass on a machine this many times slower. The default is 10, and 1 asks for nothing.
    #[serde(deserialize_with = "checked::whole_number::<_, 100>")]
    #[cfg_attr(test, ts(as = "Option<u32>"))]
    pub min_margin: Option<u32>,
}

/// The choices for one job.
#[derive(Clone, Debug)]
pub struct Options {
    pub selection: Selection,
    /// Runs per condition, and per half of the proof.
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
    /// Nothing is kept from a shifted date.
    pub disposable_data: bool,
    pub may_fork: bool,
    pub model: Option<LanguageModel>,
    pub scan: ScanRules,
}

impl Options {
    /// What a replay of `setting` needs besides the setting, so that it works with no configuration file.
    pub fn replay_flags(&self, setting: &Setting, reaches_outside: bool) -> Vec<String> {
        let shifts = setting.clock.is_some() || setting.zone.is_some();
        let switches =
            [("--allow-side-effects", reaches_outside), ("--disposable-data", shifts && self.disposable_data)];
        self.flags(self.scope.filter(|_| setting.order == Order::Declared), &switches)
    }

    /// What another diagnosis of the test needs, to be allowed as much as this one and no more.
    pub fn diagnosis_flags(&self) -> Vec<String> {
        let switches = [
            ("--safe-mode", self.safe_mode),
            ("--allow-side-effects", self.allow_side_effects),
            ("--disposable-data", self.disposable_data),
        ];
        self.flags(self.scope, &switches)
    }

    fn flags(&self, scope: Option<Scope>, switches: &[(&str, bool)]) -> Vec<String> {
        let mut words = Vec::new();
        let mut add = |flag: &str, value: Option<String>| {
            words.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]))
        };
        add("--scope", scope.map(value_name));
        add("--runner", self.selection.runner.map(value_name));
        add("--timeout", self.timeout.map(|timeout| format!("{}ms", timeout.as_millis())));
        add("--before-each-run", self.before_each_run.clone());
        words.extend(switches.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| (*flag).to_owned()));
        words.extend((!self.selection.command.is_empty()).then(|| "--".to_owned()));
        words.extend(self.selection.command.iter().cloned());
        words
    }

    pub fn mode(&self) -> Mode {
        match (self.safe_mode, self.fast) {
            (true, _) => Mode::Safe,
            (false, true) => Mode::Fast,
            (false, false) => Mode::Default,
        }
    }
}
