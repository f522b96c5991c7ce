//! What a test was like when it was diagnosed, and what a change has made of it.

use serde::{Deserialize, Serialize};

use crate::model::Margin;

/// What the test's source asserts. `verify` compares it with the changed test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Checks {
    pub in_test: u32,
    pub in_file: u32,
    /// The marks and statements that can skip it.
    pub skips: u32,
    /// How many of its assertions are in a poll or a retry loop.
    pub retried: u32,
    /// How many of those repeat the work and its sleep too.
    pub rerun: u32,
    /// The assertion that failed.
    pub source: Option<String>,
    /// Those of the other test that makes this one fail.
    pub culprit: Option<Box<Checks>>,
}

/// The lengths of the timers in the runs that passed, shortest first. `verify` looks for one that has grown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Waits {
    /// The project's own timers that fired.
    pub sleeps_ms: Vec<u32>,
    /// The timers that never fired, and the runner's limit.
    pub limits_ms: Vec<u32>,
}

/// What a change did about the diagnosed failure.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fix {
    pub kind: FixKind,
    pub margin_before: Option<Margin>,
    /// On the witness's own dial if that still applies, and otherwise on a slower machine.
    pub margin_after: Option<Margin>,
    /// For a timeout, the time that the test used.
    pub used_ms_before: Option<u32>,
    pub used_ms_after: Option<u32>,
}

/// The first four pass the witness. Open to new values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FixKind {
    /// It passes, however the delay is fitted to its new sleeps.
    RaceGone,
    Cheaper,
    LimitRaised,
    /// Any other change that passes the witness.
    Other,
    /// The witness still fails.
    None,
    LongerSleep,
    Skipped,
    Retried,
    Emptied,
}

impl Fix {
    pub fn of(kind: FixKind, margin_before: Option<Margin>) -> Self {
        Self { kind, margin_before, margin_after: None, used_ms_before: None, used_ms_after: None }
    }
}
