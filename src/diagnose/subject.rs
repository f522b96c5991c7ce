//! The test to diagnose, and everything about the machine that the method needs.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::failure::Sought;
use crate::code::Habits;
use crate::model::{Delay, Mode, Neighbour, Runner, Search, Target};

#[derive(Clone, Debug)]
pub struct Subject {
    pub test: Target,
    /// Its parent's code decides which tests run before it, so no shuffle can leave them out.
    pub is_subtest: bool,
    pub runner: Runner,
    pub command: String,
    pub mode: Mode,
    pub reruns: Option<u32>,
    /// The failure that the user had.
    pub reported: Option<Sought>,
    /// The test that is declared just before it.
    pub previous: Option<Neighbour>,
    pub habits: Habits,
    pub checks_a_fix: bool,
    pub hint: Hint,
    /// With no failure to match, it is too slow only if it fails on a machine this many times slower.
    pub min_margin: u32,
    /// Tests of other files count as its neighbours.
    pub sees_other_files: bool,
    pub company: Company,
    /// A command of the user's does so before each run.
    pub resets_outside_state: bool,
    /// The test script has steps before its runner, such as a `pretest`.
    pub has_earlier_steps: bool,
    /// The first step after its runner, which a diagnosis does not reach.
    pub later_step: Option<String>,
    /// In whole milliseconds.
    pub started_at: Timestamp,
    pub local_zone: TimeZone,
    /// The `TZ` variable that the tests inherit from the user. Any other that they see is the project's.
    pub inherited_zone: Option<String>,
    /// A slower machine then takes no more time than this one.
    pub has_fast_clock: bool,
    /// Seeds the diagnosis's own choices.
    pub entropy: u64,
}

/// How a scan or an earlier diagnosis made the test fail. It says what to try first, and is no evidence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hint {
    pub search: Option<Search>,
    pub seed: Option<u32>,
    pub delays: Vec<Delay>,
}

/// Whether other test files run at the same time as the target's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Company {
    /// They do not, or the user wants no other file run.
    None,
    Possible,
    /// They do, but a second runner would repeat the project's global set-up.
    OutOfReach,
}
