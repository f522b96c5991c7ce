use super::model::{Model, Run, SEEDS, fails_at, fails_if};
use crate::diagnose::{Company, Status, Variation};
use crate::model::{Act, CallSite, Kind, Order, Runner, Source, TestId, Touch, Verdict};

fn touch(act: Act, resource: &str) -> Touch {
    let site =
        CallSite { id: String::new(), source: Source::Operation, what: "use".into(), position: None, library: None };
    Touch { resource: resource.parse().unwrap(), act, site, words: Vec::new() }
}

fn other(name: &str, touches: &[(Act, &str)]) -> (TestId, Vec<Touch>) {
    let touches = touches.iter().map(|&(act, resource)| touch(act, resource)).collect();
    (TestId { name: name.into(), file: format!("{name}.js"), occurrence: 0 }, touches)
}

/// `fails` is given the other test's name and both steps.
fn sharing(seed: u64, own: &[(Act, &str)], fails: impl Fn(&Run, &str, u32, u32) -> bool + 'static) -> Model {
    let mut model = Model::new(seed, move |run| match &run.trial.setting.order {
        Order::Beside { test, step, other_step, .. } => fails_if(fails(run, &test.name, *step, *other_step)),
        _ => Status::Passed,
    });
    (model.trace.touches, model.trace.companion_acts) = (other("t", own).1, vec![Act::Write; 3]);
    model
}

fn overlaps(run: &Run) -> bool {
    !matches!(run.trial.variation, Some(Variation::InSeries))
}

#[test]
fn a_collision_names_the_test_and_the_resource_whichever_steps_must_meet() {
    use Act::*;
    type Touches = &'static [(Act, &'static str)];
    let cases: [(Touches, Touches, (u32, u32), &str); 5] = [
        (&[(Write, "port:80"), (Delete, "port:80")], &[(Write, "port:80")], (1, 2), "port 80"),
        (&[(Write, "file:/a"), (Read, "file:/a")], &[(Write, "file:/a")], (2, 0), "file /a"),
        (&[(Add, "file:tmp/a-"), (List, "file:tmp")], &[(Add, "file:tmp/b-")], (1, 2), "folder tmp"),
        (&[(Write, "file:tmp/a/x"), (Read, "file:tmp/a/x")], &[(Delete, "file:tmp")], (2, 0), "folder tmp"),
        (&[(Write, "service:db"); 6], &[(Write, "service:db")], (5, 3), "service db"),
    ];
    for ((own, touches, steps, shared), seed) in cases.into_iter().flat_map(|case| SEEDS.map(move |seed| (case, seed)))
    {
        let mut model = sharing(seed, own, move |run, name, a, b| overlaps(run) && name == "c" && (a, b) == steps);
        model.others =
            vec![other("a", &[(Write, "port:81"), (Read, "file:/a")]), other("b", touches), other("c", touches)];
        let found = model.diagnose();
        assert_eq!((found.kind, found.latent), (Some(Kind::Collision), true), "{shared}, seed {seed}");
        assert_eq!((found.culprits[0].file(), &*found.resource.unwrap().to_string()), ("c.js", shared));
        assert!(matches!(found.witness.unwrap().passing.setting.order, Order::After { .. }));
    }
}

#[test]
fn at_a_web_server_the_companion_stops_only_between_its_writes_and_at_its_end() {
    use Act::*;
    let mut model = sharing(1, &[(Read, "service:web-server"); 2], |_, _, _, _| false);
    model.trace.companion_acts = vec![Read, Write, Read, Read, Write, Read, Read, Read, Read];
    model.subject.runner = Runner::Playwright;
    model.report("not equal");
    model.others = vec![other("b", &[(Write, "service:web-server")])];
    model.diagnose();
    let stops = model.trials.iter().filter_map(|trial| match trial.setting.order {
        Order::Beside { step: 2, other_step, .. } => Some(other_step),
        _ => None,
    });
    assert_eq!(Vec::from_iter(stops), [0, 10, 5]);
}

#[test]
fn a_test_that_only_minds_the_pause_is_no_collision() {
    for seed in SEEDS {
        let mut model = sharing(seed, &[(Act::Write, "port:80")], |_, _, _, _| true);
        model.others = vec![other("b", &[(Act::Write, "port:80")])];
        assert_eq!(model.diagnose().verdict, Verdict::NotReproduced, "seed {seed}");
    }
}

#[test]
fn files_that_only_read_or_never_run_at_once_are_not_accused() {
    for (act, company) in
        [(Act::Read, Company::Possible), (Act::Write, Company::None), (Act::Write, Company::OutOfReach)]
    {
        let mut model = sharing(1, &[(act, "file:a"), (Act::Write, "port:80")], |run, _, _, _| overlaps(run));
        (model.others, model.subject.company) = (vec![other("b", &[(act, "file:a")])], company);
        let found = model.diagnose();
        assert_eq!(found.verdict, Verdict::NotReproduced);
        assert_eq!(found.notes.iter().any(|note| note.contains("global set-up")), company == Company::OutOfReach);
    }
}

#[test]
fn a_test_that_looks_for_a_file_that_the_target_writes_is_a_suspect() {
    let mut model =
        sharing(1, &[(Act::Write, "file:a"), (Act::Read, "file:a")], |run, _, step, _| overlaps(run) && step == 2);
    model.others = vec![other("b", &[(Act::Read, "file:a")])];
    assert_eq!(model.diagnose().kind, Some(Kind::Collision));
}

#[test]
fn other_files_are_not_run_for_a_test_that_only_reads_or_uses_new_names() {
    let mut reads = sharing(1, &[(Act::Read, "file:package.json")], |_, _, _, _| false);
    let mut renames = Model::tracing(1, |run, trace| {
        trace.touches =
            vec![touch(Act::Add, "file:/tmp/a-"), touch(Act::Write, &format!("file:/tmp/a-{}/x", run.index))];
        Status::Passed
    });
    for model in [&mut reads, &mut renames] {
        assert_eq!((model.diagnose().verdict, model.surveys.len()), (Verdict::NotReproduced, 0));
    }
}

/// It leaves `call` pending: always, or only when that is late.
fn leaving(seed: u64, source: Source, is_harmful: bool) -> Model {
    let model = Model::tracing(seed, move |run, trace| {
        if source == Source::Operation && !run.is_late("work.1") {
            return Status::Passed;
        }
        trace.leftovers = vec!["work.1".into()];
        trace.outlived = trace.sites.first().cloned().filter(|_| is_harmful && run.trial.setting.linger.is_some());
        if trace.outlived.is_some() { fails_at(7) } else { Status::Passed }
    });
    model.touching(source, &["work"])
}

#[test]
fn work_that_fails_after_the_test_is_its_failure_and_harmless_work_is_none() {
    for (source, seed) in
        [Source::Timer, Source::Operation].into_iter().flat_map(|it| SEEDS.map(move |seed| (it, seed)))
    {
        let found = leaving(seed, source, true).diagnose();
        assert_eq!((found.kind, &*found.sites[0].what), (Some(Kind::OutlivesTest), "work"), "{source:?}, seed {seed}");
        assert_eq!(leaving(seed, source, false).diagnose().verdict, Verdict::NotReproduced, "seed {seed}");
    }
}

#[test]
fn a_timer_is_waited_for_only_if_it_is_seconds_long_at_most() {
    let kinds = [1500, 30_000].map(|ms| {
        let mut model = leaving(1, Source::Timer, true);
        model.trace.timers[0].ms = ms;
        model.diagnose().kind
    });
    assert_eq!(kinds, [Some(Kind::OutlivesTest), None]);
}

#[test]
fn every_file_is_surveyed_before_orders_of_every_file_are_tried() {
    for seed in SEEDS {
        let mut model = sharing(seed, &[(Act::Write, "port:80")], |_, _, _, _| false).in_file("t a");
        model.subject.sees_other_files = true;
        model.diagnose();
        let first_order = model.trials.iter().position(|it| matches!(it.setting.order, Order::After { .. })).unwrap();
        assert!(model.surveys.len() == 2 && model.surveys[1] <= first_order, "seed {seed}");
    }
}

#[test]
fn a_fix_is_not_verified_while_other_files_are_unchecked() {
    for seed in SEEDS {
        let verdicts = [(true, 0), (false, 3), (true, 3)].map(|(checks_a_fix, unsurveyed)| {
            let mut model = sharing(seed, &[(Act::Write, "port:80")], |_, _, _, _| false);
            (model.subject.checks_a_fix, model.unsurveyed) = (checks_a_fix, unsurveyed);
            model.diagnose().verdict
        });
        assert_eq!(verdicts, [Verdict::NotReproduced, Verdict::NotReproduced, Verdict::Inconclusive]);
    }
}
