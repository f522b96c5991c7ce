//! What a diagnosis says while it runs.

use serde::Serialize;

use crate::model::{ConditionName, Diagnosis, Target};

/// One step of a running diagnosis. `type` is open to new values.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Progress {
    /// The pattern names this test, and this command runs it.
    Resolved {
        test: Target,
        command: String,
    },
    /// About how long the diagnosis will take, judged from its first runs.
    Estimate {
        run_ms: u32,
        total_ms: u32,
    },
    /// The count for one condition. Sent for all four before any has run, then after each run.
    Condition {
        name: ConditionName,
        runs: u32,
        failed: u32,
        planned: u32,
    },
    /// A run outside the four conditions. `activity` reads like `trying seeds`; `total_runs` counts every execution so far.
    Search {
        activity: String,
        total_runs: u32,
    },
    Note {
        text: String,
    },
    /// A scan has been through this many of its files.
    Sifted {
        files: u32,
        all_files: u32,
        tests: u32,
    },
    /// A scan has a new finding.
    Finding {
        diagnosis: Box<Diagnosis>,
    },
}

pub type OnProgress<'a> = &'a dyn Fn(Progress);
