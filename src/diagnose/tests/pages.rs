use super::model::{MANY_SEEDS, Model, Run, SEEDS, fails_if};
use crate::diagnose::Status;
use crate::model::{DelayKind, Kind, Mode, Order, Runner, Source};

const DATA: &str = "page/GET@/data.1";

/// It opens a page that asks for data, fills a field and clicks.
fn form(seed: u64, behaviour: impl FnMut(&Run) -> Status + 'static) -> Model {
    let mut model = Model::new(seed, behaviour)
        .touching(Source::Action, &["page.goto"])
        .touching(Source::Request, &["page/GET@/data"])
        .touching(Source::Action, &["locator.fill", "locator.click"]);
    model.subject.runner = Runner::Playwright;
    model
}

#[test]
fn a_response_that_undoes_an_act_is_a_race_at_that_act_however_often_it_fails() {
    for (seed, rate) in SEEDS.flat_map(|seed| [(seed, 0.5), (seed, 1.0)]) {
        let lands = |run: &Run| run.is_late(DATA) && run.is_late("locator.fill.1") && !run.is_late("locator.click.1");
        let by_itself = move |run: &Run| run.index == 1 || run.outside < rate;
        let found =
            form(seed, move |run| fails_if(if run.is_prompt() { lands(run) } else { by_itself(run) })).diagnose();
        assert_eq!((found.kind, &*found.sites[0].what), (Some(Kind::Race), "locator.fill"), "seed {seed}");
    }
}

#[test]
fn a_test_that_needs_the_cache_is_not_accused() {
    for seed in SEEDS {
        assert_eq!(form(seed, |run| fails_if(run.is_prompt() || run.is_late(DATA))).diagnose().kind, None);
    }
}

#[test]
fn slow_neighbours_that_change_nothing_run_only_in_the_baseline() {
    for (seed, fails_at_first) in SEEDS.flat_map(|seed| [(seed, false), (seed, true)]) {
        let mut model = form(seed, move |run| fails_if(fails_at_first && run.index == 0)).in_file("a b c d t");
        model.costs[1] = std::time::Duration::from_secs(1);
        model.diagnose();
        let held =
            Vec::from_iter(model.trials.iter().filter(|it| it.setting.seed.is_some() || it.setting.clock.is_some()));
        assert!(!held.is_empty() && held.iter().all(|it| it.setting.order == Order::Alone), "seed {seed}");
    }

    let found = form(0, |run| fails_if(run.follows("b"))).in_file("a b c d t").diagnose();
    assert_eq!((found.kind, found.culprits.len()), (Some(Kind::Polluter), 1));
}

#[test]
fn a_warm_browser_is_given_up_for_what_runs_leave_behind_and_not_for_luck() {
    let goes_cold = |mut model: Model| model.diagnose().notes.iter().any(|note| note.contains("a new one"));
    for seed in SEEDS {
        assert!(goes_cold(form(seed, |run| fails_if(run.index == 0 || run.trial.is_fresh))), "seed {seed}");
    }
    for seed in MANY_SEEDS {
        assert!(!goes_cold(form(seed, |run| fails_if(run.draw("draw") < 0.5))), "seed {seed}");
    }
}

#[test]
fn a_race_that_a_warm_browser_always_loses_is_proved_there() {
    for seed in SEEDS {
        let is_warm = |run: &Run| run.index > 0 && !run.trial.is_fresh;
        let mut model = form(seed, move |run| fails_if(run.is_late(DATA) || !run.is_prompt() && is_warm(run)));
        assert_eq!(model.diagnose().kind, Some(Kind::Race), "seed {seed}");
        assert_eq!(model.trials.iter().filter(|trial| trial.is_fresh).count(), 1, "seed {seed}");
    }
}

#[test]
fn a_delay_that_a_cold_browser_outlasts_is_made_longer() {
    for (seed, mode) in SEEDS.flat_map(|seed| [(seed, Mode::Default), (seed, Mode::Fast)]) {
        let reads_after_ms = |run: &Run| if run.trial.is_fresh { 600 } else { 50 };
        let mut model = form(seed, move |run| fails_if(run.delay(DelayKind::Late, DATA) > reads_after_ms(run)));
        model.subject.mode = mode;
        let found = model.diagnose();
        assert_eq!(found.kind, Some(Kind::Race), "seed {seed}");
        assert_eq!(Vec::from_iter(found.witness.unwrap().failing.setting.delays().iter().map(|it| it.ms)), [1000]);
    }
}

#[test]
fn a_sleep_during_a_request_is_too_short_for_the_response_or_for_the_check() {
    for (lateness_fails, advice) in [(true, "No fixed wait is long enough"), (false, "What it checks lasts only")] {
        let mut model = form(0, move |run| match run.is_prompt() || run.is_late(DATA) {
            true => fails_if(run.is_late(DATA) == lateness_fails),
            false => fails_if(run.index % 2 == 0),
        })
        .touching(Source::Timer, &["setTimeout"]);
        model.trace.moments.sort_by_key(|moment| moment.is_end && moment.call.as_str() == DATA);
        let found = model.diagnose();
        assert!(found.remediation.starts_with(advice), "{}", found.remediation);
        assert_eq!(found.sites[0].what, "setTimeout");
    }
}

#[test]
fn a_race_that_only_a_cold_browser_loses_is_proved_in_a_warm_one() {
    for seed in SEEDS {
        let is_cold = |run: &Run| run.index == 0 || run.trial.is_fresh;
        let mut model = form(seed, move |run| fails_if(!run.is_late(DATA) && (run.is_prompt() || is_cold(run))));
        assert_eq!(model.diagnose().kind, Some(Kind::Race), "seed {seed}");
        assert_eq!(model.trials.iter().filter(|trial| trial.is_fresh).count(), 1, "seed {seed}");
    }
}
