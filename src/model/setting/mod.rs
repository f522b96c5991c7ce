//! The inputs that one run of a test is held to.

mod flags;
mod json;
mod pace;

use serde::{Deserialize, Serialize};

use crate::model::{CallId, Neighbour, Resource, TestId};

pub use flags::Flags;
#[cfg(test)]
pub use json::SHORT_PACES;
pub use pace::{Delay, DelayKind, Pace};

/// The inputs that a run is held to. A missing one is left as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default)]
pub struct Setting {
    /// Seeds `Math.random`, `node:crypto` and Web Crypto.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    /// The instant of the project's first clock read, in ISO 8601.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub clock: Option<jiff::Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reads: Option<Reads>,
    /// An IANA time zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", with = "json")]
    #[cfg_attr(test, ts(as = "Option<Pace>"))]
    pub pace: Option<Pace>,
    /// For how many milliseconds the work that the test leaves pending goes on after the teardown. Its errors then count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub linger: Option<u32>,
    /// The runner's limits for tests and hooks are this many times as long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_factor: Option<u32>,
    pub order: Order,
}

impl Setting {
    /// Nothing held but the order.
    pub fn in_order(order: Order) -> Self {
        Self { order, ..Self::default() }
    }

    pub fn delays(&self) -> Vec<Delay> {
        self.pace.as_ref().map(Pace::delays).unwrap_or_default()
    }

    /// How many times slower than this one its machine is.
    pub fn slowdown(&self) -> u32 {
        if let Some(Pace::Slowdown { factor }) = self.pace { factor } else { 1 }
    }

    /// All of its delays together.
    pub fn delayed_ms(&self) -> u32 {
        self.delays().iter().map(|delay| delay.ms).sum()
    }
}

/// How clock reads that come close together relate.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "mode", rename_all = "kebab-case")]
pub enum Reads {
    /// Each of these reads lands in the same millisecond as the read before it, and any other in a later one.
    SameMs {
        #[cfg_attr(test, ts(as = "Vec<String>"))]
        calls: Vec<CallId>,
    },
    /// Each read lands in a later millisecond than the read before it.
    NextMs,
    /// Files that are changed within two seconds have the same time, as on a coarse file system.
    SameFileTimes,
    /// A file that is changed after its time was read has a later one.
    LaterFileTimes,
}

/// Which tests run before the target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "mode", rename_all = "kebab-case")]
pub enum Order {
    #[default]
    Alone,
    /// Its usual neighbours, in declared order.
    Declared,
    After {
        #[cfg_attr(test, ts(as = "Vec<super::TestId>"))]
        tests: Vec<Neighbour>,
    },
    /// None, but a test of another file runs in a process of its own.
    Beside {
        test: Box<TestId>,
        resource: Box<Resource>,
        /// The target waits before this touch of the resource, counted from 1, while the other test starts.
        step: u32,
        /// The other test then waits before this touch, until the target is over. With 0, it runs to its end.
        #[serde(rename = "otherStep")]
        other_step: u32,
    },
}
