use super::model::{MANY_SEEDS, Model, Run, SEEDS, fails_if};
use crate::diagnose::{FORKS_MISLED, Status};
use crate::model::{Kind, Mode, Source, Verdict};

fn forking(seed: u64, behaviour: impl FnMut(&Run) -> Status + 'static) -> Model {
    let mut model = Model::new(seed, behaviour).touching(Source::Random, &["draw"]);
    model.forks = true;
    model
}

#[test]
fn a_rare_draw_that_one_fork_met_is_found_before_the_forks_are_doubted() {
    for seed in SEEDS {
        let mut plain_runs = 0;
        let mut model = Model::new(seed, move |run| match run.trial.setting.seed {
            Some(_) => fails_if(run.draw("draw") < 0.008),
            None => {
                plain_runs += 1;
                fails_if(plain_runs == 3)
            }
        });
        model.forks = true;
        let found = model.touching(Source::Random, &["draw"]).reported().diagnose();
        assert_eq!((found.kind, found.notes), (Some(Kind::Random), Vec::new()));
    }
}

#[test]
fn forks_that_agree_with_cold_runs_are_kept_and_never_judge_alone() {
    type Behaviour = fn(&Run) -> Status;
    let tests: [(Behaviour, Verdict); 3] = [
        (|_| Status::Passed, Verdict::NotReproduced),
        (|_| fails_if(true), Verdict::Broken),
        (|run| fails_if(run.draw("draw") < 0.4), Verdict::NonDeterministicInput),
    ];
    for ((behaviour, verdict), seed) in tests.into_iter().flat_map(|test| SEEDS.map(move |seed| (test, seed))) {
        let mut model = forking(seed, behaviour);
        assert_eq!((model.diagnose().verdict, model.forks), (verdict, true), "seed {seed}");
        assert!(model.trials.iter().any(|trial| trial.is_fresh), "seed {seed}");
    }
}

#[test]
fn a_streak_of_luck_is_not_blamed_on_the_forks() {
    type Fails = fn(&Run) -> bool;
    let tests: [Fails; 2] = [|run| run.draw("draw") < 0.5, |run| run.outside < 0.5];
    for fails in tests {
        let gives_them_up = |&seed: &u64| {
            let mut model = forking(seed, move |run| fails_if(fails(run)));
            (model.subject.mode, model.subject.reruns) = (Mode::Fast, Some(1));
            model.diagnose().notes.iter().any(|note| note == FORKS_MISLED)
        };
        // A pair that luck has proved, as one in twenty may be here, fails its cold replay.
        assert!(MANY_SEEDS.filter(gives_them_up).count() * 50 < MANY_SEEDS.count());
    }
}

#[test]
fn a_failure_that_only_forks_have_is_never_reported() {
    let tests: [fn(&Run) -> bool; 3] = [|_| true, |run| run.outside < 0.3, |run| run.draw("draw") < 0.4];
    for (fails, seed) in tests.into_iter().flat_map(|test| SEEDS.map(move |seed| (test, seed))) {
        let found = forking(seed, move |run| fails_if(run.is_fork && fails(run))).diagnose();
        assert_eq!((found.verdict, found.failures.len()), (Verdict::NotReproduced, 0), "seed {seed}");
    }
}

#[test]
fn a_test_that_fails_only_in_a_cold_process_is_found() {
    for seed in SEEDS {
        assert_ne!(forking(seed, |run| fails_if(!run.is_fork)).diagnose().verdict, Verdict::NotReproduced);
        let found = forking(seed, |run| fails_if(!run.is_fork && run.draw("draw") < 0.8)).diagnose();
        assert_eq!(found.kind, Some(Kind::Random), "seed {seed}: {}", found.evidence);
    }
}

#[test]
fn a_failure_with_no_cause_is_also_seen_in_a_cold_process() {
    for seed in SEEDS {
        let mut model = forking(seed, |run| fails_if(run.outside < 0.4));
        assert_eq!(model.diagnose().verdict, Verdict::EnvironmentDependent, "seed {seed}");
        assert!(!model.forks || model.trials.iter().any(|trial| trial.is_fresh), "seed {seed}");
    }
}

#[test]
fn what_forks_showed_is_still_judged_once_they_have_stopped() {
    for seed in SEEDS {
        let mut model = forking(seed, |run| fails_if(run.is_fork));
        model.last_fork = Some(0);
        assert_eq!(model.diagnose().verdict, Verdict::NotReproduced, "seed {seed}");
    }
}
