//! Tests that no setting affects must get a cause no more often than its stated confidence allows.

use std::time::Duration;

use rayon::prelude::*;

use super::model::{Model, Run, fails_at, fails_if};
use crate::diagnose::Status;
use crate::model::Mode;

const DIAGNOSES: u64 = 1000;

type Behaviour = fn(&Run, u64) -> Status;

/// Half of the diagnoses are given the failure.
#[track_caller]
fn assert_within_confidence(behaviour: Behaviour) {
    // Each with the cost of a run in milliseconds, and the time in seconds.
    for (name, mode, cost, time) in [
        ("default", Mode::Default, 100, 600),
        ("fast", Mode::Fast, 100, 600),
        ("safe", Mode::Safe, 100, 600),
        ("slow trials", Mode::Default, 4000, 180),
        ("a short time", Mode::Default, 100, 3),
    ] {
        let confidence = |seed: u64| {
            let mut model = Model::new(seed, move |run| behaviour(run, seed / 2)).touching_everything();
            (model.subject.mode, model.costs[0], model.time_left) =
                (mode, Duration::from_millis(cost), Duration::from_secs(time));
            if seed.is_multiple_of(2) { model.reported() } else { model }.diagnose().confidence
        };
        let stated: Vec<f64> = (0..DIAGNOSES).into_par_iter().filter_map(confidence).collect();
        println!("{name}: {} of {DIAGNOSES}", stated.len());
        assert!(stated.iter().all(|&it| it >= 0.95 - 1e-9), "{name}: {stated:?}");
        for level in [0.95, 0.99, 0.999] {
            let found = stated.iter().filter(|&&it| it >= level - 1e-9).count();
            assert!(found as f64 <= (1.0 - level) * DIAGNOSES as f64 + 1e-9, "{name}: {found} false causes at {level}");
        }
    }
}

#[test]
fn a_coin_flip() {
    assert_within_confidence(|run, _| fails_if(run.outside < 0.5));
}

#[test]
fn a_test_that_alternates() {
    assert_within_confidence(|run, seed| fails_if((u64::from(run.index) + seed).is_multiple_of(2)));
}

#[test]
fn a_test_that_drifts_between_good_and_bad_spells() {
    assert_within_confidence(|run, seed| {
        let period = (2 + seed % 15) as f64;
        fails_if(run.outside < 0.5 + 0.5 * (f64::from(run.index) / period + seed as f64).sin())
    });
}

#[test]
fn a_test_that_is_noisy_at_any_rate() {
    assert_within_confidence(|run, seed| fails_if(run.outside < (1 + seed % 9) as f64 / 10.0));
}

#[test]
fn a_test_with_two_flakes() {
    assert_within_confidence(|run, _| if run.outside < 0.3 { fails_at(2) } else { fails_if(run.outside < 0.65) });
}
