//! What the hooks saw a test do in one run. A run reports only the sources that it held or probed.

use serde::{Deserialize, Serialize};

use crate::model::{Neighbour, Position, TestId};

/// Covers the target, its hooks and the loading of its file.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Trace {
    pub sites: Vec<CallSite>,
    pub clock_reads: Vec<ClockRead>,
    pub timers: Vec<Timer>,
    /// Calls, in the order made.
    pub operations: Vec<CallId>,
    /// What the tests before the target used.
    pub neighbour_sources: Vec<Source>,
    /// Tests that ended with a timer or an operation pending.
    #[cfg_attr(test, ts(as = "Vec<TestId>"))]
    pub unsettled: Vec<Neighbour>,
    pub leaks: Vec<Leak>,
    /// The `TZ` variable.
    pub zone: Option<String>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub connections: Vec<String>,
    pub programs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Random,
    Clock,
    /// `performance.now` and `process.hrtime`.
    Stopwatch,
    Timer,
    Operation,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CallSite {
    pub id: String,
    pub source: Source,
    /// Such as `Math.random`.
    pub what: String,
    /// In the project's own code. Only a probe or a failed run has it.
    pub position: Option<Position>,
    /// The package that made the call for the project.
    pub library: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ClockRead {
    pub call: CallId,
    /// Real time since the read before it.
    pub gap_ms: Option<f64>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Timer {
    pub call: CallId,
    pub ms: u32,
    pub fired: bool,
}

/// A timer or operation of an earlier test that came due while the target ran.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Leak {
    pub test: TestId,
    pub site: CallSite,
}

/// One call: the id of its site, a dot, and which of that site's calls it is. Replay commands hold these.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CallId(String);

impl CallId {
    pub fn site(&self) -> &str {
        self.0.rsplit_once('.').map_or(&self.0, |(site, _)| site)
    }

    /// Counted from 1.
    pub fn nth(&self) -> u32 {
        self.0.rsplit_once('.').and_then(|(_, count)| count.parse().ok()).unwrap_or(0)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for CallId {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl Trace {
    /// Whether the run made `call`.
    pub fn has_call(&self, call: &CallId) -> bool {
        let (timers, reads) = (self.timers.iter().map(|t| &t.call), self.clock_reads.iter().map(|read| &read.call));
        self.operations.iter().chain(timers).chain(reads).any(|made| made == call)
    }
}

impl CallSite {
    /// Such as `Math.random() in lodash`.
    pub fn label(&self) -> String {
        let library = self.library.as_ref().map(|library| format!(" in {library}")).unwrap_or_default();
        format!("{}(){library}", self.what)
    }
}
