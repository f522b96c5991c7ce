//! How many runs each part of a diagnosis gets.

use super::Subject;
use super::statistics::{false_cause_chance, pairs_allowed};
use crate::model::Mode;

/// Fewer runs a side can never reach 95%.
const FEWEST_A_SIDE: u32 = 3;
/// A confirmation may shrink to this when the time is nearly up. It still allows three pairs.
const HURRIED_A_SIDE: u32 = 4;
const BROWSER_SCREEN: u32 = 2;
const BROWSER_FRESH: u32 = 2;
const MOST_PAIRS: u32 = 10;
const SAFE_EXECUTIONS: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// Runs per condition.
    pub screen: u32,
    /// Runs per half of a confirmation.
    pub a_side: u32,
    /// Seeds and instants to try.
    pub draws: u32,
    /// Schedules to try in one turn.
    pub schedules: u32,
    /// Values to try of an input that has a list of them.
    pub candidates: u32,
    /// Baseline runs behind `broken` or `not-reproduced`.
    pub baseline: u32,
    /// How many of those are in a process that has run nothing.
    pub fresh: u32,
    pub most_executions: Option<u32>,
}

impl Budget {
    pub fn new(mode: Mode, reruns: Option<u32>) -> Self {
        let (usual, draws, schedules, candidates, baseline) =
            if mode == Mode::Default { (8, 120, 45, 30, 45) } else { (4, 40, 15, 10, 20) };
        let screen = reruns.unwrap_or(usual);
        let budget = Self {
            screen,
            a_side: screen.max(FEWEST_A_SIDE),
            draws,
            schedules,
            candidates,
            baseline,
            fresh: 5,
            most_executions: None,
        };
        match mode {
            // Two runs a condition leave four for the search.
            Mode::Safe => {
                Self { screen: screen.min(2), a_side: FEWEST_A_SIDE, most_executions: Some(SAFE_EXECUTIONS), ..budget }
            }
            _ => budget,
        }
    }

    /// A browser's runs are dear, so it gets fewer of those that prove nothing. The confirmation is the same.
    pub fn of(subject: &Subject) -> Self {
        let [full, fast] = [subject.mode, Mode::Fast].map(|mode| Self::new(mode, subject.reruns));
        match subject.runner.profile().has_browser() {
            true => {
                let screen = subject.reruns.map_or(BROWSER_SCREEN, |_| full.screen);
                Self { screen, baseline: fast.baseline, fresh: BROWSER_FRESH, ..full }
            }
            false => full,
        }
    }

    /// Fits about `runs` runs in all. The screen shrinks first, and the confirmation last.
    pub fn within(self, runs: u32) -> Self {
        Self {
            screen: self.screen.min(runs / 24).max(1),
            a_side: self.a_side.min(runs / 6).max(FEWEST_A_SIDE),
            draws: self.draws.min(runs / 3).max(4),
            schedules: self.schedules.min(runs / 3).max(4),
            candidates: self.candidates.min(runs / 10).max(2),
            baseline: self.baseline.min(runs / 4).max(8),
            ..self
        }
    }

    /// With the search and the confirmation of `other`, where those are larger.
    pub fn with_search_of(self, other: Self) -> Self {
        if other.draws > self.draws { Self { screen: self.screen, baseline: self.baseline, ..other } } else { self }
    }

    /// With a confirmation that fits in `runs`, if one can.
    pub fn with_proof_within(self, runs: u32) -> Self {
        Self { a_side: self.a_side.min((runs.saturating_sub(1) / 2).max(HURRIED_A_SIDE)), ..self }
    }

    /// Whether the time given has cut the search.
    pub fn is_short_of(self, mode: Mode) -> bool {
        self.draws < Self::new(mode, None).draws
    }

    pub fn pairs(self) -> u32 {
        pairs_allowed(self.a_side, MOST_PAIRS)
    }

    pub fn confidence(self) -> f64 {
        1.0 - false_cause_chance(self.a_side, self.pairs())
    }

    /// A confirmation and the replay check.
    pub fn proof_runs(self) -> u32 {
        2 * self.a_side + 1
    }

    /// For a diagnosis that soon finds its cause.
    pub fn typical_runs(self) -> u32 {
        (4 * self.screen + self.proof_runs() + 8).min(self.most_executions.unwrap_or(u32::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_time_cuts_the_screen_before_the_confirmation() {
        let full = Budget::new(Mode::Default, None);
        let sizes = [1000, 60, 30, 5].map(|runs| full.within(runs)).map(|budget| (budget.screen, budget.a_side));
        assert_eq!(sizes, [(8, 8), (2, 8), (1, 5), (1, 3)]);
        assert_eq!(full.within(1000), full);
    }

    #[test]
    fn any_number_of_reruns_keeps_95_percent() {
        for mode in [Mode::Default, Mode::Fast, Mode::Safe] {
            for reruns in 1..=100 {
                let budget = Budget::new(mode, Some(reruns));
                assert!(budget.pairs() >= 1 && budget.confidence() >= 0.95, "{budget:?}");
            }
        }
    }
}
