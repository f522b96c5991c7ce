//! What a sift is given, what it asks for, and what it gives back.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::diagnose::subject::Hint;
use crate::diagnose::trials::Outcome;
use crate::model::{Delay, Mode, Result, Runner, Setting, TestId, TestMargin, Thrown};

pub trait Rounds {
    /// The outcome of each test that was meant to run, and is not skipped.
    fn run(&mut self, round: &Round) -> Result<Vec<(TestId, Outcome)>>;

    /// Since the first round began.
    fn elapsed(&self) -> Duration;
}

#[derive(Clone, Debug, Default)]
pub struct Round {
    pub setting: Setting,
    /// Each test names its calls as if it ran alone.
    pub schedules: Vec<(TestId, Vec<Delay>)>,
    pub is_probe: bool,
}

pub struct Terms<'a> {
    pub runner: Runner,
    pub mode: Mode,
    pub depth: Depth,
    /// Whether the test is new or edited. Those get the most time.
    pub is_edited: &'a (dyn Fn(&TestId) -> bool + Sync),
    /// A test that fails on a machine this many times slower is a lead.
    pub min_margin: u32,
    pub has_fast_clock: bool,
    /// How many times longer work takes than on the idle machine. Each time is divided by it, so that a busy machine
    /// gets the same rounds.
    pub busy_factor: f64,
    pub now: Timestamp,
    pub local_zone: TimeZone,
    /// As in a diagnosis's subject.
    pub inherited_zone: Option<String>,
    pub entropy: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// For a file that was named or edited, which is worth seconds however quick it is.
    Thorough,
    /// For one of the nearest to a change.
    Near,
    /// A few times what a plain run costs.
    Brief,
}

#[derive(Clone, Debug)]
pub struct Lead {
    pub test: TestId,
    pub failure: Thrown,
    /// It failed in its usual place, with nothing held.
    pub is_natural: bool,
    pub hint: Hint,
}

#[derive(Debug, Default)]
pub struct Sifted {
    pub tests: u32,
    pub rounds: u32,
    pub leads: Vec<Lead>,
    /// Of the tests that failed on a slower machine.
    pub margins: Vec<TestMargin>,
    /// Each with the reason.
    pub unrun: Vec<(TestId, String)>,
    /// Those that got no other date, each with what it tried to do under one.
    pub barred: Vec<(TestId, String)>,
}

impl Depth {
    /// What starting and loading may take, however quick the first time was.
    pub(super) fn least_time(self) -> Duration {
        Duration::from_millis(match self {
            Self::Thorough => 30_000,
            Self::Near => 5000,
            Self::Brief => 600,
        })
    }
}
