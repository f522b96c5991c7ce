//! The two dials: what they find, the margin that they report, and where they stop.

use std::time::Duration;

use super::model::{Model, Run, SEEDS, START, fails_at, fails_if};
use crate::diagnose::{Status, Variation};
use crate::model::{
    DelayKind, Diagnosis, Kind, Margin, MarginUnit, MissedEvent, Moment, Position, Reads, Runner, Search, Source,
    TestId, Thrown, TimedLine, Timer, Verdict,
};

fn timeout_if(condition: bool, message: &str) -> Status {
    if condition { Status::Failed(Thrown::new("Error", message.into())) } else { Status::Passed }
}

fn slowdown(run: &Run) -> u32 {
    run.trial.setting.slowdown()
}

fn at(line: u32) -> Position {
    Position { file: "a.js".into(), line }
}

/// Spread evenly over the powers of ten.
fn threshold(seed: u64, least: f64, most: f64) -> u32 {
    (least * (most / least).powf(fastrand::Rng::with_seed(seed).f64())) as u32
}

fn assert_brackets(found: &Diagnosis, unit: MarginUnit, least_failing: u32) {
    let Some(Margin { unit: own, passes_at, fails_at: Some(fails_at) }) = found.margin else { panic!("{found:?}") };
    assert!(own == unit && passes_at < least_failing && least_failing <= fails_at, "{:?}", found.margin);
    assert!(f64::from(fails_at) <= 3.0 * f64::from(passes_at), "{:?}", found.margin);
}

/// It takes 20 ms at full speed, and so times out from `least_failing` times slower.
fn timing_out(seed: u64, least_failing: u32) -> Model {
    let message = format!("test timed out after {}ms", 20 * least_failing);
    let said = message.clone();
    let mut model = Model::new(seed, move |run| timeout_if(slowdown(run) >= least_failing, &said));
    model.report(&message);
    model
}

#[test]
fn a_timeout_is_load_up_to_the_cut_off_and_has_its_margin() {
    for seed in SEEDS {
        let least_failing = threshold(seed, 2.0, 100.0);
        let found = timing_out(seed, least_failing).touching_everything().diagnose();
        assert_eq!(found.kind, Some(Kind::Load), "{least_failing}");
        assert_brackets(&found, MarginUnit::Slowdown, least_failing);
    }
}

#[test]
fn a_test_with_time_to_spare_did_not_time_out_from_slowness() {
    for seed in SEEDS {
        let found = timing_out(seed, threshold(seed, 101.0, 5000.0)).touching_everything().diagnose();
        assert_eq!(found.verdict, Verdict::NotReproduced);
        assert_eq!(found.margin, Some(Margin { unit: MarginUnit::Slowdown, passes_at: 100, fails_at: None }));
        assert!(found.hints[0].contains("too little of its limit"), "{:?}", found.hints);
    }
}

#[test]
fn with_no_failure_known_a_wide_margin_is_reported_and_accuses_nobody() {
    for seed in SEEDS {
        let least_failing = threshold(seed, 11.0, 100.0);
        let found = Model::new(seed, move |run| fails_if(slowdown(run) >= least_failing)).diagnose();
        assert_eq!((found.verdict, &found.reproduction), (Verdict::NotReproduced, &None));
        assert_brackets(&found, MarginUnit::Slowdown, least_failing);
    }
}

#[test]
fn one_hiccup_on_a_slower_machine_accuses_nobody() {
    let mut hiccups = 1..2;
    let found = Model::new(0, move |run| fails_if(slowdown(run) > 1 && hiccups.next().is_some())).diagnose();
    assert_eq!((found.verdict, found.reproduction), (Verdict::NotReproduced, None));
    assert_eq!(found.notes, ["It failed once under --slowdown 4, and not again: not equal"]);
}

#[test]
fn a_test_that_is_slow_only_when_cold_is_still_found() {
    let message = "test timed out after 1000ms";
    let mut model =
        Model::new(0, move |run| timeout_if(slowdown(run) >= if run.trial.is_fresh { 50 } else { 250 }, message));
    model.report(message);
    let found = model.diagnose();
    assert_eq!(found.kind, Some(Kind::Load));
    assert!(found.margin.is_some_and(|it| it.fails_at <= Some(100)), "{:?}", found.margin);
}

#[test]
fn the_limit_is_lifted_where_it_hides_the_failure() {
    let behaviour = |run: &Run| match (slowdown(run), run.trial.setting.timeout_factor) {
        (10.., None) => timeout_if(true, "test timed out after 200ms"),
        (factor, _) => fails_if(factor >= 30),
    };
    let witness = Model::new(0, behaviour).reported().diagnose().witness.unwrap();
    assert_eq!(witness.failing.setting.timeout_factor, Some(witness.failing.setting.slowdown()));
}

#[test]
fn a_slow_hook_does_not_explain_a_timeout_of_the_test() {
    let kind_given = |reported| {
        let mut model = Model::new(0, |run| timeout_if(slowdown(run) >= 10, "Hook timed out in 200ms."));
        model.subject.runner = Runner::Vitest;
        model.report(reported);
        model.diagnose().kind
    };
    let given = ["Hook timed out in 200ms.", "it timed out", "Test timed out in 200ms."];
    assert_eq!(given.map(kind_given), [Some(Kind::Load), Some(Kind::Load), None]);
}

#[test]
fn a_timeout_says_where_its_time_goes() {
    let mut model = timing_out(0, 10);
    model.trace.parts = [(Some(7), 15.0), (None, 3.0), (Some(4), 1.5), (Some(9), 0.5)]
        .map(|(line, ms)| TimedLine { position: line.map(at), ms })
        .into();
    let spent = model.diagnose().spent.unwrap();
    let parts = Vec::from_iter(spent.parts.iter().map(|part| (part.at.as_deref(), part.ms)));
    assert_eq!((spent.limit_ms, spent.used_ms, parts), (200, 20, vec![(Some("a.js:7"), 15), (Some("a.js:4"), 2)]));
}

#[test]
fn a_hang_names_the_event_that_it_missed() {
    let message = "test timed out after 2000ms";
    let mut model = Model::new(0, move |run| timeout_if(run.is_late("read.1"), message)).touching_everything();
    model.trace.missed_event = Some(MissedEvent { name: "exit".into(), position: at(5) });
    model.trace.waiting_at = Some(at(6));
    model.report(message);
    let found = model.diagnose();
    let sites = Vec::from_iter(found.sites.iter().map(|site| &*site.what));
    assert_eq!(sites[..2], ["The listener that misses 'exit'", "The await that never ends"]);
    assert!(found.kind == Some(Kind::Race) && !found.remediation.contains("raise"));
}

#[test]
fn a_hold_outlasts_what_it_races_with_however_long_that_is() {
    for seed in SEEDS {
        let rival_ms = threshold(seed, 30.0, 4500.0);
        let behaviour = move |run: &Run| fails_if(run.delay(DelayKind::Late, "write.1") >= rival_ms);
        let mut model = Model::new(seed, behaviour).touching(Source::Timer, &["refresh"]);
        model.trace.moments.pop();
        model.trace.timers[0] = Timer { call: "refresh.1".into(), ms: rival_ms, fired: false };
        let found = model.touching(Source::Operation, &["read", "write"]).reported().diagnose();
        assert_eq!(found.kind, Some(Kind::Race), "{rival_ms}");
        assert_brackets(&found, MarginUnit::Ms, rival_ms);
    }
}

#[test]
fn a_hold_that_only_outlasts_a_proper_wait_is_no_race() {
    let mut model = Model::tracing(0, |run, trace| {
        if run.delay(DelayKind::Late, "read.1") < 1000 {
            return Status::Passed;
        }
        trace.moments.pop();
        fails_at(1)
    });
    model.failing_duration = Duration::from_secs(1);
    assert_eq!(model.touching(Source::Operation, &["read"]).reported().diagnose().verdict, Verdict::NotReproduced);
}

#[test]
fn a_poll_that_runs_out_on_a_slower_machine_is_a_race_only_if_the_work_was_over() {
    let kind_if_work_ends_at = |work_ms: f64| {
        let mut model = Model::tracing(0, move |run, trace| {
            let moment = |call: &str, is_end, at_ms| Moment { call: call.into(), is_end, at_ms, caller: None };
            trace.moments = vec![moment("render.1", false, 0.0), moment("step.1", false, 0.0)];
            if slowdown(run) < 10 {
                trace.moments.extend([moment("render.1", true, 1.0), moment("step.1", true, 10.0)]);
                return Status::Passed;
            }
            trace.moments.extend([moment("step.1", true, 10.0), moment("render.1", true, work_ms)]);
            trace.moments.push(moment("poll.1", true, 1000.0));
            Status::Failed(Thrown::new("Error", "Unable to find the text".into()))
        });
        model.report("Unable to find the text");
        model.touching(Source::Immediate, &["render"]).touching(Source::Timer, &["step"]).diagnose().kind
    };
    assert_eq!([20.0, 990.0].map(kind_if_work_ends_at), [Some(Kind::Race), Some(Kind::Load)]);
}

#[test]
fn a_timer_that_an_earlier_neighbour_leaves_lands_in_a_slowed_test() {
    let mut model = Model::new(0, |run| fails_if(run.follows("a") && slowdown(run) >= 10)).in_file("a b t");
    model.trace.unsettled = vec![model.subject.previous.clone().unwrap()];
    let culprits = model.reported().diagnose().culprits;
    assert_eq!(Vec::from_iter(culprits.into_iter().map(|it| TestId::from(it).name)), ["a"]);
}

#[test]
fn frames_and_tasks_are_held_only_for_a_known_failure() {
    for source in [Source::Frame, Source::Immediate] {
        let model = || {
            let model = Model::new(0, |run| fails_if(run.is_late("task.1")));
            model.touching(Source::Timer, &["sleep"]).touching(source, &["task"])
        };
        assert_eq!([model().reported().diagnose().kind, model().diagnose().kind], [Some(Kind::Race), None]);
    }
}

#[test]
fn file_times_that_tie_are_a_matter_of_the_clock() {
    let behaviour = |run: &Run| fails_if(run.trial.setting.reads == Some(Reads::SameFileTimes));
    let found = Model::new(0, behaviour).touching(Source::FileTime, &["write"]).reported().diagnose();
    assert!(found.kind == Some(Kind::Clock) && found.margin.is_some());
}

#[test]
fn a_test_that_hangs_on_a_slower_machine_is_not_called_slow() {
    let kind_if_it_takes = |failing_ms| {
        let mut model = Model::new(0, |run| timeout_if(slowdown(run) >= 4, "test timed out after 200ms"));
        model.report("test timed out after 200ms");
        model.failing_duration = Duration::from_millis(failing_ms);
        model.diagnose().kind
    };
    // The second has a limit that cannot be lifted.
    assert_eq!([100, 10].map(kind_if_it_takes), [Some(Kind::Race), Some(Kind::Load)]);
}

#[test]
fn a_poll_that_runs_out_at_full_speed_with_time_to_spare_is_not_called_slow() {
    for seed in SEEDS {
        let kind_if_it_takes = |failing_ms| {
            let by_itself = |run: &Run| run.index < 4 && run.trial.setting.pace.is_none();
            let mut model = Model::new(seed, move |run| fails_if(slowdown(run) >= 10 || by_itself(run)))
                .touching(Source::Timer, &["poll"]);
            model.failing_duration = Duration::from_millis(failing_ms);
            model.reported().diagnose().kind
        };
        assert_eq!([1000, 20].map(kind_if_it_takes), [None, Some(Kind::Load)], "seed {seed}");
    }
}

#[test]
fn a_timer_that_no_line_of_the_project_led_to_is_not_blamed() {
    let mut model = Model::tracing(0, |run, trace| {
        let is_slow = slowdown(run) >= 10;
        trace.moments.sort_by_key(|it| (it.is_end, it.is_end && is_slow && it.call.site() == "read"));
        fails_if(is_slow)
    })
    .touching(Source::Operation, &["read"])
    .touching(Source::Timer, &["flush"]);
    (model.trace.sites[1].library, model.trace.sites[1].position) = (Some("metrics".into()), None);
    let found = model.reported().diagnose();
    assert_eq!((found.kind, found.sites[0].line), (Some(Kind::Load), 1));
}

#[test]
fn a_test_that_only_compares_its_clock_with_a_server_is_not_called_slow() {
    let kind_if = |minds_the_lead: bool| {
        let is_ahead = |run: &Run| run.trial.setting.clock.is_some_and(|at| at > START + Duration::from_secs(60));
        let mut model = Model::new(0, move |run| fails_if(slowdown(run) > 1 || minds_the_lead && is_ahead(run)));
        model.trace.connections = vec!["localhost:5432".into()];
        model.diagnose().kind
    };
    assert_eq!([true, false].map(kind_if), [None, Some(Kind::Load)]);
}

#[test]
fn a_timeout_of_the_profiled_run_is_not_lost() {
    let mut model = Model::new(0, |run| timeout_if(run.trial.is_timed(), "test timed out after 5000ms"));
    model.report("test timed out after 5000ms");
    let found = model.diagnose();
    assert!(found.verdict == Verdict::Inconclusive && found.reproduction.is_some(), "{found:?}");
}

#[test]
fn a_scan_gets_the_margin_that_it_asks_for_and_no_other_search() {
    let diagnosed = |min_margin| {
        let mut model = Model::new(0, |run| fails_if(slowdown(run) >= 18)).touching_everything();
        (model.subject.hint.search, model.subject.min_margin) = (Some(Search::SlowMachine), min_margin);
        let kind = model.diagnose().kind;
        (kind, model.trials.iter().any(|trial| !trial.setting.delays().is_empty()))
    };
    assert_eq!([15, 20].map(diagnosed), [(None, false), (Some(Kind::Load), false)]);
}

#[test]
fn another_programs_sleep_is_not_slowness() {
    let kind = |minds_pauses: bool| {
        let mut model = Model::new(0, move |run| {
            fails_if(slowdown(run) >= 4 && (minds_pauses || !matches!(run.trial.variation, Some(Variation::Paused))))
        });
        model.trace.programs.push("sleep".into());
        model.diagnose().kind
    };
    assert_eq!([false, true].map(kind), [None, Some(Kind::Load)]);
}

#[test]
fn a_test_that_is_stuck_under_a_long_limit_is_not_called_slow_and_keeps_its_own_limit() {
    for limit in [5000, 60_000] {
        let said = format!("test timed out after {limit}ms");
        let mut model = Model::tracing(0, move |run, trace| {
            trace.timeout = Some(Duration::from_millis(limit) * run.trial.setting.timeout_factor.unwrap_or(1));
            timeout_if(slowdown(run) >= 4, &said)
        });
        let found = model.diagnose();
        assert_eq!(found.kind, Some(Kind::Race), "{limit}");
        assert!(found.spent.is_none_or(|it| u64::from(it.limit_ms) == limit));
    }
}

#[test]
fn the_margin_is_that_of_cold_runs() {
    let mut model = Model::new(0, |run| fails_if(slowdown(run) >= if run.trial.is_fresh { 20 } else { 60 })).reported();
    assert_brackets(&model.diagnose(), MarginUnit::Slowdown, 20);
}
