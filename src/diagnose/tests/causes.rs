use jiff::tz::TimeZone;

use super::model::{Model, Run, SEEDS, START, fails_at, fails_if, fraction};
use crate::diagnose::{Status, Variation};
use crate::model::{Diagnosis, Kind, Leak, Order, Pace, Reads, Source, TestId, Thrown, Trace};

/// Under every seed the model gets this cause, blamed on exactly these culprits and sites.
#[track_caller]
fn assert_cause(model: impl Fn(u64) -> Model, kind: Kind, blamed: &[&str]) -> Vec<Diagnosis> {
    let check = |seed| {
        let found = model(seed).diagnose();
        let culprits: Vec<TestId> = found.culprits.iter().cloned().map(Into::into).collect();
        let names = culprits.iter().map(|test| &*test.name).chain(found.sites.iter().map(|site| &*site.what));
        assert_eq!((found.kind, names.collect()), (Some(kind), blamed.to_vec()), "seed {seed}: {}", found.evidence);
        found
    };
    SEEDS.map(check).collect()
}

#[test]
fn the_one_draw_that_decides_is_blamed_among_decoys() {
    for rate in [0.07, 0.4, 0.7] {
        let model = |seed| {
            Model::new(seed, move |run| fails_if(run.draw("third") < rate))
                .touching_everything()
                .touching(Source::Random, &["second", "third", "fourth"])
        };
        assert_cause(model, Kind::Random, &["third"]);
    }
}

#[test]
fn a_test_that_nearly_always_fails_is_not_broken_while_its_message_varies() {
    let behaviour = |run: &Run| match run.draw("draw") {
        0.95.. => Status::Passed,
        drawn => Status::Failed(Thrown::new("AssertionError", format!("expected {drawn:.2} to be above 0.95"))),
    };
    assert_cause(|seed| Model::new(seed, behaviour).touching(Source::Random, &["draw"]), Kind::Random, &["draw"]);
}

#[test]
fn a_seed_is_proved_in_few_runs_and_its_replay_holds_nothing_else() {
    let model = |seed| Model::new(seed, |run| fails_if(run.draw("draw") < 0.4)).touching(Source::Random, &["draw"]);
    for found in assert_cause(model, Kind::Random, &["draw"]) {
        assert!(found.total_runs <= 70 && !found.latent, "{found:?}");
        assert!(matches!(&found.replay.unwrap()[..], [flag, _] if flag == "--seed"));
    }
}

#[test]
fn a_neighbour_that_only_advances_a_private_generator_is_no_polluter() {
    for rate in [0.1, 0.3] {
        let shifted = move |run: &Run| fraction((run.draw("import").to_bits(), run.before.len())) < rate;
        let model = |seed| {
            Model::new(seed, move |run| fails_if(shifted(run))).touching(Source::Random, &["import"]).in_file("a b t c")
        };
        assert_cause(model, Kind::Random, &["import"]);
    }
}

#[test]
fn a_calendar_bug_is_latent_and_both_its_halves_are_over_a_year_ahead() {
    let is_new_years_eve =
        |run: &Run| run.now().to_zoned_datetime(TimeZone::UTC).strftime("%m-%d").to_string() == "12-31";
    let model = |seed| Model::new(seed, move |run| fails_if(is_new_years_eve(run))).touching_everything();
    for found in assert_cause(model, Kind::Clock, &["now"]) {
        let witness = found.witness.unwrap();
        let (failing, passing) = (witness.failing.setting, witness.passing.setting);
        assert!(found.latent && failing.seed == passing.seed && passing.clock > failing.clock);
        assert!(failing.clock.unwrap().duration_since(found.started_at).as_hours() > 365 * 24);
    }
}

#[test]
fn a_test_that_fails_all_of_today_is_not_broken() {
    let weekday = |instant: jiff::Timestamp| instant.to_zoned_datetime(TimeZone::UTC).weekday();
    let model = |seed| {
        Model::new(seed, move |run| fails_if(weekday(run.now()) == weekday(super::model::START))).touching_everything()
    };
    assert!(assert_cause(model, Kind::Clock, &["now"]).iter().all(|found| !found.latent));
}

#[test]
fn the_clock_as_data_is_not_taken_for_a_seed() {
    let model = |seed| Model::new(seed, |run| fails_if(fraction(run.now()) < 0.15)).touching_everything();
    assert_cause(model, Kind::Clock, &["now"]);
}

#[test]
fn a_tie_is_narrowed_to_the_read_that_matters() {
    let ties = |run: &Run| matches!(&run.trial.setting.reads, Some(Reads::SameMs { calls }) if calls.contains(&"second.1".into()));
    let model = |seed| {
        let mut model =
            Model::new(seed, move |run| fails_if(ties(run))).touching(Source::Clock, &["first", "second", "third"]);
        model.trace.clock_reads[1..].iter_mut().for_each(|read| read.gap_ms = Some(0.2));
        model
    };
    assert_cause(model, Kind::Clock, &["second"]);
}

#[test]
fn a_zone_is_tried_unless_the_project_sets_its_own() {
    let is_west = |run: &Run| run.trial.setting.zone.as_ref().is_some_and(|zone| zone.starts_with("America"));
    let model = |seed| Model::new(seed, move |run| fails_if(is_west(run))).touching_everything();
    assert_cause(model, Kind::TimeZone, &[]);
    let mut pinned = model(0);
    pinned.trace.zone = Some("UTC".into());
    assert_eq!(pinned.diagnose().kind, None);
    assert!(pinned.trials.iter().all(|trial| trial.setting.zone.is_none()));
}

#[test]
fn a_test_that_passes_only_in_utc_is_not_broken_in_any_zone() {
    let model = |seed| {
        let mut model = Model::new(seed, |run| fails_if(run.trial.setting.zone.as_deref() != Some("UTC")));
        model.subject.local_zone = TimeZone::fixed(jiff::tz::offset(1));
        model.touching_everything()
    };
    assert_cause(model, Kind::TimeZone, &[]);
}

#[test]
fn the_late_operation_is_found_however_often_the_race_is_lost() {
    for rate in [0.0, 0.3, 0.97] {
        let loses = move |run: &Run| run.is_late("write.1") || (!run.is_prompt() && run.outside < rate);
        assert_cause(
            |seed| Model::new(seed, move |run| fails_if(loses(run))).touching_everything(),
            Kind::Race,
            &["write"],
        );
    }
}

#[test]
fn a_race_that_only_a_warm_process_loses_is_not_order() {
    let loses = |run: &Run| run.is_late("write.1") || (!run.is_prompt() && !run.before.is_empty());
    assert_cause(
        |seed| Model::new(seed, move |run| fails_if(loses(run))).touching_everything(),
        Kind::Race,
        &["write"],
    );
}

#[test]
fn a_polluter_is_not_hidden_by_a_latent_race_on_the_same_line() {
    let model =
        |seed| Model::new(seed, |run| fails_if(run.is_late("write.1") || run.follows("b"))).touching_everything();
    assert_cause(model, Kind::Polluter, &["b"]);
}

#[test]
fn a_timeout_counts_on_a_slower_machine() {
    let times_out = |run: &Run| match run.trial.setting.pace {
        Some(Pace::Slowdown { .. }) => {
            Status::Failed(crate::model::Thrown::new("Error", "test timed out after 2000ms".into()))
        }
        _ => Status::Passed,
    };
    assert_cause(|seed| Model::new(seed, times_out), Kind::Load, &["The test that runs out of time"]);
}

#[test]
fn exactly_the_polluters_are_named_wherever_they_are_declared() {
    let both =
        |seed| Model::new(seed, |run| fails_if(run.follows("b") && run.follows("f"))).in_file("a b c d e f g t h");
    assert_cause(both, Kind::Polluter, &["b", "f"]);
    let later = |seed| Model::new(seed, |run| fails_if(run.follows("c"))).touching_everything();
    assert!(assert_cause(later, Kind::Polluter, &["c"]).iter().all(|found| found.latent));
}

#[test]
fn a_polluter_that_is_usually_cleaned_up_after_is_found() {
    let is_dirty = |run: &Run| {
        run.before.iter().rfind(|name| ["p", "c", "d"].contains(&name.as_str())).is_some_and(|last| last == "p")
    };
    assert_cause(
        |seed| Model::new(seed, move |run| fails_if(is_dirty(run))).in_file("d p c t e"),
        Kind::Polluter,
        &["p"],
    );
}

#[test]
fn a_neighbour_that_pollutes_by_chance_is_order_not_random() {
    for target_draws in [&[][..], &["draw"]] {
        let model = |seed| {
            let mut model =
                Model::new(seed, |run| fails_if(run.follows("b") && run.draw("b") < 0.4)).in_file("a b c t");
            model.trace.neighbour_sources.push(Source::Random);
            model.touching(Source::Random, target_draws)
        };
        assert_cause(model, Kind::Polluter, &["b"]);
    }
}

#[test]
fn a_test_that_needs_another_fails_alone_in_its_witness() {
    for file in ["a b t", "a t b"] {
        let model = |seed| Model::new(seed, |run| fails_if(!run.follows("b"))).in_file(file);
        for found in assert_cause(model, Kind::NeedsSetup, &["b"]) {
            assert_eq!((found.witness.unwrap().failing.setting.order, found.latent), (Order::Alone, file == "a b t"));
        }
    }
}

#[test]
fn needing_another_test_does_not_hide_a_rare_flake() {
    // No run of the four conditions fails in its place.
    let behaviour =
        |run: &Run| if run.follows("a") { fails_if(run.index > 40 && run.draw("draw") < 0.3) } else { fails_at(2) };
    assert_cause(|seed| Model::new(seed, behaviour).touching_everything(), Kind::Random, &["draw"]);
    let stable = |seed| Model::new(seed, |run| fails_if(!run.follows("a"))).touching_everything();
    assert!(assert_cause(stable, Kind::NeedsSetup, &["a"]).iter().all(|found| found.latent));
}

#[test]
fn a_test_that_needs_its_place_and_has_no_neighbours_is_searched_there() {
    let behaviour = |run: &Run| match run.trial.setting.order {
        Order::Declared => fails_if(run.draw("draw") < 0.4),
        _ => fails_at(2),
    };
    assert_cause(|seed| Model::new(seed, behaviour).touching(Source::Random, &["draw"]), Kind::Random, &["draw"]);
}

#[test]
fn a_flake_is_found_behind_a_failure_that_only_a_warm_runner_has() {
    let behaviour = |run: &Run| if run.trial.is_fresh { fails_if(run.draw("draw") < 0.4) } else { fails_at(2) };
    assert_cause(|seed| Model::new(seed, behaviour).touching(Source::Random, &["draw"]), Kind::Random, &["draw"]);
}

#[test]
fn a_neighbour_that_draws_while_the_target_runs_is_held_by_a_seed() {
    let model = |seed| {
        let behaviour = |run: &Run, trace: &mut Trace| {
            trace.sites.retain(|_| run.follows("a"));
            fails_if(run.follows("a") && run.draw("draw") < 0.7)
        };
        Model::tracing(seed, behaviour).touching(Source::Random, &["draw"]).in_file("a t")
    };
    assert_cause(model, Kind::Polluter, &["a"]);
}

#[test]
fn a_test_that_cannot_run_alone_is_searched_in_its_place() {
    let behaviour = |run: &Run| if run.follows("a") { fails_if(run.draw("draw") < 0.5) } else { fails_at(2) };
    let model = |seed| Model::new(seed, behaviour).touching_everything();
    for found in assert_cause(model, Kind::Random, &["draw"]) {
        assert_eq!(found.witness.unwrap().failing.setting.order, Order::Declared);
    }
}

#[test]
fn the_reported_failure_chooses_between_two_latent_ones() {
    let behaviour = |run: &Run| if run.follows("c") { fails_at(2) } else { fails_if(run.is_late("read.1")) };
    let model = |seed| {
        let mut model = Model::new(seed, behaviour).touching_everything();
        model.report("AssertionError: no\n    at /ci/a.js:2:5");
        model
    };
    assert!(assert_cause(model, Kind::Polluter, &["c"]).iter().all(|found| !found.latent));
}

#[test]
fn a_date_that_has_passed_is_found_to_the_day() {
    for (days, day) in [(0, "9 June 2026"), (1, "8 June 2026"), (400, "5 May 2025"), (5000, "30 September 2012")] {
        let expiry = START - jiff::SignedDuration::from_hours(24 * days + 1);
        let model = |seed| Model::new(seed, move |run| fails_if(run.now() > expiry)).touching_everything();
        for found in assert_cause(model, Kind::Clock, &["now"]) {
            assert!(found.remediation.starts_with(&format!("It began to fail on {day}:")), "{}", found.remediation);
        }
    }
}

#[test]
fn pending_work_is_the_cause_only_if_the_test_passes_without_it() {
    let model = |seed, is_harmless: bool| {
        let mut model = Model::new(seed, move |run| {
            fails_if(run.follows("a") && (is_harmless || !matches!(run.trial.variation, Some(Variation::WithoutLeaks))))
        });
        model = model.touching(Source::Timer, &["poll"]).in_file("a t");
        let (test, site) = (model.subject.test.id.clone(), model.trace.sites.remove(0));
        model.trace =
            Trace { leaks: vec![Leak { test, site }], neighbour_sources: vec![Source::Timer], ..Trace::default() };
        model
    };
    assert_cause(|seed| model(seed, true), Kind::Polluter, &["a"]);
    assert_cause(|seed| model(seed, false), Kind::LeakedAsync, &["a", "poll"]);
}

#[test]
fn a_failure_that_only_mentions_a_timeout_counts() {
    let behaviour = |run: &Run| match run.is_late("read.1") {
        true => Status::Failed(Thrown::new("Error", "the timeout was never loaded".into())),
        false => Status::Passed,
    };
    assert_cause(|seed| Model::new(seed, behaviour).touching(Source::Operation, &["read"]), Kind::Race, &["read"]);
}

#[test]
fn a_test_that_passed_only_within_one_year_is_found_too() {
    let behaviour = |run: &Run| match run.now().to_zoned_datetime(TimeZone::UTC).year() {
        2022 => Status::Passed,
        year => Status::Failed(Thrown::new("AssertionError", format!("expected {year} to be 2022"))),
    };
    let model = |seed| Model::new(seed, behaviour).touching(Source::Clock, &["now"]);
    assert!(assert_cause(model, Kind::Clock, &["now"])[0].remediation.contains("on 1 January 2023"));
}

#[test]
fn an_error_that_quotes_the_drawn_value_is_one_failure() {
    let behaviour = |run: &Run| match fails_if(run.draw("draw") < 0.3) {
        Status::Failed(error) => Status::Failed(Thrown {
            name: "Error".into(),
            message: format!("no item {:.3}", run.draw("draw")),
            ..error
        }),
        passed => passed,
    };
    assert_cause(|seed| Model::new(seed, behaviour).touching(Source::Random, &["draw"]), Kind::Random, &["draw"]);
}

#[test]
fn a_neighbour_that_sometimes_ends_the_process_does_not_stop_the_diagnosis() {
    let behaviour = |run: &Run| match run.follows("a") && !run.index.is_multiple_of(3) {
        true => Status::Void("the runner ended early".into()),
        false => fails_if(run.draw("draw") < 0.4),
    };
    assert_cause(
        |seed| Model::new(seed, behaviour).touching(Source::Random, &["draw"]).in_file("a t"),
        Kind::Random,
        &["draw"],
    );
}
