//! The tests that run before the target.

use jiff::SignedDuration;

use crate::diagnose::confirm::{Finding, Pair, confirm};
use crate::diagnose::lab::{Lab, Seen, Step};
use crate::diagnose::minimise::minimise;
use crate::diagnose::natural::Tendency;
use crate::diagnose::statistics::one_sided_chance;
use crate::diagnose::trials::Trial;
use crate::diagnosis::{Kind, Mode};
use crate::project::Runner;
use crate::setting::{Order, Pace, Setting};
use crate::test_id::TestId;
use crate::trace::{CallSite, Source};

/// Looked at after every run, so it is well below the usual 0.05.
const GATE_CHANCE: f64 = 0.002;
const SHUFFLES: usize = 10;
const LEAK_DELAYS_MS: [u32; 3] = [5, 25, 100];

/// What neighbours would have to change the outcome to. None if the test both passes and fails alone: that is not order.
fn effect(lab: &Lab) -> Option<Seen> {
    match lab.natural.tendency(&Order::Alone) {
        Tendency::Passes => Some(Seen::Failed),
        Tendency::Fails => Some(Seen::Passed),
        Tendency::Mixed | Tendency::FailsOtherwise => None,
    }
}

fn after(tests: &[TestId]) -> Order {
    Order::After { tests: tests.to_vec() }
}

/// Of the baseline's runs: those that showed the effect, and all of them.
fn baseline_sample(lab: &Lab, effect: Seen) -> (u32, u32) {
    let (passed, failed) = lab.natural.counts(&Order::Declared);
    (if effect == Seen::Failed { failed } else { passed }, passed + failed)
}

pub fn matters_in_the_screen(lab: &Lab) -> bool {
    effect(lab).is_some_and(|effect| baseline_sample(lab, effect).0 > 0)
}

/// Looks among the tests that usually run first.
pub fn search_usual(lab: &mut Lab) -> Step<Option<Finding>> {
    let Some(effect) = effect(lab) else { return Ok(None) };
    let mut tests = neighbours(lab)?;
    tests.retain(|test| test.name.is_empty());
    tests.extend(lab.usual_neighbours.iter().cloned());
    if tests.is_empty() {
        return Ok(None);
    }
    lab.begin("trying its usual neighbours");
    let sample = baseline_sample(lab, effect);
    prove(lab, &tests, &Order::Declared, effect, sample)
}

/// Looks among the orders that a shuffle could produce.
pub fn search_others(lab: &mut Lab) -> Step<Option<Finding>> {
    if effect(lab).is_none() || lab.context != Order::Alone {
        return Ok(None);
    }
    let all = neighbours(lab)?;
    let mut attempts = 0;
    for (index, tests) in orders(lab, &all).into_iter().enumerate() {
        lab.begin("trying other orders");
        let Some(effect) = effect(lab).filter(|_| attempts < 2) else { break };
        // The first run also tells what the neighbours touch.
        let trial = Trial { is_probe: index == 0, ..Setting::in_order(after(&tests)).into() };
        if lab.see_trial(&trial)? == effect {
            attempts += 1;
            if let Some(finding) = prove(lab, &tests, &after(&tests), effect, (1, 1))? {
                return Ok(Some(finding));
            }
        }
    }
    Ok(None)
}

fn neighbours(lab: &mut Lab) -> Step<Vec<TestId>> {
    lab.trials.neighbours().map_err(|error| lab.stop_for(error))
}

/// All the others first; then, because one test may clean up after another, single tests and shuffles.
fn orders(lab: &mut Lab, all: &[TestId]) -> Vec<Vec<TestId>> {
    if all.is_empty() {
        return Vec::new();
    }
    let most = lab.budget.candidates as usize;
    let mut orders = vec![all.to_vec(), all.iter().rev().cloned().collect()];
    orders.extend(lab.facts_in(&Order::Declared).unsettled.iter().take(most / 3).map(|test| vec![test.clone()]));
    let mut singles: Vec<_> = all.iter().filter(|test| !test.name.is_empty()).map(|test| vec![test.clone()]).collect();
    lab.rng.shuffle(&mut singles);
    singles.sort_by_key(|single| single[0].file != lab.subject.test.id.file);
    orders.extend(singles.into_iter().take(most * 2 / 3));
    let mut seen = std::collections::HashSet::new();
    orders.retain(|order| seen.insert(order.clone()));
    // These are also the repeats that show a neighbour which only sometimes pollutes.
    for _ in 0..SHUFFLES.min(most) {
        let mut order = all.to_vec();
        lab.rng.shuffle(&mut order);
        orders.push(order);
    }
    orders
}

/// `sample` counts the runs so far in `order` that showed the effect, and all of them.
fn prove(lab: &mut Lab, tests: &[TestId], order: &Order, effect: Seen, sample: (u32, u32)) -> Step<Option<Finding>> {
    let Some(is_steady) = is_more_than_luck(lab, order, effect, sample)? else { return Ok(None) };
    let Some(held) = steady_setting(lab, tests, effect, is_steady)? else { return Ok(None) };
    lab.begin("narrowing down the culprits");
    let with = |tests: &[TestId]| Setting { order: after(tests), ..held.clone() };
    let culprits = minimise(tests, |some| lab.holds(&with(some), effect, 1))?;
    let alone = Setting { order: Order::Alone, ..held.clone() };
    let (failing, passing) = if effect == Seen::Failed { (with(&culprits), alone) } else { (alone, with(&culprits)) };
    let Some(proof) = confirm(lab, Pair::new(failing, passing, describe))? else { return Ok(None) };
    // The runs meanwhile may have shown both outcomes alone.
    if self::effect(lab) != Some(effect) {
        return Ok(None);
    }
    let sites = if effect == Seen::Failed { leaks(lab, with(&culprits)) } else { Vec::new() };
    let kind = match effect {
        Seen::Failed if sites.is_empty() => Kind::Polluter,
        Seen::Failed => Kind::LeakedAsync,
        _ => Kind::NeedsSetup,
    };
    Ok(Some(Finding { culprits, ..proof.finding(kind, sites, advice(kind, lab.subject.runner)) }))
}

/// Under one seed, a neighbour that merely advances a library's private generator makes a perfect, false pair. So a
/// test that draws for itself must show the effect with nothing held, too often for luck, and never alone.
///
/// Returns whether the effect showed in every run, or None if it is not the order's.
fn is_more_than_luck(
    lab: &mut Lab,
    order: &Order,
    effect: Seen,
    (mut hits, mut runs): (u32, u32),
) -> Step<Option<bool>> {
    let alone = lab.facts_in(&Order::Alone);
    let has_own_luck = alone.touches(Source::Random) || alone.touches(Source::Clock);
    for _ in 0..lab.budget.draws / 2 {
        if self::effect(lab) != Some(effect) {
            return Ok(None);
        }
        let alone_runs = lab.natural.alone.tally().runs;
        if !has_own_luck || one_sided_chance(hits, runs, alone_runs) <= GATE_CHANCE {
            return Ok(Some(hits == runs));
        }
        hits += u32::from(lab.see(&Setting::in_order(order.clone()))? == effect);
        runs += 1;
        if alone_runs < runs || hits < runs {
            lab.see(&Setting::in_order(Order::Alone))?;
        }
    }
    Ok(None)
}

/// A setting under which `tests` have their effect every time.
fn steady_setting(lab: &mut Lab, tests: &[TestId], effect: Seen, seems_steady: bool) -> Step<Option<Setting>> {
    let plain = Setting::in_order(after(tests));
    // What a concurrent neighbour draws while the target runs is recorded as the target's.
    let target_draws =
        [&Order::Alone, &Order::Declared].iter().any(|order| lab.facts_in(order).touches(Source::Random));
    let draws = (target_draws || lab.neighbours_touch(Source::Random)) && !lab.has_seed_clash;
    let reads_clock = lab.neighbours_touch(Source::Clock) && lab.subject.mode != Mode::Safe;
    if seems_steady {
        let seeded = Setting { seed: draws.then(|| lab.new_seed()), ..plain.clone() };
        if lab.holds(&seeded, effect, 1)? {
            return Ok(Some(seeded));
        }
    }
    let mut paces = vec![None];
    if !lab.facts_in(&Order::Declared).unsettled.is_empty() && lab.natural.has_failed() {
        paces.extend(LEAK_DELAYS_MS.map(|ms| Some(Pace::LateNeighbours { ms })));
        paces.push(Some(Pace::Prompt));
    }
    let tries = if draws || reads_clock { lab.budget.draws as usize / 2 } else { paces.len() };
    for pace in paces.into_iter().cycle().take(tries) {
        let clock = reads_clock.then(|| lab.subject.started_at + SignedDuration::from_millis(lab.rng.i64(0..60_000)));
        let setting = Setting { seed: draws.then(|| lab.new_seed()), clock, pace, ..plain.clone() };
        if lab.holds(&setting, effect, 3)? {
            return Ok(Some(setting));
        }
    }
    Ok(None)
}

/// The culprits' timers and operations that come due while the target runs.
fn leaks(lab: &mut Lab, failing: Setting) -> Vec<CallSite> {
    if !lab.neighbours_touch(Source::Timer) && !lab.neighbours_touch(Source::Operation) {
        return Vec::new();
    }
    lab.reserve = 0;
    let outcome = lab.run(&Trial { is_probe: true, ..failing.into() });
    outcome.into_iter().flat_map(|outcome| outcome.trace.leaks).map(|leak| leak.site).collect()
}

fn describe(setting: &Setting) -> String {
    let name = |test: &TestId| {
        if test.name.is_empty() { format!("{} loaded", test.file) } else { format!("\"{}\"", test.name) }
    };
    match &setting.order {
        Order::After { tests } => format!("after {}", tests.iter().map(name).collect::<Vec<_>>().join(" and ")),
        _ => "alone".to_owned(),
    }
}

fn advice(kind: Kind, runner: Runner) -> String {
    let mocks = match runner {
        Runner::Jest => {
            " For a mock, use jest.resetAllMocks() or jest.restoreAllMocks(); clearAllMocks keeps its behaviour."
        }
        Runner::Vitest => {
            " For a mock, use vi.resetAllMocks() or vi.restoreAllMocks(); clearAllMocks keeps its behaviour."
        }
        Runner::Mocha => " For a stub, call sinon.restore().",
        Runner::Node => " For a mock, use t.mock, which restores itself.",
    };
    match kind {
        Kind::NeedsSetup => {
            "Move what that test sets up into beforeEach, or into this test, so that it passes alone.".to_owned()
        }
        Kind::LeakedAsync => {
            "Make the culprit await that call, or cancel it in afterEach, so that it ends with its test.".to_owned()
        }
        _ => format!("Reset the state that the culprit changes in beforeEach, or undo it in afterEach.{mocks}"),
    }
}
