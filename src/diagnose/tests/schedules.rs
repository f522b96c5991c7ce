use std::time::Duration;

use super::model::{Model, Run, SEEDS, fails_at, fails_if};
use crate::diagnose::Status;
use crate::model::DelayKind::{self, Late, Pause, SlowTurn, Split, Stall};
use crate::model::{Diagnosis, Kind, Pace, Source, Thrown, Timer, Verdict};

fn with_operations(seed: u64, count: usize, behaviour: impl FnMut(&Run) -> Status + 'static) -> Model {
    let names = Vec::from_iter((0..count).map(|n| format!("op{n}")));
    Model::new(seed, behaviour).touching(Source::Operation, &Vec::from_iter(names.iter().map(String::as_str)))
}

/// Under every seed the model has a race, and its witness has exactly these delays.
#[track_caller]
fn assert_race(model: impl Fn(u64) -> Model, expected: &[(DelayKind, &str)]) -> Vec<Diagnosis> {
    let check = |seed| {
        let found = model(seed).diagnose();
        assert_eq!(found.kind, Some(Kind::Race), "seed {seed}: {}", found.evidence);
        let witness = found.witness.as_ref().unwrap();
        let delays = [witness.failing.setting.delays(), witness.passing.setting.delays()].concat();
        let mut delays = Vec::from_iter(delays.iter().map(|delay| (delay.kind, delay.call.as_str())));
        delays.sort();
        assert_eq!((&delays[..], found.timeline.is_some()), (expected, true), "seed {seed}");
        found
    };
    SEEDS.map(check).collect()
}

#[test]
fn one_point_among_sixty_is_found_in_a_few_more_runs_than_one_among_two() {
    for guilty in ["op0.1", "op31.1", "op59.1"] {
        let found =
            assert_race(|seed| with_operations(seed, 60, move |run| fails_if(run.is_late(guilty))), &[(Late, guilty)]);
        assert!(found.iter().all(|found| found.total_runs <= 66), "{}", found[0].total_runs);
    }
}

#[test]
fn the_point_with_the_least_slack_is_tried_first() {
    let mut model = with_operations(0, 200, |run| fails_if(run.is_late("op7.1")));
    // A timer is set as it starts, and is due just after it ends.
    let mut timer = model.trace.moments[14].clone();
    model = model.touching(Source::Timer, &["sleep"]);
    timer.call = "sleep.1".into();
    model.trace.moments.truncate(400);
    model.trace.moments.insert(14, timer);
    model.trace.timers[0] = Timer { call: "sleep.1".into(), ms: 2, fired: false };
    assert_eq!(model.diagnose().sites[0].what, "op7");
    assert!(
        model.trials.iter().map(|trial| trial.setting.delays()).find(|it| !it.is_empty()).unwrap()[0].call.as_str()
            == "op7.1"
    );
}

#[test]
fn a_failure_may_need_two_delays_or_one_without_its_rival() {
    let both = |run: &Run| fails_if(run.is_late("op1.1") && run.is_late("op2.1"));
    assert_race(|seed| with_operations(seed, 4, both), &[(Late, "op1.1"), (Late, "op2.1")]);
    let overtaken = |run: &Run| fails_if(run.is_late("op20.1") && !run.is_late("op21.1"));
    assert_race(|seed| with_operations(seed, 40, overtaken), &[(Late, "op20.1")]);
}

#[test]
fn delays_that_only_add_up_accuse_no_test() {
    let total = |run: &Run| run.trial.setting.delays().iter().map(|delay| delay.ms).sum::<u32>();
    let verdicts =
        SEEDS.map(|seed| with_operations(seed, 40, move |run| fails_if(total(run) > 250)).diagnose().verdict);
    assert!(verdicts.into_iter().all(|verdict| verdict == Verdict::NotReproduced));
}

#[test]
fn a_timeout_of_many_delays_does_not_hide_the_one_that_matters() {
    let behaviour = |run: &Run| match run.trial.setting.delays().len() {
        4.. => Status::Failed(Thrown::new("Error", "test timed out after 300ms".into())),
        _ => fails_if(run.is_late("op9.1")),
    };
    assert_race(|seed| with_operations(seed, 40, behaviour), &[(Late, "op9.1")]);
}

#[test]
fn a_pause_or_a_split_needs_a_failure_to_match() {
    for (kind, source, site, call) in
        [(Pause, Source::Timer, "set", "set.1"), (Split, Source::Operation, "a.chunk", "a.chunk.1")]
    {
        let model = |seed| Model::new(seed, move |run| fails_if(run.delay(kind, call) > 0)).touching(source, &[site]);
        assert_eq!(model(0).diagnose().verdict, Verdict::NotReproduced);
        let reported = |seed| {
            let mut model = model(seed);
            model.report("AssertionError: no\n    at /ci/a.js:1:5");
            model
        };
        assert_race(reported, &[(kind, call)]);
    }
}

#[test]
fn a_pause_between_reads_of_the_clock_is_load_and_names_the_read() {
    let mut model =
        Model::new(0, |run| fails_if(run.delay(Pause, "start.1") > 0)).touching(Source::Stopwatch, &["start", "end"]);
    model.report("AssertionError: no\n    at /ci/a.js:1:5");
    let found = model.diagnose();
    assert_eq!((found.kind, &*found.sites[0].what, found.timeline), (Some(Kind::Load), "start", None));
}

#[test]
fn a_timer_may_be_late_when_it_is_set_or_when_it_is_due() {
    for kind in [Stall, SlowTurn] {
        let behaviour = move |run: &Run| fails_if(run.delay(kind, "second.1") > 50);
        assert_race(
            |seed| Model::new(seed, behaviour).touching(Source::Timer, &["first", "second"]),
            &[(kind, "second.1")],
        );
    }
}

#[test]
fn a_test_that_passes_only_on_a_slow_machine_fails_on_the_prompt_one() {
    let passes = |run: &Run| run.is_late("op1.1") || (!run.is_prompt() && run.outside < 0.5);
    for found in assert_race(|seed| with_operations(seed, 3, move |run| fails_if(!passes(run))), &[(Late, "op1.1")]) {
        assert_eq!(found.witness.unwrap().failing.setting.pace, Some(Pace::Prompt));
    }
}

#[test]
fn a_neighbour_that_only_warms_the_process_is_no_set_up() {
    let loses = |run: &Run| run.is_late("write.1") || (!run.is_prompt() && run.before.is_empty());
    assert_race(|seed| Model::new(seed, move |run| fails_if(loses(run))).touching_everything(), &[(Late, "write.1")]);
}

#[test]
fn a_slow_test_gets_to_its_race_before_the_time_goes_on_seeds() {
    let model = |seed| {
        let behaviour = |run: &Run| if run.is_late("write.1") { fails_at(1) } else { Status::Passed };
        let mut model = Model::new(seed, behaviour).touching_everything();
        model.time_left = std::time::Duration::from_secs(4);
        model
    };
    assert_race(model, &[(Late, "write.1")]);
}

#[test]
fn a_rare_failure_that_a_fixed_seed_happens_to_miss_does_not_put_seeds_first() {
    let loses = |run: &Run| run.is_late("write.1") || (!run.is_prompt() && run.index == 1);
    for seed in SEEDS {
        let mut model = Model::new(seed, move |run| fails_if(loses(run))).touching_everything();
        let found = model.diagnose();
        assert!(found.kind == Some(Kind::Race) && found.total_runs < 65, "seed {seed}: {}", found.total_runs);
    }
}

#[test]
fn points_past_the_first_turn_get_a_second() {
    assert_race(|seed| with_operations(seed, 110, |run| fails_if(run.is_late("op3.1"))), &[(Late, "op3.1")]);
}

#[test]
fn a_slower_machine_gets_its_turn_long_before_the_seeds_run_out() {
    let is_slow = |run: &Run| matches!(run.trial.setting.pace, Some(Pace::Slowdown { .. }));
    let mut model = Model::new(0, move |run| fails_if(is_slow(run))).touching_everything();
    model.time_left = std::time::Duration::from_secs(18);
    model.report("AssertionError: no\n    at /ci/a.js:1:5");
    assert_eq!(model.diagnose().kind, Some(Kind::Load));
}

#[test]
fn a_latent_timeout_does_not_bury_a_failure_that_was_seen() {
    let behaviour = |run: &Run| match run.trial.setting.pace {
        Some(Pace::Slowdown { .. }) => Status::Failed(Thrown::new("Error", "test timed out after 5000ms".into())),
        _ => fails_if(run.is_prompt() && !run.before.is_empty()),
    };
    assert_eq!(Model::new(0, behaviour).touching_everything().diagnose().kind, None);
}

#[test]
fn a_poll_that_gives_up_long_after_a_delay_has_missed_its_event() {
    let kind_with_poll_of = |ms| {
        let model = Model::tracing(0, move |run, trace| {
            trace.timers.push(Timer { call: "poll.1".into(), ms, fired: run.is_late("write.1") });
            fails_if(run.is_late("write.1"))
        });
        model.touching(Source::Operation, &["write"]).diagnose().kind
    };
    assert_eq!([1000, 300].map(kind_with_poll_of), [Some(Kind::Race), None]);
}

#[test]
fn a_failure_under_a_seed_that_holds_nothing_is_the_tests_own() {
    let behaviour = |run: &Run| fails_if(run.trial.setting.seed.is_some() || run.delay(Pause, "sleep.1") > 0);
    assert!(!Model::new(0, behaviour).touching(Source::Timer, &["sleep"]).diagnose().failures.is_empty());
}

#[test]
fn a_test_that_often_fails_by_itself_still_shows_the_stall_that_needs_a_real_machine() {
    let loses = |run: &Run| !run.is_prompt() && (run.delay(Stall, "b.1") > 0 || run.outside < 0.3);
    let model = |seed| {
        let mut model =
            Model::new(seed, move |run| fails_if(loses(run))).touching(Source::Timer, &["a", "b", "c", "d"]);
        model.trace.timers.iter_mut().for_each(|timer| timer.ms = 1);
        model
    };
    assert_race(model, &[(Stall, "b.1")]);
}

#[test]
fn with_no_failure_known_only_a_very_tight_bound_on_a_duration_is_found() {
    for (bound_ms, kind) in [(5, Some(Kind::Load)), (15, None)] {
        let mut model = Model::new(0, move |run| fails_if(run.delay(DelayKind::Pause, "start.1") > bound_ms));
        model = model.touching(Source::Clock, &["start", "end"]);
        assert_eq!(model.diagnose().kind, kind);
    }
}

#[test]
fn a_slow_test_near_its_limit_is_tried_on_a_slower_machine_before_the_time_runs_out() {
    let behaviour = |run: &Run| fails_if(matches!(run.trial.setting.pace, Some(Pace::Slowdown { .. })));
    let mut model = Model::new(0, behaviour).touching_everything();
    (model.trace.timeout, model.time_left) = (Some(Duration::from_millis(30)), Duration::from_millis(2500));
    assert_eq!(model.diagnose().kind, Some(Kind::Load));
}

#[test]
fn races_go_before_draws_that_only_a_ui_library_makes() {
    for (library, draws_go_first) in [("react-dom", false), ("@faker-js/faker", true)] {
        let mut model = Model::new(1, |run| fails_if(run.is_late("read.1")))
            .touching(Source::Random, &["draw"])
            .touching(Source::Operation, &["read"]);
        model.trace.sites[0].library = Some(library.into());
        assert_eq!(model.diagnose().kind, Some(Kind::Race));
        let seeds = std::collections::HashSet::<_>::from_iter(model.trials.iter().filter_map(|it| it.setting.seed));
        assert_eq!(seeds.len() > 5, draws_go_first, "{library}");
    }
}

#[test]
fn a_test_that_minds_the_moment_is_mostly_spared_the_search_for_races() {
    let mut spared = 0;
    for seed in SEEDS {
        let model = Model::new(seed, |run| fails_if(run.now().subsec_millisecond() >= 600));
        let mut model = model.touching(Source::Clock, &["now"]).touching(Source::Timer, &["sleep"]);
        assert_eq!(model.diagnose().kind, Some(Kind::Clock), "seed {seed}");
        spared += usize::from(model.trials.iter().all(|trial| trial.setting.delays().is_empty()));
    }
    assert!(spared * 10 >= SEEDS.count() * 8, "{spared}");
}

#[test]
fn a_poll_that_misses_a_state_is_blamed_on_the_timer_that_moves_it_on() {
    for seed in SEEDS {
        let mut model = Model::new(seed, |run| fails_if(run.delay(DelayKind::Stall, "typing.1") > 0))
            .touching(Source::Timer, &["sleep", "typing", "progress"]);
        model.trace.sites[1].library = Some("@testing-library/user-event".into());
        model.failing_duration = Duration::from_secs(2);
        let found = model.reported().diagnose();
        assert_eq!((found.kind, &*found.sites[0].what), (Some(Kind::Race), "progress"), "seed {seed}");
    }
}

#[test]
fn a_sleep_that_overtakes_an_interval_is_the_line_to_change() {
    let model = Model::tracing(0, |run, trace| {
        let is_stalled = run.delay(DelayKind::Stall, "setInterval.1") > 0;
        trace.moments.sort_by_key(|it| (it.is_end, it.is_end && is_stalled && it.call.site() == "setInterval"));
        fails_if(is_stalled)
    })
    .touching(Source::Timer, &["setInterval", "setTimeout"]);
    assert_eq!(
        Vec::from_iter(model.reported().diagnose().sites.iter().map(|it| &*it.what)),
        ["setTimeout", "setInterval"]
    );
}
