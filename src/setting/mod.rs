//! The inputs that one run of a test is held to.

use serde::{Deserialize, Serialize};

use crate::test_id::TestId;

/// The inputs that a run is held to. A missing one is left as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pace: Option<Pace>,
    pub order: Order,
}

/// How clock reads that come close together relate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "mode", rename_all = "kebab-case")]
pub enum Reads {
    /// A read at one of these call sites lands in the same millisecond as the read before it.
    SameMs { sites: Vec<String> },
    /// Each read lands in a later millisecond than the read before it.
    NextMs,
}

/// How soon timers and async operations happen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "mode", rename_all = "kebab-case")]
pub enum Pace {
    /// Operations run one at a time in the order started, timers wait for them, and time moves only with timers.
    Prompt,
    /// One async operation starts late.
    Late { call: String, ms: u32 },
    /// The event loop stalls just as one timer falls due.
    Stall { call: String, ms: u32 },
    /// The async operations that earlier tests start, but do not wait for, start late.
    LateNeighbours { ms: u32 },
    /// The process gets one part in `factor` of the time.
    Slowdown { factor: u32 },
}

/// Which tests run before the target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "mode", rename_all = "kebab-case")]
pub enum Order {
    #[default]
    Alone,
    /// Its usual neighbours, in declared order.
    Declared,
    After {
        tests: Vec<TestId>,
    },
}
