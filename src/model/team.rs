//! A team's flakes, over the saved output of many CI runs.

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use crate::model::{Diagnosis, TestId};

#[derive(Debug, Serialize)]
pub struct Team {
    pub builds: usize,
    /// When the first and the last of them began. Null if none says.
    pub period: Option<[Timestamp; 2]>,
    /// Those that cost the most come first.
    pub flakes: Vec<TeamFlake>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TeamFlake {
    #[serde(flatten)]
    pub test: TestId,
    pub failed_builds: usize,
    /// Those in which it failed, and the quarantine excused it.
    pub excused_builds: usize,
    /// Those in which only a scan or a diagnosis made it fail.
    pub found_builds: usize,
    pub first: Sighting,
    pub last: Sighting,
    pub trend: Trend,
    /// In how many builds it was seen, for each equal part of the period.
    pub timeline: Vec<u32>,
    pub owners: Vec<String>,
    /// Its entry in today's quarantine.
    pub quarantine: Option<QuarantineTerms>,
    /// The one with the best proof.
    pub diagnosis: Option<Diagnosis>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Sighting {
    pub commit: Option<String>,
    pub at: Option<Timestamp>,
}

/// The second half of the period against the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trend {
    Rising,
    /// No change that chance would not give.
    Steady,
    Falling,
}

#[derive(Debug, Serialize)]
pub struct QuarantineTerms {
    pub reason: Option<String>,
    pub until: Option<Date>,
    pub expired: bool,
}
