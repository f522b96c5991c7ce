//! What Rust and the hooks say to each other. `npm/hooks/protocol.d.ts` is generated from these types.

use serde::{Deserialize, Serialize};

use crate::diagnose::Variation;
use crate::setting::Setting;
use crate::signature::Thrown;
use crate::test_id::{ListedTest, TestId};
use crate::trace::Trace;

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub task: Task,
    /// From the root. Only a runner whose files share a process gets more than one.
    pub files: Vec<String>,
    /// Also load every file that the runner would.
    pub whole_suite: bool,
    pub target: Option<TestId>,
    pub setting: Setting,
    pub variation: Option<Variation>,
    /// Watch every source, held or not.
    pub probe: bool,
    pub allow_remote: bool,
    /// For a warm runner that forks: start the fork without `NODE_EXTRA_CA_CERTS`, and set it afterwards.
    pub defers_certificates: bool,
    /// For such a runner: start the next plan's fork meanwhile.
    pub forks_ahead: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    #[default]
    Run,
    /// Load the files, and run nothing.
    List,
    /// List the tests while running them.
    Discover,
    /// Let the runner tear down, and exit.
    Stop,
}

/// One line of a worker's `records.jsonl`.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Record {
    /// The controls are installed. Nothing counts without it.
    Loaded,
    Listed {
        tests: Vec<ListedTest>,
    },
    Unloadable {
        file: String,
        error: Thrown,
    },
    Begin {
        test: TestId,
        timeout_ms: Option<f64>,
    },
    /// The target's.
    Result {
        skipped: bool,
        error: Option<Thrown>,
        duration_ms: f64,
        trace: Box<Trace>,
    },
    /// An error that nothing caught while the target ran.
    Unhandled {
        error: Thrown,
    },
    /// A connection to another machine, refused unless the plan allows it.
    Remote {
        address: String,
    },
    /// The target's failure is flakerad's doing, and says nothing about the test.
    Void {
        reason: String,
    },
    /// The project's configuration lets the plan's files share a process with others.
    SharesProcess,
    /// The process has loaded `node:tls`.
    Tls,
    /// The plan is finished. A worker that is not reusable gets no other.
    Done {
        reusable: bool,
    },
}
