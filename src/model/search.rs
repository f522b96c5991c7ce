//! The searches that a diagnosis is made of.

use serde::{Deserialize, Serialize};

/// One way to make a test fail, or pass. Open to new values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Search {
    Conditions,
    Delays,
    FastMachine,
    SlowMachine,
    SeedsAndInstants,
    EarlierDates,
    ClockTies,
    FileTimes,
    TimeZones,
    PreviousTest,
    UsualOrder,
    OtherOrders,
    SharedWorker,
    Collisions,
    Leftovers,
    Baselines,
}

impl Search {
    /// Follows the word "trying".
    pub fn label(self) -> &'static str {
        match self {
            Self::Conditions => "the four conditions",
            Self::Delays => "delays",
            Self::FastMachine => "a faster machine",
            Self::SlowMachine => "a slower machine",
            Self::SeedsAndInstants => "seeds and dates",
            Self::EarlierDates => "earlier dates",
            Self::ClockTies => "clock reads in one millisecond",
            Self::FileTimes => "equal file times",
            Self::TimeZones => "time zones",
            Self::PreviousTest => "the test before it",
            Self::UsualOrder => "the tests that usually run before it",
            Self::OtherOrders => "other orders",
            Self::SharedWorker => "a worker that has run another file",
            Self::Collisions => "tests of other files beside it",
            Self::Leftovers => "the work that it leaves running",
            Self::Baselines => "more plain runs",
        }
    }
}
