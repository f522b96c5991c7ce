//! How a changed test is judged against its old witness.

use super::model::{Model, fails_if};
use crate::diagnose::{Trials, recheck};
use crate::model::{
    DelayKind, Diagnosis, Failure, Fix, FixKind, Kind, Pace, Search, Setting, Source, Timer, Verdict, Waits, samples,
};

fn old(kind: Kind) -> Diagnosis {
    let failure = fails_if(true).failure().map(|it| Failure::of(it, 8));
    let waits = Some(Waits { sleeps_ms: vec![10], limits_ms: vec![1000] });
    Diagnosis { kind: Some(kind), failure, waits, margin: None, ..samples::timeout() }
}

fn paced(pace: Pace) -> Setting {
    Setting { pace: Some(pace), ..Setting::default() }
}

/// A test that has a timer of `ms`, and fails if its work takes longer than `patience_ms`.
fn changed(work_ms: u32, ms: u32, fired: bool, patience_ms: u32) -> Model {
    let mut model = Model::new(0, move |run| {
        fails_if(work_ms * run.trial.setting.slowdown() + run.delay(DelayKind::Late, "read.1") > patience_ms)
    });
    model = model.touching(Source::Operation, &["read"]).touching(Source::Timer, &["sleep"]);
    model.trace.timers = vec![Timer { call: "sleep.1".into(), ms, fired }];
    model
}

fn judged(mut model: Model, old: &Diagnosis, setting: &Setting) -> Fix {
    let run = model.run(&setting.clone().into()).unwrap();
    let has_passed = run.status.failure().is_none();
    let kind = if has_passed { recheck::judge(&mut model, old, setting, &run).unwrap().kind } else { FixKind::None };
    let mut fix = Fix::of(kind, None);
    recheck::measure(&mut model, old, setting, &run, &mut fix).unwrap();
    fix
}

#[test]
fn a_longer_sleep_is_no_fix_on_either_dial_however_long_it_is() {
    for setting in [Pace::Slowdown { factor: 20 }, Pace::one(DelayKind::Late, "read.1".into(), 20)].map(paced) {
        for (ms, has_fired) in [(30, true), (200, true), (3000, true), (200, false)] {
            assert_eq!(judged(changed(1, ms, has_fired, ms), &old(Kind::Race), &setting).kind, FixKind::LongerSleep);
        }
        assert_eq!(judged(changed(1, 10, true, 1000), &old(Kind::Race), &setting).kind, FixKind::RaceGone);
    }
}

#[test]
fn a_poll_is_not_taken_for_a_sleep_when_it_runs_out() {
    let mut model = Model::tracing(0, |run, trace| {
        let polls = run.trial.setting.slowdown() / 10;
        trace.timers.extend((2..polls + 2).map(|n| Timer {
            call: format!("sleep.{n}").as_str().into(),
            ms: 50,
            fired: true,
        }));
        fails_if(polls > 5)
    });
    model = model.touching(Source::Timer, &["sleep"]);
    model.trace.timers[0].ms = 50;
    assert_eq!(judged(model, &old(Kind::Race), &paced(Pace::Slowdown { factor: 20 })).kind, FixKind::RaceGone);
}

#[test]
fn a_raised_limit_is_told_from_a_cheaper_test_even_when_both_are_done() {
    let slow = paced(Pace::Slowdown { factor: 20 });
    let kind = |work_ms, limit_ms| judged(changed(work_ms, limit_ms, false, limit_ms), &old(Kind::Load), &slow).kind;
    assert_eq!(
        [kind(100, 5000), kind(10, 1000), kind(10, 5000), kind(100, 1500)],
        [FixKind::LimitRaised, FixKind::Cheaper, FixKind::Cheaper, FixKind::None]
    );
}

#[test]
fn the_margin_after_a_change_holds_the_true_one() {
    for room in [3, 15, 50, 250] {
        let margin = judged(changed(1, 1000, false, room), &old(Kind::Load), &paced(Pace::Slowdown { factor: 20 }))
            .margin_after
            .unwrap();
        assert!(
            margin.passes_at <= room && margin.fails_at.is_some_and(|it| it > room && it <= room * 2),
            "{room}: {margin:?}"
        );
    }
}

#[test]
fn the_search_after_a_fix_reaches_its_end_and_still_finds_another_cause() {
    for polluter in ["none", "c"] {
        let mut model = Model::new(1, move |run| fails_if(run.follows(polluter))).touching_everything();
        (model.subject.checks_a_fix, model.subject.hint.search) = (true, Some(Search::Delays));
        let verdict = if polluter == "c" { Verdict::OrderDependency } else { Verdict::NotReproduced };
        assert_eq!(model.diagnose().verdict, verdict);
    }
}

#[test]
fn a_limit_that_no_trace_shows_is_known_by_the_time_that_stays_the_same() {
    let mut old = old(Kind::Load);
    old.spent.iter_mut().for_each(|spent| spent.used_ms = 22);
    let fix = judged(changed(100, 1000, false, 5000), &old, &paced(Pace::Slowdown { factor: 20 }));
    assert_eq!((fix.kind, fix.used_ms_after), (FixKind::LimitRaised, Some(20)));
}

#[test]
fn a_test_that_is_a_little_cheaper_passes_by_its_new_limit_only_if_the_old_one_is_too_short() {
    let kind = |limit_ms| {
        let mut old = old(Kind::Load);
        old.spent.iter_mut().for_each(|spent| (spent.used_ms, spent.limit_ms) = (30, limit_ms));
        judged(changed(100, 1000, false, 5000), &old, &paced(Pace::Slowdown { factor: 20 })).kind
    };
    assert_eq!([kind(300), kind(500)], [FixKind::LimitRaised, FixKind::Other]);
}
