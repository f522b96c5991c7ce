//! How many runs the machine has room for at once. A run that mostly waits needs little of a core.

use std::collections::VecDeque;
use std::sync::LazyLock;
use std::thread::available_parallelism;
use std::time::Duration;

use crate::model::Trace;

const REMEMBERED_RUNS: usize = 4;
/// The share of the cores that runs may keep busy. More would change their timing.
const FILL: f64 = 0.75;

static CORES: LazyLock<usize> = LazyLock::new(|| available_parallelism().map_or(1, usize::from));

pub struct Demand {
    cores: usize,
    /// What one more runner takes to start.
    start: Duration,
    /// Of the latest runs: what each took, and for how much of that it waited.
    latest: VecDeque<(Duration, Duration)>,
}

pub fn spare_cores() -> usize {
    *CORES - 1
}

impl Demand {
    pub fn new(start: Duration) -> Self {
        Self { cores: *CORES, start, latest: VecDeque::new() }
    }

    pub fn add(&mut self, cost: Duration, trace: &Trace) {
        let waited = Duration::try_from_secs_f64(trace.asleep_ms / 1000.0).unwrap_or_default();
        self.latest.push_front((cost, waited.min(cost)));
        self.latest.truncate(REMEMBERED_RUNS);
    }

    /// How many twins the next `runs` runs are worth.
    pub fn twins(&self, runs: usize) -> usize {
        let cost: Duration = self.latest.iter().map(|(cost, _)| cost).sum();
        let waited: Duration = self.latest.iter().map(|(_, waited)| waited).sum();
        let to_wait = waited.mul_f64(runs as f64 / self.latest.len().max(1) as f64);
        let room = (self.cores as f64 * FILL * cost.div_duration_f64(cost - waited)).round() as usize;
        // Each must have more waiting to take over than its start takes.
        let worth = to_wait.div_duration_f64(self.start) as usize;
        room.min(worth).saturating_sub(1).max(self.cores - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_more_twins_than_spare_cores_only_for_many_runs_that_mostly_wait() {
        let twins = |asleep_ms, runs| {
            let mut demand = Demand { cores: 2, ..Demand::new(Duration::from_secs(1)) };
            demand.add(Duration::from_secs(1), &Trace { asleep_ms, ..Trace::default() });
            demand.twins(runs)
        };
        assert_eq!([twins(0.0, 16), twins(500.0, 16), twins(500.0, 4)], [1, 2, 1]);
        assert_eq!(Demand { cores: 2, ..Demand::new(Duration::ZERO) }.twins(16), 1);
    }
}
