//! What a diagnosis asks of a project. `trial` answers for real; tests answer with a model.

use std::time::Duration;

use serde::Serialize;

use crate::code::Code;
use crate::model::{CallSite, Neighbour, Result, Setting, Site, TestId, Thrown, Touch, Trace};

/// A method gives [`crate::model::Error::Interrupted`] when the user cancels or the time runs out.
pub trait Trials {
    fn run(&mut self, trial: &Trial) -> Result<Outcome>;

    /// Runs the first trial, and with it as many of the next as idle cores can take. Gives at least one outcome, in order.
    fn run_all(&mut self, trials: &[Trial]) -> Result<Vec<Outcome>>;

    /// Runs the replay command for `setting` as a user would, and says how the test failed, if it did.
    fn replay(&mut self, setting: &Setting) -> Result<Option<Thrown>>;

    fn replay_arguments(&self, setting: &Setting) -> Vec<String>;

    /// All that could run before the target, in declared order.
    fn neighbours(&mut self) -> Result<Vec<Neighbour>>;

    /// The first test of some files that a worker may have run before the target's, the likest first.
    fn tests_of_other_files(&mut self) -> Result<Vec<Neighbour>>;

    /// Runs other test files once each, for at most `time`: those whose text has one of `clues` or, with none, the rest.
    fn survey(&mut self, clues: &[String], time: Duration) -> Result<Survey>;

    /// A call with the source around it.
    fn quote(&self, site: &CallSite) -> Option<Site>;

    fn code_of(&self, file: &str) -> Option<Code>;

    /// Whether a trial that is not fresh may be a fork, which shares what its parent loaded.
    fn is_forking(&self) -> bool;

    fn stop_forking(&mut self, reason: &str);

    /// How many times the target has run.
    fn executions(&self) -> u32;

    /// What a cold run takes before its test begins.
    fn start_time(&self) -> Duration;

    fn time_left(&self) -> Duration;
}

#[derive(Clone, Debug, Default)]
pub struct Trial {
    pub setting: Setting,
    pub variation: Option<Variation>,
    /// Watch every source, held or not.
    pub is_probe: bool,
    /// Use a process that has run nothing, and is no fork.
    pub is_fresh: bool,
    /// Run the steps of the test script that come before its runner, as each real run does. It is then fresh too.
    pub repeats_script: bool,
}

/// A change to a setting that only serves to find the call to blame. No witness has one.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Variation {
    /// These sites get the other setting's seed and clock.
    Split { sites: Vec<String>, other: Setting },
    /// The timers and operations that a neighbour leaves pending have no effect on the target.
    WithoutLeaks,
    /// The test that would run beside the target runs first, and the target only pauses for as long as that took.
    InSeries,
    /// Its slowdown is made by pausing its processes, and every clock keeps real time.
    Paused,
    /// Nothing changes, but the run finds out on which lines its time goes.
    Timed,
}

/// What the tests of other files touch.
#[derive(Debug, Default)]
pub struct Survey {
    pub tests: Vec<(TestId, Vec<Touch>)>,
    /// The files that did not get to run to their end.
    pub missed: usize,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub status: Status,
    /// The tests that ran before the target.
    pub neighbours: Vec<Neighbour>,
    /// Of the target alone.
    pub duration: Duration,
    pub trace: Trace,
    pub is_fork: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Passed,
    Failed(Thrown),
    /// The target has no record, for this reason.
    Void(String),
}

impl Status {
    pub fn failure(&self) -> Option<&Thrown> {
        if let Self::Failed(error) = self { Some(error) } else { None }
    }

    pub fn counts(&self) -> bool {
        !matches!(self, Self::Void(_))
    }
}

impl Trial {
    pub fn probe(setting: Setting) -> Self {
        Self { is_probe: true, ..setting.into() }
    }

    /// Whether its setting's replay command would make the same run.
    pub fn can_be_replayed(&self) -> bool {
        self.variation.is_none() || self.is_timed()
    }

    pub fn is_timed(&self) -> bool {
        matches!(self.variation, Some(Variation::Timed))
    }
}

impl From<Setting> for Trial {
    fn from(setting: Setting) -> Self {
        Self { setting, ..Self::default() }
    }
}
