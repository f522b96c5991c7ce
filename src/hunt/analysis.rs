//! What goes into a hunt's analysis, and what comes out.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::junit::{TestResult, TestStatus};

/// Stands for the test command when it fails and no test does.
pub const COMMAND_ID: &str = "(the test command itself)";

/// One run of a whole suite.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields, rename = "SuiteRun"))]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// Names the run, and puts it in order.
    pub run: u64,
    pub results: Vec<TestResult>,
    /// The test command's, if known. It shows failures that are in no report.
    pub exit_code: Option<i64>,
}

/// What some runs of one suite show.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Analysis {
    pub version: u32,
    /// How many runs were analysed.
    pub runs: usize,
    /// How many different tests passed or failed in them.
    pub tests: usize,
    /// What both passed and failed, worst first.
    pub flakes: Vec<Flake>,
    /// What never passed.
    pub broken: Vec<Flake>,
    /// A test that fails at this rate, from 0 to 1, passes this many runs one time in twenty.
    pub missable_rate: f64,
    /// Runs that left no readable report, and count in no rate.
    pub left_out_runs: Vec<u64>,
    pub warnings: Vec<String>,
}

/// A test that failed at least once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct Flake {
    /// For display, such as `checkout › charges the card`. Two tests can share one.
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// In how many runs it failed, if only before a retry.
    pub failed: usize,
    /// In how many runs it passed or failed.
    pub total: usize,
    /// `failed / total`.
    pub rate: f64,
    pub failed_runs: Vec<u64>,
    /// Those of `failedRuns` in which it then passed on the runner's own retry.
    #[serde(default)]
    pub retried_runs: Vec<u64>,
    /// Each way in which it failed, the most common first.
    pub failures: Vec<FailureCount>,
    pub kind: FlakeKind,
    /// Not a test, but a hook, a file that did not load, or the command itself.
    #[serde(default, skip_serializing_if = "Not::not")]
    #[cfg_attr(test, ts(as = "Option<bool>"))]
    pub outside_test: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowest_failure_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_pass_ms: Option<f64>,
    /// The ids of up to ten others that failed in exactly the same runs, where chance would rarely give that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<String>>"))]
    pub fails_with: Vec<String>,
    /// For a JavaScript test, the arguments to `flakerad` that look for proof of the cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watch: Option<Vec<String>>,
}

/// Failures that differ only in noise, such as ports, ids and durations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct FailureCount {
    /// From the earliest of them. Empty if the report gives none.
    pub message: String,
    pub count: usize,
    /// The first frame in the project's own code, as `cart.test.js:12`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
}

/// What the pattern of failures hints at. Open to new values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum FlakeKind {
    /// It fails in several ways.
    Race,
    /// It fails the same way each time.
    SharedState,
    /// It fails in one streak of runs that chance would rarely give.
    LeakedState,
    /// There is nothing to compare.
    #[default]
    Unknown,
}

impl Flake {
    pub fn is_broken(&self) -> bool {
        self.failed == self.total && self.retried_runs.is_empty()
    }

    /// Compares without dividing: 7 / 100 * 100 is not 7 in floating point.
    pub fn reaches(&self, percent: f64) -> bool {
        self.failed as f64 * 100.0 >= percent * self.total as f64
    }
}

impl Run {
    pub fn failed_without_a_test(&self) -> bool {
        self.exit_code.is_some_and(|code| code != 0) && self.failures() == 0
    }

    pub fn failures(&self) -> usize {
        self.results.iter().filter(|result| result.status == TestStatus::Failed).count()
    }
}
