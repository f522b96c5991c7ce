//! What the hooks saw a test do in one run. A run reports only the sources that it held or probed.

use std::time::Duration;

use serde::Deserialize;

use crate::model::{Act, CallId, CallSite, Neighbour, Position, Setting, Source, TestId, Thrown, Touch};

const LONG_IDLE_MS: u32 = 400;

/// Covers the target, its hooks and the loading of its file.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Trace {
    pub sites: Vec<CallSite>,
    pub clock_reads: Vec<ClockRead>,
    pub timers: Vec<Timer>,
    /// When calls were made and when they ended, in the order that it happened.
    pub moments: Vec<Moment>,
    /// What the tests before the target used. They report it themselves.
    #[serde(skip)]
    pub neighbour_sources: Vec<Source>,
    /// Tests that ended with a timer or an operation pending.
    #[cfg_attr(test, ts(as = "Vec<TestId>"))]
    pub unsettled: Vec<Neighbour>,
    pub leaks: Vec<Leak>,
    /// The target's own timers and operations that were pending as it ended.
    pub leftovers: Vec<CallId>,
    /// The one of those whose error came after the target's end.
    #[serde(skip)]
    pub outlived: Option<CallSite>,
    /// In order. Beside another test, only those of the resource that they meet on.
    #[serde(skip)]
    pub touches: Vec<Touch>,
    /// What the test that ran beside it did to the resource that they met on.
    #[serde(skip)]
    pub companion_acts: Vec<Act>,
    /// The runner's limit for the test, which comes with its beginning.
    #[serde(skip)]
    pub timeout: Option<Duration>,
    /// What it was kept from doing under a shifted date.
    #[serde(skip)]
    pub harm: Option<String>,
    /// Where the time went, in a run that was timed. The longest comes first.
    pub parts: Vec<TimedLine>,
    /// In such a run, the `await` that had not ended when the test did.
    pub waiting_at: Option<Position>,
    pub missed_event: Option<MissedEvent>,
    /// For how long the pages had had nothing to do as the test ended.
    pub idle_ms: Option<f64>,
    /// The `TZ` variable, or the zone that the project gives its pages.
    pub zone: Option<String>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub deletes: Vec<String>,
    pub misses: Vec<String>,
    pub connections: Vec<String>,
    pub programs: Vec<String>,
}

/// Says so, with the way out.
pub fn stopped_harm(act: &str) -> String {
    format!(
        "under a shifted date it tried to {act}, and was stopped: code that prunes by age could destroy real data that \
         way. If all that the tests can reach may be lost, pass --disposable-data."
    )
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

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Moment {
    pub call: CallId,
    /// A timer fired, or an operation's result came. Otherwise the call was made.
    pub is_end: bool,
    /// On a clock that every realm shares.
    pub at_ms: f64,
    /// Where the call's site is in a helper such as `sleep`, the line that called the helper.
    pub caller: Option<Position>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TimedLine {
    /// None for time that no line of the project's accounts for.
    pub position: Option<Position>,
    pub ms: f64,
}

/// An event that came before the project listened for it, and never again.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MissedEvent {
    pub name: String,
    /// Of the call that listens.
    pub position: Position,
}

/// A timer or operation of an earlier test that came due while the target ran, or that was held back.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Leak {
    pub test: TestId,
    pub site: CallSite,
}

impl Timer {
    pub fn is_lasting(&self) -> bool {
        self.fired || self.ms > 1
    }
}

impl Trace {
    /// Whether the run made `call`.
    pub fn has_call(&self, call: &CallId) -> bool {
        let (moments, reads) = (self.moments.iter().map(|it| &it.call), self.clock_reads.iter().map(|read| &read.call));
        moments.chain(reads).any(|made| made == call)
    }

    /// Whether a wait on a page gave up that more time might have ended. If the page had long been idle, nothing was coming.
    pub fn was_cut_short(&self, failure: &Thrown, setting: &Setting) -> bool {
        self.idle_ms
            .is_some_and(|ms| failure.tells_of_a_wait() && ms < f64::from(setting.delayed_ms().max(LONG_IDLE_MS)))
    }

    /// Adds what another realm saw.
    pub fn extend(&mut self, other: Self) {
        self.sites.extend(other.sites);
        self.moments.extend(other.moments);
        for timer in other.timers {
            match self.timers.iter_mut().rfind(|known| timer.fired && known.call == timer.call) {
                Some(known) => known.fired = true,
                None => self.timers.push(timer),
            }
        }
    }
}
