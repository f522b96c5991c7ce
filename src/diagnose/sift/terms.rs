//! What a sift is given, what it asks for, and what it gives back.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::diagnose::trials::Outcome;
use crate::model::{Delay, Mode, Result, Runner, Setting, TestId, Thrown};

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

#[derive(Clone, Debug)]
pub struct Terms {
    pub runner: Runner,
    pub mode: Mode,
    pub depth: Depth,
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
    /// A few times what a plain run costs.
    Brief,
}

#[derive(Clone, Debug)]
pub struct Lead {
    pub test: TestId,
    pub failure: Thrown,
    /// It failed in its usual place, with nothing held.
    pub is_natural: bool,
}

#[derive(Debug, Default)]
pub struct Sifted {
    pub tests: u32,
    pub rounds: u32,
    pub leads: Vec<Lead>,
    /// Each with the reason.
    pub unrun: Vec<(TestId, String)>,
    /// Those that got no other date, each with what it tried to do under one.
    pub barred: Vec<(TestId, String)>,
}

impl Depth {
    pub(super) fn least_time(self) -> Duration {
        Duration::from_secs(if self == Self::Thorough { 10 } else { 1 })
    }
}
