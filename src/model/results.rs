//! The finished results of `replay`, `verify` and `ci`.

use serde::Serialize;

use crate::model::{Diagnosis, Failure, Setting, Target};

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
#[derive(Debug, Serialize)]
pub struct Verification {
    pub version: u32,
    pub conclusion: Conclusion,
    /// A stored witness was replayed.
    pub witnessed: bool,
    /// Null when the history has no witness for the test, or it can no longer be run.
    pub replay: Option<Replay>,
    /// Null when the replay failed, which settles it.
    pub diagnosis: Option<Diagnosis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    Passes,
    StillFails,
    /// The search was cut short before anything failed.
    Unfinished,
}

/// What `flakerad ci --format json` prints.
#[derive(Debug, Serialize)]
pub struct Account {
    pub version: u32,
    pub diagnoses: Vec<Diagnosed>,
    pub undiagnosed: Vec<Undiagnosed>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosed {
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    /// In the report, in the suite's run or during the diagnosis.
    pub failed_by_itself: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Undiagnosed {
    pub name: String,
    pub file: Option<String>,
    pub failed_by_itself: bool,
    pub reason: String,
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
