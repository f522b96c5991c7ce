//! The pace of a run, and its delays at the points where a real machine may be late.

use serde::{Deserialize, Serialize};

use crate::model::CallId;

/// How soon timers and async operations happen.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "mode", rename_all = "kebab-case")]
pub enum Pace {
    /// Operations run one at a time in the order started, timers wait for them, and time moves only with timers.
    Prompt,
    /// Like `prompt`, but the clock shows a timer firing 1 ms early, as Node's rounding allows.
    Early,
    /// Any number of calls get a delay each, on this machine or, with `prompt`, on one where nothing else is late.
    Schedule { prompt: bool, delays: Vec<Delay> },
    /// The async operations that earlier tests start, but do not wait for, start late.
    LateNeighbours { ms: u32 },
    /// All work takes `factor` times as long.
    Slowdown { factor: u32 },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Delay {
    pub kind: DelayKind,
    #[cfg_attr(test, ts(as = "String"))]
    pub call: CallId,
    pub ms: u32,
}

impl Delay {
    pub const LONGEST_MS: u32 = 60_000;
}

/// Open to new values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum DelayKind {
    /// An operation starts late, or its result comes late. Chunks that arrive meanwhile are joined.
    Late,
    /// A chunk arrives in two halves.
    Split,
    /// The thread pauses as a timer falls due.
    Stall,
    /// The thread pauses once the code that set a timer has run to its end.
    SlowTurn,
    /// The thread pauses straight after a clock is read or a timer is set.
    Pause,
}

impl Pace {
    pub const MOST_SLOWDOWN: u32 = 10_000;

    /// In its simplest form, so that one schedule has one name.
    pub fn of(prompt: bool, mut delays: Vec<Delay>) -> Option<Self> {
        delays.sort_by_key(|delay| delay.kind);
        Some(match (prompt, &delays[..]) {
            (false, []) => return None,
            (true, []) => Self::Prompt,
            _ => Self::Schedule { prompt, delays },
        })
    }

    /// One delay, on this machine.
    pub fn one(kind: DelayKind, call: CallId, ms: u32) -> Self {
        Self::Schedule { prompt: false, delays: vec![Delay { kind, call, ms }] }
    }

    pub fn delays(&self) -> Vec<Delay> {
        if let Self::Schedule { delays, .. } = self { delays.clone() } else { Vec::new() }
    }

    pub fn is_prompt(&self) -> bool {
        matches!(self, Self::Prompt | Self::Early | Self::Schedule { prompt: true, .. })
    }
}
