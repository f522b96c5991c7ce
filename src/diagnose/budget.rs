//! The most runs that each part of a diagnosis gets. The time may allow fewer.

use crate::model::Mode;

/// Fewer runs a side can never reach 95%.
const FEWEST_A_SIDE: u32 = 3;
const SAFE_EXECUTIONS: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// Runs per condition.
    pub condition: u32,
    /// Runs per half of a proof, for a test with no noise.
    pub a_side: u32,
    /// Seeds and instants to try, with no failure to look for.
    pub draws: u32,
    /// Schedules of delays to try, in each of two passes.
    pub schedules: u32,
    /// Values to try of an input that has a list of them.
    pub candidates: u32,
    /// Baseline runs behind `not-reproduced`.
    pub baseline: u32,
    pub most_executions: Option<u32>,
}

impl Budget {
    pub fn new(mode: Mode, reruns: Option<u32>) -> Self {
        let (usual, draws, schedules, candidates, baseline) =
            if mode == Mode::Default { (8, 120, 45, 30, 45) } else { (4, 40, 15, 10, 20) };
        let condition = reruns.unwrap_or(usual);
        let a_side = condition.max(FEWEST_A_SIDE);
        let budget = Self { condition, a_side, draws, schedules, candidates, baseline, most_executions: None };
        match mode {
            // Two runs a condition leave five for the search.
            Mode::Safe => Self {
                condition: condition.min(2),
                a_side: FEWEST_A_SIDE,
                most_executions: Some(SAFE_EXECUTIONS),
                ..budget
            },
            _ => budget,
        }
    }

    /// A proof and its replay.
    pub fn proof_runs(self) -> u32 {
        2 * self.a_side + 1
    }
}
