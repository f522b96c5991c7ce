//! The exact probabilities that verdicts rest on.

/// The largest chance of a false cause that any diagnosis accepts.
pub const ALPHA: f64 = 0.05;

fn choose(n: u32, k: u32) -> f64 {
    if k > n { 0.0 } else { (1..=k).map(|i| f64::from(n - k + i) / f64::from(i)).product::<f64>().round() }
}

/// The chance that one of `pairs` shuffled schedules, `n` runs a side, splits perfectly when the setting has no
/// effect: Fisher's exact test, with Bonferroni's correction.
pub fn false_cause_chance(n: u32, pairs: u32) -> f64 {
    f64::from(pairs) / choose(2 * n, n)
}

/// How many pairs keep that chance within [`ALPHA`].
pub fn pairs_allowed(n: u32, most: u32) -> u32 {
    (1..=most).take_while(|&pairs| false_cause_chance(n, pairs) <= ALPHA).count() as u32
}

/// The chance that all `hits` fall among the first group's `runs`, and none among the `other_runs`, by luck.
pub fn one_sided_chance(hits: u32, runs: u32, other_runs: u32) -> f64 {
    choose(runs, hits) / choose(runs + other_runs, hits)
}

/// The failure rate above which `runs` passes in a row have a chance under [`ALPHA`].
pub fn rate_ruled_out(runs: u32) -> f64 {
    1.0 - ALPHA.powf(1.0 / f64::from(runs))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_modes_have_their_published_confidence() {
        let confidence = |n, most| format!("{:.4}", 1.0 - false_cause_chance(n, pairs_allowed(n, most)));
        assert_eq!([confidence(8, 10), confidence(4, 10), confidence(3, 10)], ["0.9992", "0.9571", "0.9500"]);
        assert_eq!([2, 3, 4, 5].map(|n| pairs_allowed(n, 10)), [0, 1, 3, 10]);
    }

    #[test]
    fn a_lopsided_split_is_as_likely_as_drawing_it() {
        assert_eq!(one_sided_chance(0, 8, 8), 1.0);
        assert_eq!(one_sided_chance(1, 8, 8), 0.5);
        assert_eq!(one_sided_chance(8, 8, 8), 1.0 / 12870.0);
    }

    #[test]
    fn forty_five_passes_rule_out_one_failure_in_fifteen() {
        assert_eq!(format!("{:.3}", rate_ruled_out(45)), "0.064");
    }
}
