use std::collections::HashSet;
use std::time::Duration;

use super::model::{Model, Run, SEEDS, START, fails_at, fails_if};
use crate::diagnose::{Status, Trial};
use crate::model::{Diagnosis, Kind, Mode, Reads, Source, Thrown, Timer, Verdict, Witness};

#[track_caller]
fn assert_verdict(model: impl Fn(u64) -> Model, verdict: Verdict) -> Vec<Diagnosis> {
    let check = |seed| {
        let found = model(seed).diagnose();
        assert_eq!(found.verdict, verdict, "seed {seed}: {}", found.evidence);
        assert!(found.witness.is_none() && found.replay.is_none() && found.confidence.is_none() && !found.latent);
        found
    };
    SEEDS.map(check).collect()
}

#[test]
fn a_stable_test_gets_45_baselines_some_of_them_fresh() {
    let mut model = Model::new(0, |_| Status::Passed).touching_everything();
    let found = model.diagnose();
    assert_eq!((found.verdict, found.baseline.runs), (Verdict::NotReproduced, 45));
    assert_eq!(found.rules_out.map(|rate| (rate * 1000.0).round()), Some(64.0));
    assert_eq!(found.total_runs as usize, model.trials.len());
    assert!(model.trials.iter().any(|trial| trial.is_fresh));
}

#[test]
fn broken_means_that_it_never_passed_even_in_a_fresh_process() {
    assert_verdict(|seed| Model::new(seed, |_| fails_at(1)).touching_everything(), Verdict::Broken);
    let is_unlucky_process = |run: &Run| !run.trial.is_fresh || run.index.is_multiple_of(3);
    assert_verdict(
        |seed| Model::new(seed, move |run| fails_if(is_unlucky_process(run))),
        Verdict::EnvironmentDependent,
    );
}

#[test]
fn a_test_that_fails_only_in_a_warm_runner_is_diagnosed_cold() {
    let model = |seed| Model::new(seed, |run| fails_if(run.index > 0 && !run.trial.is_fresh));
    for found in assert_verdict(model, Verdict::NotReproduced) {
        assert!(
            found.notes[0].contains("a new one")
                && found.conditions.iter().all(|condition| condition.tally.failed == 0)
        );
    }
}

#[test]
fn a_test_that_needs_its_scripts_steps_gets_them_before_each_run() {
    let model = |seed| {
        let mut model = Model::new(seed, |run| fails_if(run.index > 0 && !run.trial.repeats_script));
        (model.subject.has_earlier_steps, model.forks) = (true, seed % 2 == 0);
        model
    };
    assert!(assert_verdict(model, Verdict::NotReproduced).iter().all(|found| found.failures.is_empty()));
}

#[test]
fn a_test_is_not_accused_of_what_a_later_step_may_clean_up() {
    let model = |seed| {
        let mut model = Model::new(seed, |run| fails_if(run.index > 0));
        model.subject.later_step = Some("rm audit.log".into());
        model
    };
    assert!(assert_verdict(model, Verdict::Inconclusive).iter().all(|found| found.evidence.contains("rm audit.log")));
}

#[test]
fn a_test_that_could_do_harm_gets_one_other_date_and_a_note() {
    for seed in SEEDS {
        let is_far = |trial: &Trial| trial.setting.clock.is_some_and(|it| it.duration_since(START).as_hours() != 0);
        let mut model = Model::tracing(seed, move |run, trace| {
            trace.harm = is_far(run.trial).then(|| "delete a".to_owned());
            trace.harm.clone().map_or(Status::Passed, Status::Void)
        })
        .touching_everything();
        let found = model.diagnose();
        assert_eq!((found.verdict, model.trials.iter().filter(|it| is_far(it)).count()), (Verdict::NotReproduced, 1));
        assert!(found.notes.concat().contains("Other dates were not tried"), "seed {seed}");
    }
}

#[test]
fn a_short_time_is_not_spent_on_making_sure_that_a_warm_runner_misleads() {
    for seed in SEEDS {
        let mut model = Model::new(seed, |run| fails_if(run.index > 0 && !run.trial.is_fresh));
        model.time_left = Duration::from_secs(3);
        let found = model.diagnose();
        assert_eq!((found.verdict, found.failures.len()), (Verdict::NotReproduced, 0), "seed {seed}");
    }
}

#[test]
fn a_subtest_may_rely_on_the_ones_before_it() {
    let model = |seed| {
        let mut model = Model::new(seed, |run| fails_if(!run.follows("create"))).in_file("create t");
        model.subject.is_subtest = true;
        model
    };
    assert_verdict(model, Verdict::NotReproduced);
}

#[test]
fn outside_entropy_is_handed_back_whatever_else_the_test_touches() {
    for rate in [0.15, 0.5, 0.75] {
        assert_verdict(
            |seed| Model::new(seed, move |run| fails_if(run.outside < rate)).touching_everything(),
            Verdict::EnvironmentDependent,
        );
    }
}

#[test]
fn a_provoked_failure_of_another_signature_explains_nothing() {
    let behaviour =
        |run: &Run| if run.is_late("write.1") { fails_at(2) } else { fails_if(!run.is_prompt() && run.outside < 0.5) };
    assert_verdict(|seed| Model::new(seed, behaviour).touching_everything(), Verdict::EnvironmentDependent);
}

#[test]
fn a_timeout_made_of_an_injected_delay_is_no_evidence() {
    let timeout = |run: &Run| match run.is_late("read.1") {
        true => Status::Failed(Thrown::new("Error", "test timed out after 50ms".into())),
        false => Status::Passed,
    };
    assert_verdict(|seed| Model::new(seed, timeout).touching_everything(), Verdict::NotReproduced);
    let own_guard = |seed| {
        Model::tracing(seed, |run, trace| {
            trace.timers.push(Timer { call: "guard.1".into(), ms: 50, fired: run.is_late("read.1") });
            fails_if(run.is_late("read.1"))
        })
        .touching_everything()
    };
    assert_verdict(own_guard, Verdict::NotReproduced);
}

#[test]
fn a_shifted_clock_that_disagrees_with_another_is_no_evidence() {
    let is_shifted = |run: &Run| run.now().duration_since(START).as_hours() > 1;
    for found in assert_verdict(
        |seed| Model::new(seed, move |run| fails_if(is_shifted(run))).touching_everything(),
        Verdict::NotReproduced,
    ) {
        assert!(found.notes.iter().any(|note| note.contains("shifted instants")));
    }
    let expires = |run: &Run| run.now().duration_since(START).as_hours() > 24 * 750;
    assert_verdict(
        |seed| Model::new(seed, move |run| fails_if(expires(run))).touching_everything(),
        Verdict::NotReproduced,
    );
    assert_verdict(
        |seed| Model::new(seed, move |run| fails_if(!is_shifted(run))).touching_everything(),
        Verdict::Inconclusive,
    );
}

#[test]
fn reads_that_are_never_close_are_never_tied() {
    let model = |seed| {
        let behaviour =
            |run: &Run| fails_if(matches!(run.trial.setting.reads, Some(Reads::SameMs { .. })) || run.is_prompt());
        let mut model = Model::new(seed, behaviour).touching(Source::Clock, &["first", "second"]);
        model.trace.clock_reads[1].gap_ms = Some(1.5);
        model
    };
    assert_verdict(model, Verdict::NotReproduced);
}

#[test]
fn a_clash_from_using_a_seed_twice_is_no_evidence_and_hides_no_race() {
    let model = |seed, has_race: bool| {
        let mut used = HashSet::new();
        let mut clashes = move |run: &Run| run.trial.setting.seed.is_some_and(|seed| !used.insert(seed));
        Model::new(
            seed,
            move |run| if clashes(run) { fails_at(2) } else { fails_if(has_race && run.is_late("read.1")) },
        )
        .touching_everything()
    };
    assert_verdict(|seed| model(seed, false), Verdict::NotReproduced);
    assert!(SEEDS.map(|seed| model(seed, true).diagnose()).all(|found| found.kind == Some(Kind::Race)));
}

#[test]
fn a_pair_whose_replay_passes_cold_is_rejected() {
    let behaviour = |run: &Run| fails_if(run.follows("c") && !run.trial.is_fresh);
    assert_verdict(|seed| Model::new(seed, behaviour).in_file("t c"), Verdict::NotReproduced);
}

#[test]
fn a_run_with_no_record_counts_for_neither_side() {
    let behaviour = |run: &Run| {
        if run.index.is_multiple_of(9) && run.index > 0 {
            Status::Void("lost".into())
        } else {
            fails_if(run.follows("c"))
        }
    };
    for seed in SEEDS {
        let Witness { failing, passing } = Model::new(seed, behaviour).in_file("t c").diagnose().witness.unwrap();
        assert!(
            failing.failed == failing.runs && passing.failed == 0 && failing.runs + passing.runs >= 14,
            "seed {seed}"
        );
    }
}

#[test]
fn safe_mode_runs_the_test_at_most_20_times_and_never_shifts_the_date() {
    let behaviours: [fn(&Run) -> bool; 4] =
        [|_| false, |run| run.draw("draw") < 0.5, |run| run.follows("b"), |run| run.outside < 0.5];
    for (seed, behaviour) in SEEDS.flat_map(|seed| behaviours.map(|behaviour| (seed, behaviour))) {
        let mut model = Model::new(seed, move |run| fails_if(behaviour(run))).touching_everything();
        model.subject.mode = Mode::Safe;
        let found = model.diagnose();
        assert!(
            model.trials.len() <= 20
                && model.trials.iter().all(|trial| trial.setting.clock.is_none_or(|at| at == START))
        );
        assert!(found.confidence.is_none_or(|confidence| confidence == 0.95));
    }
    let mut polluted = Model::new(0, |run| fails_if(run.follows("b"))).in_file("a b t");
    polluted.subject.mode = Mode::Safe;
    assert_eq!(polluted.diagnose().kind, Some(Kind::Polluter));
}

#[test]
fn a_short_time_still_gives_a_verdict_at_a_stated_confidence() {
    let mut model = Model::new(0, |run| fails_if(run.follows("b"))).in_file("a b c d t");
    model.time_left = Duration::from_secs(2);
    let found = model.diagnose();
    assert_eq!((found.kind, found.witness.unwrap().failing.runs), (Some(Kind::Polluter), 4));
    assert!(found.conditions.iter().all(|condition| condition.tally.runs < 4) && found.confidence.unwrap() < 0.96);
}

#[test]
fn an_interruption_gives_the_evidence_so_far_and_the_suspect() {
    let mut model = Model::new(0, |run| fails_if(run.follows("b"))).in_file("a b t");
    model.cancel_after = Some(40);
    let found = model.diagnose();
    assert_eq!((found.verdict, found.total_runs, found.conditions[0].tally.failed), (Verdict::Inconclusive, 40, 8));
    assert_eq!(found.hints[0], "Not confirmed, but it failed after \"b\", and passed alone.");
}

#[test]
fn a_replay_that_fails_in_another_way_proves_nothing() {
    let behaviour = |run: &Run| {
        if run.trial.is_fresh && run.trial.setting.seed.is_some() {
            fails_at(9)
        } else {
            fails_if(run.draw("draw") < 0.4)
        }
    };
    for seed in SEEDS {
        let found = Model::new(seed, behaviour).touching(Source::Random, &["draw"]).diagnose();
        assert!(found.kind.is_none() && found.notes.concat().contains("but in another way in the replay command"));
    }
}

#[test]
fn a_provoked_failure_that_is_not_the_reported_one_is_shown() {
    let mut model = Model::new(0, |run| fails_if(run.is_late("read.1"))).touching(Source::Operation, &["read"]);
    model.subject.sees_other_files = true;
    model.report("ECONNRESET");
    let found = model.diagnose();
    assert!(found.notes.concat().contains("not in the way that was reported: AssertionError: not equal at a.js:1"));
    assert_eq!(
        (found.verdict, &*found.remediation),
        (Verdict::NotReproduced, "Run flakerad on the machine where it fails.")
    );
}

#[test]
fn a_fix_can_be_checked_in_safe_mode() {
    let verdict = |rate| {
        let mut model = Model::new(0, move |run| fails_if(run.outside < rate)).touching_everything();
        (model.subject.mode, model.subject.checks_a_fix) = (Mode::Safe, true);
        model.diagnose().verdict
    };
    assert_eq!([verdict(0.0), verdict(0.5)], [Verdict::NotReproduced, Verdict::Inconclusive]);
}

#[test]
fn the_time_runs_out_only_when_none_is_left() {
    for seconds in 1..12 {
        let mut model = Model::new(0, |_| Status::Passed).touching_everything();
        model.time_left = Duration::from_secs(seconds);
        assert!(model.diagnose().verdict == Verdict::NotReproduced || model.time_left.is_zero());
    }
}

#[test]
fn a_flake_that_is_not_the_reported_one_is_not_put_down_to_the_environment() {
    let mut model = Model::new(0, |run| fails_if(run.draw("draw") < 0.5)).touching(Source::Random, &["draw"]);
    model.report("ECONNRESET");
    let found = model.diagnose();
    assert_eq!((found.verdict, &*found.remediation), (Verdict::Inconclusive, "Diagnose it without --failure."));
}
