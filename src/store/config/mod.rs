//! What the user has chosen, in `.flakeradrc.json`, on the command line or in a call to the library.

mod file;

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

pub use file::{FILE_NAME, parse};

use crate::model::{LanguageModel, Options, Result, Runner, ScanRules, Scope, Selection, checked, secrets};

pub const MAX_RERUNS: u32 = 1000;
const DEFAULT_MAX_TIME: Duration = Duration::from_secs(600);

/// The keys of `.flakeradrc.json`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields, default, expecting = "an object")]
pub struct Config {
    #[serde(rename = "$schema")]
    #[cfg_attr(test, ts(skip))]
    pub schema: Option<String>,
    pub runner: Option<Runner>,
    /// Stands in for the package's test script.
    pub command: Option<TestCommand>,
    /// Runs per condition, and per half of the proof.
    #[serde(deserialize_with = "checked::whole_number::<_, MAX_RERUNS>")]
    #[cfg_attr(test, ts(as = "Option<u32>"))]
    pub reruns: Option<u32>,
    /// How long the test may run before it counts as hung.
    #[serde(deserialize_with = "checked::milliseconds")]
    #[cfg_attr(test, ts(as = "Option<u32>"))]
    pub timeout_ms: Option<Duration>,
    /// How long a diagnosis may take.
    #[serde(deserialize_with = "checked::milliseconds")]
    #[cfg_attr(test, ts(as = "Option<u32>"))]
    pub max_time_ms: Option<Duration>,
    /// Fewer runs, at reduced confidence.
    pub fast: Option<bool>,
    /// At most 20 executions of the test, and the date is never shifted.
    pub safe_mode: Option<bool>,
    pub scope: Option<Scope>,
    /// A shell command that resets outside state.
    pub before_each_run: Option<String>,
    /// Rerun a test even though it reaches beyond this machine.
    pub allow_side_effects: Option<bool>,
    /// Shift the date even for a test that changes files or services, since their data may be lost.
    pub disposable_data: Option<bool>,
    pub scan: Option<ScanRules>,
    pub model: Option<LanguageModel>,
}

/// A shell line, or a program and its arguments.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged, expecting = "expected a string or an array of strings")]
pub enum TestCommand {
    Line(String),
    Words(Vec<String>),
}

impl Config {
    /// These choices, completed from the configuration file that applies in `cwd`. `test_file` is from `cwd`.
    pub fn options(self, cwd: PathBuf, test_file: Option<PathBuf>) -> Result<Options> {
        let Some((folder, config)) = file::find::<Self>(&cwd)? else { return Ok(self.into_options(cwd, test_file)) };
        if self.command.is_some() || config.command.is_none() || folder == cwd {
            return Ok(self.over(config).into_options(cwd, test_file));
        }
        // The file's command was written to run in the file's folder.
        let test_file = test_file.map(|file| if cwd.join(&file).exists() { cwd.join(file) } else { file });
        Ok(self.over(config).into_options(folder, test_file))
    }

    fn over(self, file: Self) -> Self {
        // A mode sets the number of runs, so choosing one overrules the file's number.
        let chose_a_mode = self.fast == Some(true) || self.safe_mode == Some(true);
        Self {
            schema: None,
            runner: self.runner.or(file.runner),
            command: self.command.or(file.command),
            reruns: self.reruns.or(file.reruns.filter(|_| !chose_a_mode)),
            timeout_ms: self.timeout_ms.or(file.timeout_ms),
            max_time_ms: self.max_time_ms.or(file.max_time_ms),
            fast: self.fast.or(file.fast),
            safe_mode: self.safe_mode.or(file.safe_mode),
            scope: self.scope.or(file.scope),
            before_each_run: self.before_each_run.or(file.before_each_run),
            allow_side_effects: self.allow_side_effects.or(file.allow_side_effects),
            disposable_data: self.disposable_data.or(file.disposable_data),
            model: self.model.or(file.model),
            scan: self.scan.or(file.scan),
        }
    }

    fn into_options(self, cwd: PathBuf, file: Option<PathBuf>) -> Options {
        let command = match self.command {
            Some(TestCommand::Line(line)) if !line.trim().is_empty() => vec!["sh".into(), "-c".into(), line],
            Some(TestCommand::Words(words)) => words,
            _ => Vec::new(),
        };
        // So that they are known by the time that a failure quotes them.
        secrets::mask_words(&Vec::from_iter(command.iter().chain(&self.before_each_run).cloned()));
        Options {
            selection: Selection { cwd, file, runner: self.runner, command, ..Selection::default() },
            reruns: self.reruns,
            fast: self.fast.unwrap_or_default(),
            safe_mode: self.safe_mode.unwrap_or_default(),
            max_time: self.max_time_ms.unwrap_or(DEFAULT_MAX_TIME),
            timeout: self.timeout_ms,
            scope: self.scope,
            failure: None,
            before_each_run: self.before_each_run,
            allow_side_effects: self.allow_side_effects.unwrap_or_default(),
            disposable_data: self.disposable_data.unwrap_or_default(),
            may_fork: true,
            model: self.model,
            scan: self.scan.unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repository(config: &str) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for folder in [".git", "app"] {
            std::fs::create_dir(root.path().join(folder)).unwrap();
        }
        std::fs::write(root.path().join(FILE_NAME), config).unwrap();
        root
    }

    fn options(flags: Config, cwd: PathBuf) -> Options {
        flags.options(cwd, None).unwrap()
    }

    #[test]
    fn flags_beat_the_file_and_the_file_beats_the_defaults() {
        let root = repository(r#"{ "runner": "jest", "reruns": 12, "safeMode": true, "timeoutMs": 1500 }"#);
        let flags = Config { runner: Some(Runner::Mocha), safe_mode: Some(false), ..Config::default() };
        let options = options(flags, root.path().join("app"));
        assert_eq!((options.selection.runner, options.reruns), (Some(Runner::Mocha), Some(12)));
        assert_eq!((options.safe_mode, options.timeout), (false, Some(Duration::from_millis(1500))));
        assert_eq!((options.max_time.as_secs(), options.selection.cwd), (600, root.path().join("app")));
    }

    #[test]
    fn a_mode_flag_overrules_the_files_reruns() {
        let root = repository(r#"{ "reruns": 12 }"#);
        assert_eq!(options(Config { fast: Some(true), ..Config::default() }, root.path().into()).reruns, None);
    }

    #[test]
    fn the_files_command_runs_in_the_files_folder() {
        let root = repository(r#"{ "command": "jest -c unit.js" }"#);
        let app = root.path().join("app");
        std::fs::write(app.join("a.test.js"), "").unwrap();
        let selection = Config::default().options(app.clone(), Some("a.test.js".into())).unwrap().selection;
        assert_eq!((selection.cwd, selection.file), (root.path().into(), Some(app.join("a.test.js"))));
        assert_eq!(selection.command, ["sh", "-c", "jest -c unit.js"]);
    }
}
