//! Tests that no setting affects must get a cause no more often than the stated confidence allows.

use rayon::prelude::*;

use super::model::{Model, Run, fails_if};
use crate::diagnose::budget::Budget;
use crate::model::Mode;

const DIAGNOSES: u64 = 2000;

fn false_causes(mode: Mode, fails: fn(&Run, u64) -> bool) -> usize {
    let has_cause = |&seed: &u64| {
        let mut model = Model::new(seed, move |run| fails_if(fails(run, seed))).touching_everything();
        model.subject.mode = mode;
        model.diagnose().kind.is_some()
    };
    (0..DIAGNOSES).into_par_iter().filter(has_cause).count()
}

#[track_caller]
fn assert_within_confidence(fails: fn(&Run, u64) -> bool) {
    for mode in [Mode::Default, Mode::Fast, Mode::Safe] {
        let allowed = (1.0 - Budget::new(mode, None).confidence()) * DIAGNOSES as f64;
        let found = false_causes(mode, fails);
        println!("{mode:?}: {found} of {DIAGNOSES}");
        assert!(found as f64 <= allowed, "{mode:?}: {found} false causes, and at most {allowed:.1} are allowed");
    }
}

#[test]
fn a_coin_flip() {
    assert_within_confidence(|run, _| run.outside < 0.5);
}

#[test]
fn a_test_that_alternates() {
    assert_within_confidence(|run, seed| (u64::from(run.index) + seed).is_multiple_of(2));
}

#[test]
fn a_test_that_drifts_between_good_and_bad_spells() {
    assert_within_confidence(|run, seed| {
        let period = (2 + seed % 15) as f64;
        run.outside < 0.5 + 0.5 * (f64::from(run.index) / period + seed as f64).sin()
    });
}
