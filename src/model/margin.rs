//! How much room a test has, and where its time goes.

use serde::{Deserialize, Serialize};

use crate::model::TestId;

/// Two values of one dial, between which the test starts to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Margin {
    pub unit: MarginUnit,
    pub passes_at: u32,
    /// Null if nothing made it fail. It is below `passesAt` for a test that needs the slowness or the delay.
    pub fails_at: Option<u32>,
}

/// One test's margin in a scan, as on an idle machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct TestMargin {
    #[serde(flatten)]
    pub test: TestId,
    pub margin: Margin,
    pub used_ms: u32,
    /// Null if the runner sets none.
    pub limit_ms: Option<u32>,
    /// It was the runner's limit that ran out, rather than a check or a wait of the test's own.
    pub timed_out: bool,
}

/// Open to new values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum MarginUnit {
    /// How many times slower than this machine. At 0, work takes no time.
    Slowdown,
    /// The length of the witness's delay.
    Ms,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Spent {
    pub limit_ms: u32,
    /// By the test and its hooks, in one cold run on this machine. A test that is stuck uses its whole limit.
    pub used_ms: u32,
    /// The longest first.
    pub parts: Vec<SpentPart>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SpentPart {
    /// The code on that line.
    pub what: String,
    /// As `file:line`.
    pub at: Option<String>,
    pub ms: u32,
}
