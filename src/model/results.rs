//! The finished results of `replay`, `verify`, `ci`, `scan` and `quarantine check`.

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::model::{Diagnosis, FORMAT_VERSION, Failure, Fix, Setting, Shard, Target, TestId, TestMargin};

/// What `flakerad replay --json` prints.
#[derive(Debug, Serialize)]
pub struct Replay {
    pub version: u32,
    pub test: Target,
    pub setting: Setting,
    /// Null when the test passed.
    pub failure: Option<Failure>,
    /// Why a pass may mean less than it seems to, and the files that the run changed.
    pub notes: Vec<String>,
}

/// What `flakerad verify --json` prints.
#[derive(Debug, Default, Serialize)]
pub struct Verification {
    pub version: u32,
    pub conclusion: Conclusion,
    /// A stored witness was replayed.
    pub witnessed: bool,
    /// Of the latest witness or reproduction. Null when the history has none that can still be run.
    pub replay: Option<Replay>,
    /// What the change did about the witness. Null with none, unless the test is skipped.
    pub fix: Option<Fix>,
    /// Null when the replay failed or the test was weakened, which settles it.
    pub diagnosis: Option<Diagnosis>,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    Passes,
    StillFails,
    /// It is skipped, retried or emptied.
    Weakened,
    /// The search was cut short before anything failed.
    #[default]
    Unfinished,
}

/// What `ci` and `scan` say about their tests.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Account {
    pub version: u32,
    pub diagnoses: Vec<Diagnosed>,
    pub undiagnosed: Vec<Undiagnosed>,
    /// The tests that failed, and that the quarantine keeps from counting.
    #[serde(default)]
    pub quarantined: Vec<Quarantined>,
    /// A scan's findings that do not count against it.
    #[serde(default)]
    pub tolerated: Vec<Diagnosed>,
    /// In a scan, the tests that failed on a slower machine, those with the least room first.
    #[serde(default)]
    pub margins: Vec<TestMargin>,
    #[serde(default)]
    pub notes: Vec<String>,
    /// Absent from older output, and from a merge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunStamp>,
    /// Only a scan has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scanned: Option<Scanned>,
    /// Such as `2/4`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub shard: Option<Shard>,
}

/// When and on what a job ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct RunStamp {
    #[cfg_attr(test, ts(as = "String"))]
    pub started_at: Timestamp,
    pub commit: Option<String>,
    /// The CI service's id for the build, which all of its jobs share.
    pub build: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Scanned {
    pub files: u32,
    pub tests: u32,
    /// Each gave an outcome for many tests. The diagnoses count their own runs.
    pub trials: u32,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Diagnosed {
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    /// In the report, in the suite's run or during the diagnosis.
    pub failed_by_itself: bool,
    /// In a scan, the other tests that have the same cause, or that failed in the same way at the same line.
    #[serde(default)]
    pub alike: Vec<TestId>,
    /// For a failure of the build, unless that could not be told.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub triage: Option<Triage>,
    /// Only an entry of `tolerated` has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub tolerated_as: Option<Toleration>,
}

/// What a build's failure is. Open to new values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Triage {
    /// It failed in the same way in every rerun.
    Break,
    /// It passed in one.
    Flake,
}

/// Why a finding does not count. Open to new values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Toleration {
    /// It fails on the branch's base too.
    OnBase,
    /// The test is on the base, and has failed too seldom to blame the branch.
    TooRare,
    /// The configuration's `scan.blocks` leaves its kind out.
    AllowedKind,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Undiagnosed {
    pub name: String,
    pub file: Option<String>,
    pub failed_by_itself: bool,
    pub reason: String,
    /// For a failure of the build whose test was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub test: Option<TestId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub triage: Option<Triage>,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Quarantined {
    #[serde(flatten)]
    pub test: TestId,
    pub reason: Option<String>,
    /// Its last day.
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub until: Option<Date>,
}

/// What `flakerad quarantine check --json` prints.
#[derive(Debug, Serialize)]
pub struct Review {
    pub version: u32,
    pub tests: Vec<Checked>,
}

#[derive(Debug, Serialize)]
pub struct Checked {
    #[serde(flatten)]
    pub entry: Quarantined,
    pub status: Standing,
    pub detail: String,
}

/// From the least to the most pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Needed,
    Unchecked,
    Fixed,
    Expired,
    Gone,
}

impl Diagnosed {
    pub fn of(diagnosis: Diagnosis) -> Self {
        let (alike, triage, tolerated_as) = Default::default();
        Self { failed_by_itself: diagnosis.failed_by_itself(), diagnosis, alike, triage, tolerated_as }
    }
}

impl Undiagnosed {
    pub fn of_file(file: String, reason: &str) -> Self {
        let (name, reason) = (file.clone(), reason.to_owned());
        Self { name, file: Some(file), failed_by_itself: false, reason, test: None, triage: None }
    }

    pub fn of_test(test: &TestId, reason: &str) -> Self {
        Self { name: test.name.clone(), ..Self::of_file(test.file.clone(), reason) }
    }
}

impl Default for Account {
    fn default() -> Self {
        let (diagnoses, undiagnosed, quarantined, tolerated, margins, notes, run, scanned, shard) = Default::default();
        Self {
            version: FORMAT_VERSION,
            diagnoses,
            undiagnosed,
            quarantined,
            tolerated,
            margins,
            notes,
            run,
            scanned,
            shard,
        }
    }
}

impl Account {
    /// How many tests failed by themselves.
    pub fn failed(&self) -> usize {
        self.diagnoses.iter().filter(|test| test.failed_by_itself).count()
            + self.undiagnosed.iter().filter(|test| test.failed_by_itself).count()
    }

    /// How many tests failed only when provoked.
    pub fn latent(&self) -> usize {
        self.diagnoses.iter().filter(|test| test.diagnosis.latent && !test.failed_by_itself).count()
    }
}
