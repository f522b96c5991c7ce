//! How much one search may try before the next has its go.

use std::time::Duration;

use super::evidence::{Entry, Evidence, Purpose, Tendency};
use crate::model::{Order, Search};

pub struct Turn {
    pub search: Search,
    /// Counted from 0.
    pub number: u32,
    pub tries: u32,
    /// It is over when no more time than this is left.
    ends_at: Duration,
    situation: Situation,
    /// Its place in the log.
    first_entry: usize,
}

/// What the plan was made from. When that changes, so may the plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Situation([bool; 4], Tendency, usize);

impl Situation {
    pub fn of(it: &Evidence) -> Self {
        let has_failed_in_place = !it.plain(Order::Declared).all(Entry::has_passed);
        let facts = [has_failed_in_place, it.has_failed_by_itself(), it.has_passed_by_itself(), it.looks_broken()];
        Self(facts, it.tendency_in(Order::Alone), it.forgotten().len())
    }
}

impl Turn {
    pub fn begin(
        search: Search,
        number: u32,
        tries: u32,
        time: Duration,
        evidence: &Evidence,
        time_left: Duration,
    ) -> Self {
        let (ends_at, first_entry) = (time_left.saturating_sub(time), evidence.entries().len());
        Self { search, number, tries, ends_at, situation: Situation::of(evidence), first_entry }
    }

    /// For how many more candidates.
    pub fn room(&self, evidence: &Evidence, time_left: Duration) -> u32 {
        let since = evidence.entries().iter().skip(self.first_entry);
        let tried = since.filter(|it| matches!(it.purpose, Purpose::Try(_))).count() as u32;
        let is_over = tried > 0 && time_left <= self.ends_at
            || evidence.is_misjudged
            || self.situation != Situation::of(evidence);
        if is_over { 0 } else { self.tries.saturating_sub(tried) }
    }
}
