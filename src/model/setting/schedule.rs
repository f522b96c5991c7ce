//! Delays at the points where a real machine may be late.

use serde::{Deserialize, Serialize};

use super::Pace;
use crate::model::CallId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    /// In its simplest form, so that one schedule has one name.
    pub fn of(prompt: bool, mut delays: Vec<Delay>) -> Option<Self> {
        delays.sort_by_key(|delay| delay.kind);
        Some(match (prompt, &delays[..]) {
            (false, []) => return None,
            (true, []) => Self::Prompt,
            (false, [Delay { kind: DelayKind::Late, call, ms }]) => Self::Late { call: call.clone(), ms: *ms },
            (false, [Delay { kind: DelayKind::Stall, call, ms }]) => Self::Stall { call: call.clone(), ms: *ms },
            _ => Self::Schedule { prompt, delays },
        })
    }

    pub fn delays(&self) -> Vec<Delay> {
        match self.clone() {
            Self::Late { call, ms } => vec![Delay { kind: DelayKind::Late, call, ms }],
            Self::Stall { call, ms } => vec![Delay { kind: DelayKind::Stall, call, ms }],
            Self::Schedule { delays, .. } => delays,
            _ => Vec::new(),
        }
    }

    pub fn is_prompt(&self) -> bool {
        matches!(self, Self::Prompt | Self::Early | Self::Schedule { prompt: true, .. })
    }
}
