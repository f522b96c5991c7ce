//! The analysis, from runs written as a letter per result.

use proptest::prelude::*;

use super::analysis::FlakeKind;
use super::*;
use crate::junit::{self, TestResult, TestStatus};

/// `.` passes, `s` is skipped, `r` passes on retry, `?` fails with no message, and a digit fails in that way.
fn result(id: &str, letter: char) -> TestResult {
    let status = match letter {
        '.' | 'r' => TestStatus::Passed,
        's' => TestStatus::Skipped,
        _ => TestStatus::Failed,
    };
    let message = letter.is_ascii_digit().then(|| format!("got {letter}"));
    TestResult { id: id.into(), status, message, passed_on_retry: letter == 'r', ..TestResult::default() }
}

/// A letter per run for each test, and `_` where it is absent.
pub fn runs(tests: &[(&str, &str)]) -> Vec<Run> {
    let run = |index: usize| {
        let letters = tests.iter().map(|(id, letters)| (id, letters.as_bytes()[index] as char));
        let results = letters.filter(|(_, letter)| *letter != '_').map(|(id, letter)| result(id, letter)).collect();
        Run { run: index as u64 + 1, results, exit_code: None }
    };
    (0..tests[0].1.len()).map(run).collect()
}

fn changed(letters: &str, change: impl Fn(u64, &mut TestResult)) -> Analysis {
    let mut runs = runs(&[("a", letters)]);
    for Run { run, results, .. } in &mut runs {
        results.iter_mut().for_each(|result| change(*run, result));
    }
    analyse(&runs)
}

fn flake(letters: &str) -> Flake {
    changed(letters, |_, _| {}).flakes.remove(0)
}

fn counts(flakes: &[Flake]) -> Vec<(&str, usize, usize)> {
    flakes.iter().map(|flake| (&*flake.id, flake.failed, flake.total)).collect()
}

#[test]
fn the_kind_follows_from_the_ways_and_the_order_of_the_failures() {
    use FlakeKind::*;
    for (letters, kind) in [
        ("1..12...1.", Race),
        ("1..11...1.", SharedState),
        ("...1111...", LeakedState),
        ("...1234...", LeakedState),
        ("...111....", SharedState),
        ("....1.....", Unknown),
        ("?..?..?...", Unknown),
        ("?..1..?...", Unknown),
        ("?..1..1...", SharedState),
    ] {
        assert_eq!(flake(letters).kind, kind, "{letters}");
    }
}

#[test]
fn noise_is_one_way_to_fail_and_another_line_is_another() {
    let ports = changed("1.1", |run, result| result.message = Some(format!("ECONNREFUSED 127.0.0.1:400{run}")));
    let first = FailureCount { message: "ECONNREFUSED 127.0.0.1:4001".into(), count: 2, site: None };
    assert_eq!(ports.flakes[0].failures, [first]);
    assert_eq!(changed("1.1", |run, result| result.site = Some(format!("a.py:{run}"))).flakes[0].failures.len(), 2);
}

#[test]
fn flakes_come_worst_first_and_broken_tests_apart() {
    let analysis = analyse(&runs(&[("rare", "1..."), ("never", "1212"), ("often", "1.11"), ("fine", "....")]));
    assert_eq!(counts(&analysis.flakes), [("often", 3, 4), ("rare", 1, 4)]);
    assert_eq!((counts(&analysis.broken), analysis.tests), (vec![("never", 4, 4)], 4));
}

#[test]
fn absent_and_skipped_are_not_passed() {
    let analysis = analyse(&runs(&[("a", "1_s."), ("b", "1_s1"), ("c", "ssss")]));
    assert_eq!((counts(&analysis.flakes), counts(&analysis.broken)), (vec![("a", 1, 2)], vec![("b", 2, 2)]));
    assert!(analysis.warnings[0].starts_with("Some runs did not list 2 tests"));
}

#[test]
fn a_pass_on_retry_is_a_flake_even_in_every_run() {
    let flake = flake("rr1");
    assert_eq!((flake.failed_runs, flake.retried_runs), (vec![1, 2, 3], vec![1, 2]));
}

#[test]
fn a_hook_counts_against_every_run() {
    let hook = |letters| changed(letters, |_, result| result.outside_test = true);
    assert_eq!(counts(&hook("1__1_").flakes), [("a", 2, 5)]);
    assert_eq!(counts(&hook("11").broken), [("a", 2, 2)]);
}

#[test]
fn a_parent_does_not_repeat_its_subtests_flake() {
    let analysis = changed("?.?", |_, result| result.failed_by_subtest = result.status == TestStatus::Failed);
    assert!(analysis.flakes.is_empty() && analysis.broken.is_empty());
}

#[test]
fn an_exit_code_counts_only_where_no_test_explains_it() {
    let exiting = |codes: [i64; 4]| {
        let runs = runs(&[("a", "1...")]).into_iter().zip(codes);
        analyse(&runs.map(|(run, code)| Run { exit_code: Some(code), ..run }).collect::<Vec<_>>())
    };
    assert_eq!(counts(&exiting([1, 0, 0, 0]).flakes), [("a", 1, 4)]);
    assert_eq!(counts(&exiting([1, 0, 2, 0]).flakes), [(analysis::COMMAND_ID, 1, 3), ("a", 1, 4)]);
    assert_eq!(counts(&exiting([1, 1, 1, 1]).broken), [(analysis::COMMAND_ID, 3, 3)]);
}

#[test]
fn two_tests_of_one_name_are_not_one_flake_even_when_they_swap_places() {
    let analysis = analyse(&runs(&[("a", "1.1."), ("a", ".1.1")]));
    assert_eq!((counts(&analysis.flakes), counts(&analysis.broken)), (vec![], vec![("a", 4, 4)]));
    assert!(analysis.warnings[0].starts_with("2 tests are called \"a\""));

    let analysis = analyse(&runs(&[("a", "2..2"), ("a", "1111")]));
    assert_eq!(counts(&analysis.flakes), [("a", 2, 4)]);
    assert_eq!(analysis.flakes[0].failures[0].message, "got 2");
}

#[test]
fn the_timeout_hint_needs_a_failure_that_is_slow_in_both_senses() {
    let hints = |failure: f64, pass: f64| {
        let analysis = changed("1..", |run, result| result.duration_ms = Some(if run == 1 { failure } else { pass }));
        advise(&analysis.flakes[0]).contains("timeout")
    };
    assert_eq!([hints(5000.0, 40.0), hints(1.2, 0.05), hints(5000.0, 4000.0)], [true, false, false]);
}

#[test]
fn only_a_javascript_test_gets_a_watch_command() {
    let watch = |file: &str| changed("1.", |_, result| result.file = Some(file.into())).flakes.remove(0).watch;
    assert_eq!(watch("/home/ci/shop/test/a.test.ts").unwrap(), ["watch", "a", "--file", "test/a.test.ts"]);
    assert_eq!(watch(std::path::absolute("a.test.js").unwrap().to_str().unwrap()).unwrap()[3], "a.test.js");
    assert_eq!(watch("spec/a_spec.rb"), None);
    let playwright = "<testsuites id=''><testsuite><testcase classname='a.spec.js' name='a'/></testsuite></testsuites>";
    assert!(junit::parse(playwright).unwrap()[0].can_be_watched());
}

#[test]
fn a_threshold_is_reached_by_a_rate_equal_to_it() {
    let flake = Flake { failed: 7, total: 100, ..Flake::default() };
    assert!(flake.reaches(7.0) && !flake.reaches(7.01));
}

#[test]
fn the_missable_rate_passes_every_run_one_time_in_twenty() {
    let rate = analyse(&runs(&[("a", "..........")])).missable_rate;
    assert!(((1.0 - rate).powi(10) - 0.05).abs() < 1e-12);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_counts_are_those_of_the_runs(letters in "[.12?rs_]{1,150}") {
        let analysis = analyse(&runs(&[("a", &letters)]));
        let failed: Vec<u64> = (1..).zip(letters.chars()).filter(|(_, it)| "12?r".contains(*it)).map(|(run, _)| run).collect();
        let found: Vec<_> = analysis.flakes.iter().chain(&analysis.broken).collect();
        prop_assert_eq!(found.len(), usize::from(!failed.is_empty()));
        for flake in found {
            prop_assert_eq!(flake.total, letters.replace(['s', '_'], "").len());
            prop_assert_eq!(flake.failures.iter().map(|way| way.count).sum::<usize>(), failed.len());
            prop_assert_eq!(&flake.failed_runs, &failed);
            prop_assert_eq!(analysis.broken.is_empty(), letters.contains(['.', 'r']));
        }
    }

    #[test]
    fn the_order_in_which_runs_are_read_changes_nothing(letters in prop::array::uniform3("[.123?rs_]{12}"), seed: u64) {
        let mut runs = runs(&[("a", &letters[0]), ("a", &letters[1]), ("b", &letters[2])]);
        let in_order = analyse(&runs);
        fastrand::Rng::with_seed(seed).shuffle(&mut runs);
        prop_assert_eq!(analyse(&runs), in_order);
    }
}

#[test]
fn the_same_failure_has_one_signature_in_two_real_runs() {
    let pairs: Vec<_> =
        junit::tests::runners().into_iter().filter(|folder| folder.join("run-2.xml").exists()).collect();
    assert!(pairs.len() >= 10);
    for folder in pairs {
        let paths = ["run-1.xml", "run-2.xml"].map(|name| folder.join(name));
        let analysis = analyse_paths(&paths, &Default::default()).unwrap();
        let in_full =
            |run| Run { run, results: junit::read_path(&paths[run as usize - 1]).unwrap().results, exit_code: None };
        assert_eq!(analysis, analyse(&[1, 2].map(in_full)));
        assert!(!analysis.broken.is_empty(), "{folder:?}");
        assert_eq!(analysis.broken.iter().find(|test| test.failures.len() > 1 || test.total < 2), None);
        assert_eq!(analysis.flakes.iter().find(|test| test.retried_runs != [1, 2]), None);
    }
}

#[test]
fn tests_that_fail_in_the_same_runs_are_linked_unless_chance_would_do_it() {
    let links = |tests: &[(&str, &str)]| {
        Vec::from_iter(analyse(&runs(tests)).flakes.into_iter().map(|it| it.fails_with.concat()))
    };
    assert_eq!(links(&[("a", "1..1...1.."), ("b", "2..2...2.."), ("c", ".1..1...1.")]), ["b", "a", ""]);
    assert_eq!(links(&[("a", ".1..."), ("b", ".2...")]), ["", ""]);
}

#[test]
fn one_repeated_failure_is_no_sign_of_order() {
    assert!(!advise(&flake("1..1...1..")).contains("order"));
}
