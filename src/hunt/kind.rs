//! What a test's pattern of failures hints at.

use std::collections::HashMap;

use super::analysis::{Flake, FlakeKind};
use crate::junit::says_nothing;

/// What happens by chance no more often than this is taken as a sign.
pub const CHANCE: f64 = 0.05;
/// Two failures side by side would be a sign in any hunt of 40 runs, and so in one flake out of twenty.
const SHORTEST_STREAK: usize = 3;
const MOST_LINKED: usize = 10;

/// `runs` are those in which the test ran, in order.
pub fn classify(flake: &Flake, runs: &[u64]) -> FlakeKind {
    let telling = || flake.failures.iter().filter(|failure| !says_nothing(&failure.message));
    if flake.is_broken() {
        FlakeKind::Unknown
    } else if is_unlikely_streak(&flake.failed_runs, runs) {
        // Before the messages: state that piles up words each failure differently.
        FlakeKind::LeakedState
    } else if telling().count() > 1 {
        FlakeKind::Race
    } else if telling().any(|failure| failure.count > 1) {
        FlakeKind::SharedState
    } else {
        FlakeKind::Unknown
    }
}

fn is_unlikely_streak(failed: &[u64], runs: &[u64]) -> bool {
    let (k, n) = (failed.len(), runs.len());
    if k < SHORTEST_STREAK {
        return false;
    }
    match runs.windows(k).position(|streak| streak == failed) {
        None => false,
        // Only the first run passed. No steady rate gives that more often than a rate of k / n does.
        Some(1) if k == n - 1 => (k as f64 / n as f64).powf(k as f64) / n as f64 <= CHANCE,
        // Of the C(n, k) ways to place k failures, n - k + 1 are a streak.
        Some(_) => (n - k + 1) as f64 / placements(k, n) <= CHANCE,
    }
}

fn placements(failed: usize, runs: usize) -> f64 {
    (1..=failed).map(|i| (runs - failed + i) as f64 / i as f64).product()
}

/// Links the flakes that failed in the same runs. The more flakes there are, the likelier it is that two do by chance.
pub fn link(flakes: &mut [Flake]) {
    let mut groups: HashMap<(Vec<u64>, usize), Vec<usize>> = HashMap::new();
    for (at, flake) in flakes.iter().enumerate() {
        groups.entry((flake.failed_runs.clone(), flake.total)).or_default().push(at);
    }
    let rivals = groups.len() as f64;
    for ((failed, total), group) in groups {
        let chance = (rivals / placements(failed.len(), total)).powi(group.len() as i32 - 1);
        for &at in group.iter().filter(|_| chance <= CHANCE) {
            let others = group.iter().filter(|&&other| other != at).take(MOST_LINKED);
            flakes[at].fails_with = others.map(|&other| flakes[other].id.clone()).collect();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_sign(failed: impl IntoIterator<Item = u64>, runs: u64) -> bool {
        is_unlikely_streak(&Vec::from_iter(failed), &Vec::from_iter(1..=runs))
    }

    #[test]
    fn a_streak_is_a_sign_only_when_chance_would_rarely_give_it() {
        assert!(is_sign(4..=7, 10) && is_sign(1..=4, 10) && is_sign(3..=5, 20) && is_sign(1000..=3000, 5000));
        assert!(!is_sign(4..=6, 10) && !is_sign(1..=9, 10) && !is_sign(1..=10, 10) && !is_sign(2..=4, 5));
        assert!(!is_sign([1, 2, 3, 5], 10) && !is_sign(7..=8, 100));
    }

    #[test]
    fn passing_only_the_first_time_is_a_sign_from_eight_runs() {
        assert!(is_sign(2..=8, 8) && !is_sign(2..=7, 7));
    }

    #[test]
    fn a_run_without_the_test_does_not_break_a_streak() {
        assert!(is_unlikely_streak(&[3, 4, 6, 7], &[1, 2, 3, 4, 6, 7, 8, 9, 10, 11]));
    }
}
