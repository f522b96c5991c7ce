//! The exact probabilities that verdicts rest on.

/// The largest chance of a false cause that any diagnosis accepts.
pub const ALPHA: f64 = 0.05;

/// Runs that showed something, and runs that showed its opposite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    pub hits: u32,
    pub misses: u32,
}

impl Score {
    pub fn runs(self) -> u32 {
        self.hits + self.misses
    }

    /// Zero with no runs.
    pub fn rate(self) -> f64 {
        f64::from(self.hits) / f64::from(self.runs().max(1))
    }

    pub fn reversed(self) -> Self {
        Self { hits: self.misses, misses: self.hits }
    }
}

fn choose(n: u32, k: u32) -> f64 {
    if k > n { 0.0 } else { (1..=k).map(|i| f64::from(n - k + i) / f64::from(i)).product::<f64>().round() }
}

/// Fisher's exact test, one-sided: the chance that luck alone gives the first group at least this many of all the hits.
pub fn fisher(first: Score, second: Score) -> f64 {
    let hits = first.hits + second.hits;
    let ways = (first.hits..=hits).map(|own| choose(first.runs(), own) * choose(second.runs(), hits - own));
    ways.sum::<f64>() / choose(first.runs() + second.runs(), hits)
}

/// The failure rate above which `runs` passes in a row have a chance under [`ALPHA`].
pub fn rate_ruled_out(runs: u32) -> f64 {
    1.0 - ALPHA.powf(1.0 / f64::from(runs))
}

/// How many runs miss a failure that has come `failed` times in `runs` with a chance under [`ALPHA`].
pub fn runs_to_see(failed: u32, runs: u32) -> u32 {
    // A few runs that all failed do not show that every run does.
    let rate = f64::from(failed.clamp(1, runs.max(1))) / (f64::from(runs.max(1)) + 1.0);
    (ALPHA.ln() / (1.0 - rate).ln()).ceil() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fishers_test_has_its_textbook_values() {
        let chance = |a, b, c, d| fisher(Score { hits: a, misses: b }, Score { hits: c, misses: d });
        assert_eq!([chance(0, 8, 0, 8), chance(1, 7, 0, 8), chance(8, 0, 0, 0)], [1.0, 0.5, 1.0]);
        assert_eq!([chance(8, 0, 0, 8), chance(7, 1, 0, 8)], [1.0 / 12870.0, 8.0 / 11440.0]);
        // The lady tasting tea.
        assert_eq!(chance(3, 1, 1, 3), 17.0 / 70.0);
    }

    #[test]
    fn forty_five_passes_rule_out_one_failure_in_fifteen() {
        assert_eq!(format!("{:.3}", rate_ruled_out(45)), "0.064");
    }

    #[test]
    fn a_rarer_failure_takes_more_runs_to_see() {
        assert_eq!([runs_to_see(8, 8), runs_to_see(4, 7), runs_to_see(1, 9)], [2, 5, 29]);
    }
}
