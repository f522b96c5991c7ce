//! The tests that run before the target.

use std::collections::HashSet;

use fastrand::Rng;
use jiff::SignedDuration;

use crate::diagnose::evidence::{Evidence, Seen, score_of};
use crate::diagnose::explain::blame;
use crate::diagnose::explain::order::for_a_polluter;
use crate::diagnose::finding::{Finding, Found, Pair, Proof};
use crate::diagnose::lab::{Attempt, Lab, Stop, new_seed};
use crate::diagnose::leads::{always_shows, narrow};
use crate::diagnose::proof::prove;
use crate::diagnose::statistics::fisher;
use crate::diagnose::subject::Company;
use crate::diagnose::trials::Trial;
use crate::model::{Kind, Neighbour, Order, Pace, Search, Setting, Source};
use crate::runners::Isolation;

const SHUFFLES: usize = 10;
const MOST_FALSE_LEADS: usize = 2;
/// Looked at after every run, so it is well below the usual 0.05.
const GATE_CHANCE: f64 = 0.002;
const LEAK_DELAYS_MS: [u32; 3] = [5, 25, 100];
/// A test that is slowed is still running when a longer timer of its neighbour's falls due.
const LEAK_SLOWDOWNS: [u32; 2] = [4, 20];

/// Those that it has been seen to behave differently after.
pub fn usual(lab: &mut Lab) -> Found {
    let Some(effect) = lab.evidence.effect_of_order() else { return Ok(None) };
    let loading = lab.neighbours()?.into_iter().filter(Neighbour::is_loading);
    let tests = Vec::from_iter(loading.chain(lab.evidence.usual_neighbours().iter().cloned()));
    if tests.is_empty() {
        return Ok(None);
    }
    let Some(finding) = follow(lab, &Setting::in_order(Order::Declared), &tests, effect)? else { return Ok(None) };
    let always_loads_them = lab.evidence.subject.runner.profile().isolation == Isolation::SuiteProcess;
    let needs_only_loading = finding.kind == Kind::NeedsSetup && finding.culprits.iter().all(Neighbour::is_loading);
    if !(needs_only_loading && always_loads_them && lab.evidence.is_latent()) {
        return Ok(Some(finding));
    }
    let files = Vec::from_iter(finding.culprits.iter().map(Neighbour::file)).join(" and ");
    lab.note(format!("It fails unless {files} is loaded, so it was diagnosed in its usual place."));
    lab.evidence.forget_runs_alone();
    lab.suspects.clear();
    Ok(None)
}

/// Work that the test before it leaves pending may land in it, on a machine of another speed.
pub fn previous_test(lab: &mut Lab) -> Found {
    let tests = Vec::from_iter(lab.evidence.subject.previous.clone());
    let plain = after(&tests);
    if lab.try_new(Trial::probe(plain.clone()))? == Some(Seen::Failed) {
        return follow(lab, &plain, &tests, Seen::Failed);
    }
    if lab.evidence.runs_of(&plain).all(|run| run.outcome.trace.unsettled.is_empty()) {
        return Ok(None);
    }
    leaks_of(lab, &tests)
}

/// Gives the work that these tests leave pending other times to land in the target.
fn leaks_of(lab: &mut Lab, tests: &[Neighbour]) -> Found {
    for pace in leak_paces() {
        let held = Setting { pace: Some(pace), ..after(tests) };
        if lab.try_new(held.clone())? == Some(Seen::Failed)
            && let Some(finding) = narrow_and_prove(lab, &held, tests, Seen::Failed)?
        {
            return Ok(Some(finding));
        }
    }
    Ok(None)
}

/// Its usual ones at other speeds, if they leave work pending. Then those that a shuffle could produce.
pub fn others(lab: &mut Lab) -> Found {
    let (Some(effect), subject) = (lab.evidence.effect_of_order(), lab.evidence.subject) else { return Ok(None) };
    let leaves_work = !lab.evidence.facts_in(&Order::Declared).unsettled.is_empty();
    if leaves_work && effect == Seen::Failed && lab.evidence.sought().is_some() && !lab.evidence.seeks_a_timeout() {
        let usual = lab.evidence.usual_neighbours().to_vec();
        if let Some(finding) = leaks_of(lab, &usual)? {
            return Ok(Some(finding));
        }
    }
    // Orders of every file cost more than a survey of them for collisions.
    let was_shuffled = subject.reported.as_ref().is_some_and(|it| it.was_shuffled);
    if lab.turn.number == 0
        && subject.company == Company::Possible
        && subject.sees_other_files
        && !was_shuffled
        && !lab.evidence.looks_broken()
    {
        return Err(Stop::TurnOver);
    }
    let all = lab.neighbours()?;
    let orders = orders(&all, lab.budget.candidates as usize, &lab.evidence);
    while lab.count_false_leads() < MOST_FALSE_LEADS {
        let tried = lab.evidence.candidates_of(Search::OtherOrders).filter(|it| it.setting().pace.is_none()).count();
        let left = &orders[orders.len().min(tried)..];
        let settings = Vec::from_iter(left.iter().map(|tests| after(tests)));
        let seen = match &settings[..] {
            [] => break,
            // The first run also tells what the neighbours touch.
            [first, ..] if left.len() == orders.len() => {
                Vec::from_iter(lab.try_until(usize::MAX, Trial::probe(first.clone()))?)
            }
            _ => lab.try_several(&settings)?,
        };
        if let Some(at) = seen.iter().position(|&seen| seen == effect) {
            match follow(lab, &settings[at], &left[at], effect)? {
                None => lab.add_false_lead(),
                finding => return Ok(finding),
            }
        }
    }
    Ok(None)
}

/// It has failed only in a runner that had run before. In a real run, what that had run is another file.
pub fn shared_worker(lab: &mut Lab) -> Found {
    lab.is_cold = true;
    for test in lab.ask(|trials| trials.tests_of_other_files())? {
        let tests = [test];
        if lab.try_new(after(&tests))? == Some(Seen::Failed)
            && let Some(finding) = narrow_and_prove(lab, &after(&tests), &tests, Seen::Failed)?
        {
            let advice = "It fails in a worker that has already run another file, whose caches change how modules load. \
                          Make what it sets up safe to run twice, such as a mock's factory, by creating the mock outside it.";
            return Ok(Some(Finding { advice: advice.to_owned(), ..finding }));
        }
    }
    Ok(None)
}

/// Follows an order that gave `effect` with nothing else held.
fn follow(lab: &mut Lab, unheld: &Setting, tests: &[Neighbour], effect: Seen) -> Found {
    if always_shows(lab, unheld, effect, 2)?
        && let Some(finding) = narrow_and_prove(lab, &after(tests), tests, effect)?
    {
        return Ok(Some(finding));
    }
    if !stands_out(lab, unheld, effect)? {
        return Ok(None);
    }
    for held in steadier(lab, tests) {
        if always_shows(lab, &held, effect, 3)? {
            return narrow_and_prove(lab, &held, tests, effect);
        }
    }
    narrow_and_prove(lab, &after(tests), tests, effect)
}

/// Under one seed, a neighbour that merely advances a library's private generator makes a perfect, false pair. So a test
/// that draws for itself must show the effect with nothing held, too often for luck, and never alone.
fn stands_out(lab: &mut Lab, unheld: &Setting, effect: Seen) -> Attempt<bool> {
    let has_own_luck =
        [Source::Random, Source::Clock].iter().any(|&it| lab.evidence.facts_in(&Order::Alone).touches(it));
    for _ in 0..lab.budget.draws / 2 {
        let alone = score_of(lab.evidence.plain(Order::Alone), effect);
        if lab.evidence.effect_of_order() != Some(effect) || lab.runs_left(unheld) < lab.budget.proof_runs() {
            break;
        }
        if !has_own_luck || fisher(lab.evidence.score(unheld, effect), alone) <= GATE_CHANCE {
            return Ok(true);
        }
        lab.check(unheld.clone())?;
        lab.check(Setting::default())?;
    }
    Ok(false)
}

/// Settings under which the tests may have their effect every time.
fn steadier(lab: &mut Lab, tests: &[Neighbour]) -> Vec<Setting> {
    let (it, rng) = (&lab.evidence, &mut lab.rng);
    // What a concurrent neighbour draws while the target runs is recorded as the target's.
    let target_draws = [Order::Alone, Order::Declared].iter().any(|order| it.facts_in(order).touches(Source::Random));
    let draws = (target_draws || it.neighbours_touch(Source::Random)) && !it.seeds_clash;
    let reads_clock = it.neighbours_touch(Source::Clock) && it.can_shift_clock();
    let leaks = !it.facts_in(&Order::Declared).unsettled.is_empty() && it.sought().is_some();
    let paces = Vec::from_iter(leak_paces().filter(|_| leaks).map(Some).chain((draws || reads_clock).then_some(None)));
    let tries = if draws || reads_clock { lab.budget.draws as usize / 2 } else { paces.len() };
    let held = |pace| {
        let clock = reads_clock.then(|| it.subject.started_at + SignedDuration::from_millis(rng.i64(0..60_000)));
        Setting { seed: draws.then(|| new_seed(rng)), clock, pace, ..after(tests) }
    };
    paces.into_iter().cycle().take(tries).map(held).collect()
}

fn leak_paces() -> impl Iterator<Item = Pace> {
    let late = LEAK_DELAYS_MS.map(|ms| Pace::LateNeighbours { ms });
    late.into_iter().chain([Pace::Prompt]).chain(LEAK_SLOWDOWNS.map(|factor| Pace::Slowdown { factor }))
}

fn narrow_and_prove(lab: &mut Lab, held: &Setting, tests: &[Neighbour], effect: Seen) -> Found {
    let alone = Setting { order: Order::Alone, ..held.clone() };
    let with = |tests: &[Neighbour]| Setting { order: Order::After { tests: tests.to_vec() }, ..alone.clone() };
    let Some(few) = narrow(lab, tests, usize::MAX, effect, with)? else { return Ok(None) };
    let proof = prove(lab, Pair::of(few, effect, alone), describe)?;
    // One stray failure alone is noise. A test that often goes both ways alone does not depend on order.
    let is_of_order = score_of(lab.evidence.plain(Order::Alone), effect).rate() < 0.2;
    Ok(proof.filter(|_| is_of_order).map(|proof| explained(lab, proof, effect)))
}

fn explained(lab: &mut Lab, proof: Proof, effect: Seen) -> Finding {
    let leaks = if effect == Seen::Failed { blame::leaked(lab, &proof.pair.failing) } else { Vec::new() };
    let culprits = [tests_of(&proof.pair.failing), tests_of(&proof.pair.passing)].concat();
    let (kind, advice) = match effect {
        Seen::Failed if leaks.is_empty() => (Kind::Polluter, for_a_polluter(&culprits, lab)),
        Seen::Failed => (
            Kind::LeakedAsync,
            "Have that test await the call, or cancel it in afterEach, so that it ends with its test.".into(),
        ),
        _ => (
            Kind::NeedsSetup,
            "Move what that test sets up into beforeEach, or into this test, so that it passes alone.".into(),
        ),
    };
    Finding { culprits, ..proof.explained(kind, leaks, advice) }
}

fn describe(half: &Setting, _: &Lab) -> String {
    let names = tests_of(half).iter().map(|neighbour| match neighbour {
        Neighbour::Test(test) => format!("\"{}\"", test.name),
        Neighbour::Loading { file } => format!("{file} loaded"),
    });
    if names.len() == 0 { "alone".to_owned() } else { format!("after {}", Vec::from_iter(names).join(" and ")) }
}

fn after(tests: &[Neighbour]) -> Setting {
    Setting::in_order(Order::After { tests: tests.to_vec() })
}

fn tests_of(setting: &Setting) -> &[Neighbour] {
    if let Order::After { tests } = &setting.order { tests } else { &[] }
}

/// All the others first; then, because one test may clean up after another, single tests and shuffles. Each turn gets
/// the same list.
fn orders(all: &[Neighbour], most: usize, evidence: &Evidence) -> Vec<Vec<Neighbour>> {
    if all.is_empty() {
        return Vec::new();
    }
    let mut rng = Rng::with_seed(evidence.subject.entropy);
    let mut orders = vec![all.to_vec(), all.iter().rev().cloned().collect()];
    orders.extend(evidence.facts_in(&Order::Declared).unsettled.iter().take(most / 3).map(|test| vec![test.clone()]));
    let mut singles: Vec<_> = all.iter().filter(|test| !test.is_loading()).map(|test| vec![test.clone()]).collect();
    rng.shuffle(&mut singles);
    singles.sort_by_key(|single| single[0].file() != evidence.subject.test.id.file);
    orders.extend(singles.into_iter().take(most * 2 / 3));
    let mut seen = HashSet::new();
    orders.retain(|order| seen.insert(order.clone()));
    // These are also the repeats that show a neighbour which only sometimes pollutes.
    for _ in 0..if evidence.looks_broken() { 0 } else { SHUFFLES.min(most) } {
        let mut order = all.to_vec();
        rng.shuffle(&mut order);
        orders.push(order);
    }
    orders
}
