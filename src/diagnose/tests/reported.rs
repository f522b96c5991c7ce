use std::time::Duration;

use super::model::{Model, Run, SEEDS, fails_at, fails_if};
use crate::diagnose::{Status, Trial, Variation};
use crate::model::{DelayKind, Diagnosis, Kind, Leak, Order, Pace, Search, Source, TestId, Thrown, Verdict};

fn diagnoses(model: impl Fn(u64) -> Model) -> Vec<Diagnosis> {
    SEEDS.map(|seed| model(seed).reported().diagnose()).collect()
}

fn count(found: &[Diagnosis], kind: Kind) -> usize {
    found.iter().filter(|it| it.kind == Some(kind)).count()
}

fn is_slowed(trial: &Trial, least: u32) -> bool {
    matches!(trial.setting.pace, Some(Pace::Slowdown { factor }) if factor >= least)
}

fn timeout() -> Status {
    Status::Failed(Thrown::new("Error", "test timed out after 1000ms".into()))
}

#[test]
fn the_aimed_trials_come_first_and_the_four_conditions_still_run() {
    for seed in SEEDS {
        let mut model = Model::new(seed, |run| fails_if(run.is_late("write.1"))).touching_everything().reported();
        let found = model.diagnose();
        assert!(
            model.trials[..10].iter().all(|trial| trial.setting.order == Order::Alone && trial.setting.clock.is_none())
        );
        assert!(found.kind == Some(Kind::Race) && found.total_runs <= 35, "seed {seed}: {}", found.total_runs);
        assert!(found.conditions.iter().all(|it| it.tally.runs == 2) && found.reported.is_some());
    }
}

#[test]
fn a_plain_break_is_known_in_about_twenty_runs() {
    for (seed, is_given) in SEEDS.flat_map(|seed| [(seed, false), (seed, true)]) {
        let model = Model::new(seed, |_| fails_at(1)).touching_everything();
        let found = if is_given { model.reported() } else { model }.diagnose();
        assert!(found.verdict == Verdict::Broken && found.total_runs <= 24, "seed {seed}: {}", found.total_runs);
    }
}

#[test]
fn a_cause_that_decides_seven_times_in_ten_is_proved() {
    let found = diagnoses(|seed| {
        Model::new(seed, |run| fails_if(run.is_late("read.1") && run.outside < 0.7)).touching_everything()
    });
    assert_eq!(count(&found, Kind::Race), found.len());
    assert!(found.iter().all(|it| it.sites[0].what == "read" && it.confidence.unwrap() >= 0.99));
}

#[test]
fn another_failure_vetoes_nothing() {
    let behaviour = |run: &Run| if run.outside < 0.25 { fails_at(2) } else { fails_if(run.is_late("read.1")) };
    let found = diagnoses(|seed| Model::new(seed, behaviour).touching_everything());
    assert_eq!(count(&found, Kind::Race), found.len());
}

#[test]
fn a_delay_that_only_sometimes_works_is_made_longer() {
    let behaviour = |run: &Run| fails_if(run.outside < f64::from(run.delay(DelayKind::Late, "read.1")) / 400.0);
    let found = diagnoses(|seed| Model::new(seed, behaviour).touching(Source::Operation, &["read"]));
    let always_fails = |it: &&Diagnosis| it.witness.as_ref().is_some_and(|it| it.failing.setting.delays()[0].ms >= 400);
    assert!(
        count(&found, Kind::Race) >= found.len() - 1 && found.iter().filter(always_fails).count() * 2 > found.len()
    );
}

#[test]
fn a_failure_that_any_trial_gave_has_a_cause_or_a_reproduction_however_the_diagnosis_ends() {
    for (seed, runs) in SEEDS.flat_map(|seed| [3, 6, 12, 25, 80, 5000].map(|runs| (seed, runs))) {
        let has_failed = std::rc::Rc::new(std::cell::Cell::new(false));
        let seen = has_failed.clone();
        let behaviour = move |run: &Run| {
            let fails = run.is_late("read.1") && run.outside < 0.3;
            seen.set(seen.get() || fails);
            fails_if(fails)
        };
        let mut model = Model::new(seed, behaviour).touching_everything().reported();
        match seed % 2 {
            0 => model.cancel_after = Some(runs),
            _ => model.time_left = model.costs[0] * runs + Duration::from_millis(1),
        }
        let found = model.diagnose();
        assert_eq!(found.kind.is_some() || found.reproduction.is_some(), has_failed.get(), "seed {seed}, {runs} runs");
        assert!(!has_failed.get() || found.verdict != Verdict::NotReproduced && found.failure.is_some());
        assert!(found.reproduction.is_none_or(|it| it.replay.concat().contains("read.1") && it.failed <= it.runs));
        assert!(runs > 6 || found.untried.contains(&Search::TimeZones), "seed {seed}, {runs} runs");
    }
}

#[test]
fn slow_neighbours_run_only_once_the_cause_is_proved() {
    for seed in SEEDS {
        let mut model = Model::new(seed, |run| fails_if(run.is_late("write.1"))).touching_everything().reported();
        (model.costs, model.time_left) = ([1, 20].map(Duration::from_secs), Duration::from_secs(45));
        assert_eq!(model.diagnose().kind, Some(Kind::Race), "seed {seed}");
    }
}

#[test]
fn a_polluter_beats_a_race_that_was_found_before_it() {
    let found = diagnoses(|seed| {
        Model::new(seed, |run| fails_if(run.is_late("write.1") || run.follows("a"))).touching_everything()
    });
    assert_eq!(count(&found, Kind::Polluter), found.len());
}

#[test]
fn a_rare_draw_gets_the_time_in_a_test_that_does_nothing_else() {
    let found =
        diagnoses(|seed| Model::new(seed, |run| fails_if(run.draw("draw") < 0.01)).touching(Source::Random, &["draw"]));
    assert_eq!(count(&found, Kind::Random), found.len());
}

#[test]
fn a_log_that_names_a_shuffle_puts_orders_first() {
    let mut model = Model::new(0, |run| fails_if(run.follows("c"))).touching_everything();
    model.report("Randomized with seed 4321\nAssertionError: not equal\n    at /ci/a.js:1:5");
    assert_eq!(model.diagnose().kind, Some(Kind::Polluter));
    assert!(matches!(model.trials[1].setting.order, Order::After { .. }));
}

#[test]
fn a_test_that_fails_only_on_a_fast_machine_is_a_race_and_not_load() {
    let found = diagnoses(|seed| {
        Model::new(seed, |run| fails_if(run.is_prompt() || is_slowed(run.trial, 4))).touching_everything()
    });
    assert!(
        found
            .iter()
            .all(|it| it.kind == Some(Kind::Race) && it.witness.as_ref().unwrap().passing.setting.pace.is_none())
    );
}

#[test]
fn work_that_the_test_before_it_leaves_is_tried_at_other_speeds() {
    let model = |seed| {
        let model = Model::tracing(seed, |run, trace| {
            let (test, site) =
                (TestId { name: "b".into(), file: "a.js".into(), occurrence: 0 }, trace.sites[0].clone());
            if run.follows("b") {
                (trace.unsettled, trace.neighbour_sources) = (vec![test.clone().into()], vec![Source::Timer]);
                trace.leaks = vec![Leak { test, site }];
            }
            fails_if(
                run.before == ["b"] && run.is_prompt() && !matches!(run.trial.variation, Some(Variation::WithoutLeaks)),
            )
        });
        model.touching(Source::Timer, &["frame"]).in_file("a b t")
    };
    assert_eq!(count(&diagnoses(model), Kind::LeakedAsync), SEEDS.count());
}

#[test]
fn a_failure_that_only_a_warm_runner_has_leads_to_another_file() {
    for forks in [false, true] {
        let with_forks = |mut model: Model| {
            model.forks = forks;
            model
        };
        let behaviour = |run: &Run| fails_if(!run.trial.is_fresh || run.follows("elsewhere"));
        let found = diagnoses(|seed| with_forks(Model::new(seed, behaviour)));
        assert!(found.iter().all(|it| it.kind == Some(Kind::Polluter) && it.culprits[0].file() == "b.js"));
        let found = diagnoses(|seed| with_forks(Model::new(seed, |run| fails_if(!run.trial.is_fresh))));
        assert!(found.iter().all(|it| it.verdict == Verdict::Inconclusive && it.reproduction.is_some()));
    }
}

#[test]
fn a_timeout_gets_a_machine_as_slow_as_its_limit_needs_and_no_seed_before_that() {
    for (limit_ms, kind) in [(1000, Some(Kind::Load)), (60_000, None)] {
        let behaviour = move |run: &Run| if is_slowed(run.trial, limit_ms / 20) { timeout() } else { Status::Passed };
        let mut model = Model::new(0, behaviour).touching_everything();
        model.report(&format!("test timed out after {limit_ms}ms"));
        assert_eq!(model.diagnose().kind, kind);
        let slowed = model.trials.iter().position(|trial| is_slowed(trial, 2));
        assert!(model.trials[..slowed.unwrap()].iter().all(|trial| trial.setting.zone.is_none()));
    }
}

#[test]
fn a_hang_is_a_race_if_a_delay_gives_it_and_is_never_put_down_to_services() {
    let diagnose = |hangs: fn(&Run) -> bool| {
        let behaviour =
            move |run: &Run| if hangs(run) || is_slowed(run.trial, 50) { timeout() } else { Status::Passed };
        let mut model = Model::new(0, behaviour).touching_everything();
        model.report("it timed out");
        model.trace.timeout = Some(Duration::from_secs(1));
        model.diagnose()
    };
    assert_eq!(diagnose(|run| run.is_late("read.1")).kind, Some(Kind::Race));
    let found = diagnose(|run| run.outside < 0.5);
    assert!(found.verdict == Verdict::Inconclusive && found.remediation.contains("miss its event"));
}

#[test]
fn a_near_match_is_followed_and_said_to_be_near() {
    let mut model = Model::new(0, |run| fails_if(run.is_late("read.1"))).touching_everything();
    model.report("the totals were off\n    at a.js:1:1");
    let found = model.diagnose();
    assert!(found.kind == Some(Kind::Race) && found.notes.concat().contains("near the reported one"));
}
