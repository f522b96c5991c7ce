//! Sifts of a modelled file.

use std::time::Duration;

use jiff::tz::TimeZone;

use super::*;
use crate::diagnose::tests::model::{Model, SEEDS, START, fails_if, fraction};
use crate::diagnose::{Outcome, Status};
use crate::model::{DelayKind, Mode, Order, Result, Runner, Source, TestId, Thrown, Trace};

/// Begins the reason of a run that was kept from doing harm.
const HARM: &str = "harm: ";

struct Test {
    trace: Trace,
    ms: u64,
    /// Given the round, and the numbers of the tests that ran first.
    behaviour: fn(&Round, &[usize]) -> Status,
}

#[derive(Default)]
struct File {
    tests: Vec<Test>,
    elapsed: Duration,
    busy_factor: u32,
}

fn test(source: Option<Source>, behaviour: fn(&Round, &[usize]) -> Status) -> Test {
    let model = Model::new(0, |_| Status::Passed);
    Test { trace: source.map(|it| model.touching(it, &["a", "b"]).trace).unwrap_or_default(), ms: 1, behaviour }
}

fn stable(source: Option<Source>) -> Test {
    test(source, |_, _| Status::Passed)
}

impl Rounds for File {
    fn run(&mut self, round: &Round) -> Result<Vec<(TestId, Outcome)>> {
        let order: Vec<usize> = match &round.setting.order {
            Order::After { tests } => tests.iter().map(|it| TestId::from(it.clone()).name.parse().unwrap()).collect(),
            _ => (0..self.tests.len()).collect(),
        };
        self.elapsed += Duration::from_millis(10) * self.busy_factor;
        let mut has_crashed = false;
        let outcomes = order.iter().enumerate().map(|(at, &number)| {
            let Test { trace, ms, behaviour } = &self.tests[number];
            let status = if has_crashed { Status::Void("not run".into()) } else { behaviour(round, &order[..at]) };
            let duration = Duration::from_millis(if has_crashed { 0 } else { *ms }) * self.busy_factor;
            has_crashed |= status.failure().is_some_and(|it| it.name == "Crash");
            self.elapsed += duration;
            let harm =
                if let Status::Void(reason) = &status { reason.strip_prefix(HARM).map(String::from) } else { None };
            let id = TestId { name: number.to_string(), file: "a.js".into(), occurrence: 0 };
            (
                id,
                Outcome {
                    status,
                    neighbours: Vec::new(),
                    duration,
                    trace: Trace { harm, ..trace.clone() },
                    is_fork: true,
                },
            )
        });
        Ok(outcomes.collect())
    }

    fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

fn terms(entropy: u64) -> Terms<'static> {
    Terms {
        runner: Runner::Node,
        mode: Mode::Default,
        depth: Depth::Brief,
        is_edited: &|_| true,
        min_margin: 10,
        has_fast_clock: true,
        busy_factor: 1.0,
        now: START,
        local_zone: TimeZone::UTC,
        inherited_zone: None,
        entropy,
    }
}

fn sifted_on(terms: &Terms, tests: Vec<Test>) -> (Sifted, Duration) {
    let mut file = File { tests, busy_factor: terms.busy_factor as u32, ..File::default() };
    let mut sifted = Sifted::default();
    sift(&mut file, terms, &mut sifted).unwrap();
    (sifted, file.elapsed)
}

fn sifted(tests: Vec<Test>, entropy: u64) -> (Sifted, Duration) {
    sifted_on(&terms(entropy), tests)
}

fn leads(tests: Vec<Test>, entropy: u64) -> Vec<String> {
    let mut names = Vec::from_iter(sifted(tests, entropy).0.leads.into_iter().map(|lead| lead.test.name));
    names.sort();
    names
}

#[test]
fn each_input_gives_its_lead_and_a_stable_test_gives_none() {
    for seed in SEEDS {
        let mut overlapping = stable(Some(Source::Operation)).trace;
        overlapping.moments.swap(1, 2);
        (0..).zip(&mut overlapping.moments).for_each(|(at, moment)| moment.at_ms = f64::from(at));
        let is_late = |round: &Round, _: &[usize]| {
            let mut delays = round.schedules.iter().flat_map(|(_, delays)| delays);
            fails_if(delays.any(|it| it.kind == DelayKind::Late && it.call.as_str() == "a.1"))
        };
        let tests = vec![
            test(Some(Source::Random), |round, _| fails_if(round.setting.seed.is_some_and(|it| fraction(it) < 0.4))),
            test(Some(Source::Clock), |round, _| {
                fails_if(round.setting.clock.is_some_and(|it| it.to_string().contains("-01-31")))
            }),
            test(None, |round, _| fails_if(round.setting.zone.is_some())),
            test(None, |_, before| fails_if(before.contains(&7))),
            Test { trace: overlapping, ..test(None, is_late) },
            stable(Some(Source::Random)),
            stable(Some(Source::Timer)),
            stable(None),
        ];
        assert_eq!(leads(tests, seed), ["0", "1", "2", "3", "4"]);
    }
}

#[test]
fn a_test_that_fails_at_every_shifted_instant_is_no_lead() {
    let expires = test(Some(Source::Clock), |round, _| fails_if(round.setting.clock.is_some()));
    assert!(leads(vec![expires], 0).is_empty());
}

#[test]
fn a_crash_does_not_hide_the_tests_after_it() {
    let crashes = test(None, |_, _| Status::Failed(Thrown::new("Crash", String::new())));
    let (sifted, _) = sifted(vec![crashes, stable(None), test(None, |_, _| fails_if(true))], 0);
    let leads = Vec::from_iter(sifted.leads.iter().map(|lead| (&*lead.test.name, lead.is_natural)));
    assert_eq!((leads, sifted.tests, sifted.unrun.len()), (vec![("0", true), ("2", true)], 3, 0));
}

#[test]
fn tests_that_touch_nothing_take_three_rounds_and_slow_ones_a_few_runs() {
    assert_eq!(sifted(vec![stable(None), stable(None)], 0).0.rounds, 3);
    let slow = (0..10).map(|_| Test { ms: 200, ..stable(Some(Source::Random)) });
    assert!(sifted(slow.collect(), 0).1 <= Duration::from_millis(2010) * 7);
}

#[test]
fn a_test_that_could_do_harm_costs_the_others_no_zone_and_itself_no_seed() {
    let harmful = |round: &Round, _: &[usize]| match (&round.setting.zone, round.setting.clock) {
        (None, None) => fails_if(round.setting.seed.is_some_and(|seed| fraction(seed) < 0.5)),
        _ => Status::Void(format!("{HARM}delete a")),
    };
    for seed in SEEDS {
        let mut first = test(Some(Source::Random), harmful);
        first.trace.sites.extend(stable(Some(Source::Clock)).trace.sites);
        let in_the_west = test(None, |round, _| {
            let has_first = matches!(&round.setting.order, Order::After { tests } if tests.len() == 3);
            fails_if(round.setting.zone.is_some() && !has_first)
        });
        let (found, _) = sifted(vec![first, in_the_west, stable(Some(Source::Clock))], seed);
        assert_eq!((found.barred.len(), found.leads.len()), (1, 2), "seed {seed}");
    }
}

fn with_margins() -> Vec<Test> {
    vec![
        test(Some(Source::Timer), |round, _| fails_if(round.setting.slowdown() >= 7)),
        test(Some(Source::Timer), |round, _| fails_if(round.setting.slowdown() >= 20)),
        test(Some(Source::Timer), |round, _| fails_if(round.setting.slowdown() >= 70)),
        stable(Some(Source::Timer)),
    ]
}

#[test]
fn margins_are_listed_and_only_one_below_the_least_is_a_lead() {
    let (found, _) = sifted(with_margins(), 0);
    let margins = Vec::from_iter(found.margins.iter().map(|it| (it.margin.passes_at, it.margin.fails_at.unwrap())));
    assert_eq!(margins, [(1, 10), (10, 30), (30, 100)]);
    let leads = |min_margin| sifted_on(&Terms { min_margin, ..terms(0) }, with_margins()).0.leads.len();
    assert_eq!([1, 5, 10, 25, 100].map(leads), [0, 0, 1, 2, 3]);
}

#[test]
fn a_busy_machine_gets_the_same_rounds() {
    let rounds = |busy_factor| {
        let tests = vec![Test { ms: 4, ..stable(Some(Source::Random)) }];
        sifted_on(&Terms { busy_factor, ..terms(0) }, tests).0.rounds
    };
    assert_eq!([rounds(4.0), rounds(8.0)], [rounds(1.0); 2]);
}

#[test]
fn an_edited_test_that_fails_one_time_in_seven_is_found_even_in_fast_mode() {
    let draws = |round: &Round, _: &[usize]| fails_if(round.setting.seed.is_some_and(|it| fraction(it) < 0.15));
    let found = (0..200).filter(|&seed| {
        let terms = Terms { depth: Depth::Thorough, mode: Mode::Fast, ..terms(seed) };
        !sifted_on(&terms, vec![Test { ms: 200, ..test(Some(Source::Random), draws) }]).0.leads.is_empty()
    });
    assert!(found.count() >= 196);
}
