//! One operation starts late, or the event loop stalls, against everything happening promptly.

use super::MOST_MISSES;
use super::clock::fake_clock;
use crate::diagnose::confirm::{Finding, Pair, confirm};
use crate::diagnose::facts::Facts;
use crate::diagnose::lab::{Lab, Seen, Step};
use crate::diagnose::natural::Tendency;
use crate::diagnose::trials::{Trial, Variation};
use crate::diagnosis::Kind;
use crate::project::Runner;
use crate::setting::{Pace, Setting};
use crate::trace::{Source, site_of};

/// The most that a real machine is taken to do.
const LONGEST_DELAY_MS: u32 = 250;
/// With no failure to match, a finding should need no more than an everyday hiccup.
const USUAL_DELAY_MS: u32 = 100;
const USUAL_STALL_MS: u32 = 75;
/// A test that sleeps this long is waiting out more than the usual delay.
const LONG_SLEEP_MS: u32 = 80;

pub fn search(lab: &mut Lab) -> Step<Option<Finding>> {
    if !lab.facts().touches(Source::Operation) && !lab.facts().touches(Source::Timer) {
        return Ok(None);
    }
    lab.begin("trying races");
    let base = lab.base();
    let with = |pace| Setting { pace: Some(pace), ..base.clone() };
    // Run first: it may reach calls that a failing probe never made.
    let is_prompt_passing = lab.holds(&with(Pace::Prompt), Seen::Passed, 1)?;
    let passing = match lab.tendency() {
        _ if is_prompt_passing => with(Pace::Prompt),
        Tendency::Passes => base.clone(),
        _ => return Ok(None),
    };
    let mut paces = candidates(lab.facts(), lab.natural.knows_a_failure());
    if paces.len() > lab.budget.candidates as usize {
        lab.note(format!(
            "Of {} ways to delay its operations and timers, {} were tried.",
            paces.len(),
            lab.budget.candidates
        ));
        paces.truncate(lab.budget.candidates as usize);
    }
    if is_prompt_passing && lab.tendency() != Tendency::Passes {
        put_deciding_first(lab, &base, &mut paces)?;
    }
    if is_prompt_passing && is_timed(lab.facts()) {
        // Exact, so it goes before delays that would fail a test that is failing anyway.
        paces.insert(0, Pace::Early);
    }
    let pairs_before = lab.pairs_tried;
    for pace in paces {
        lab.begin("trying races");
        if lab.pairs_tried - pairs_before == MOST_MISSES {
            break;
        }
        if !lab.holds(&with(pace.clone()), Seen::Failed, 1)? {
            continue;
        }
        let pair = Pair::new(with(pace.clone()), passing.clone(), |half| describe(half, lab.facts()));
        if let Some(proof) = confirm(lab, pair)? {
            let sites = Vec::from_iter(blamed_call(&pace, lab.facts()).and_then(|call| lab.facts().site_making(&call)));
            return Ok(Some(proof.finding(Kind::Race, sites, advice(&pace, lab.subject.runner))));
        }
    }
    Ok(None)
}

/// Every site's first call comes before any site's second.
fn candidates(facts: &Facts, knows_a_failure: bool) -> Vec<Pace> {
    let fired = || facts.timers.iter().filter(|timer| timer.fired);
    let sleeps_long = fired().any(|timer| timer.ms >= LONG_SLEEP_MS);
    let late_ms = if knows_a_failure || sleeps_long { LONGEST_DELAY_MS } else { USUAL_DELAY_MS };
    let stall_ms = if knows_a_failure { LONGEST_DELAY_MS } else { USUAL_STALL_MS };
    let late = facts.operations.iter().map(|call| (call, Pace::Late { call: call.clone(), ms: late_ms }));
    let stalls = fired().map(|timer| (&timer.call, Pace::Stall { call: timer.call.clone(), ms: stall_ms }));
    let mut paces: Vec<_> = late.chain(stalls).collect();
    let nth = |call: &str| call[site_of(call).len()..].trim_start_matches('.').parse::<u32>().unwrap_or(0);
    paces.sort_by_key(|(call, pace)| (nth(call).saturating_sub(2), matches!(pace, Pace::Stall { .. })));
    paces.into_iter().map(|(_, pace)| pace).collect()
}

/// Where the test fails anyway, any delay looks guilty. Only with the rest prompt does one show its own effect.
fn put_deciding_first(lab: &mut Lab, base: &Setting, paces: &mut [Pace]) -> Step<()> {
    for index in 0..paces.len() {
        let setting = Setting { pace: Some(paces[index].clone()), ..base.clone() };
        let trial = Trial { variation: Some(Variation::RestPrompt), ..setting.into() };
        if matches!(paces[index], Pace::Late { .. }) && lab.see_trial(&trial)? == Seen::Failed {
            paces[..=index].rotate_right(1);
            return Ok(());
        }
    }
    paces.sort_by_key(|pace| matches!(pace, Pace::Late { .. }));
    Ok(())
}

fn is_timed(facts: &Facts) -> bool {
    facts.timers.iter().any(|timer| timer.fired) && (facts.touches(Source::Clock) || facts.touches(Source::Stopwatch))
}

fn blamed_call(pace: &Pace, facts: &Facts) -> Option<String> {
    match pace {
        Pace::Late { call, .. } | Pace::Stall { call, .. } => Some(call.clone()),
        _ => facts.timers.iter().find(|timer| timer.fired).map(|timer| timer.call.clone()),
    }
}

fn describe(setting: &Setting, facts: &Facts) -> String {
    let what = |call| facts.site_making(call).map_or_else(|| "one call".to_owned(), |site| site.label());
    match &setting.pace {
        Some(Pace::Late { call, ms }) => format!("with {} {ms} ms late", what(call)),
        Some(Pace::Stall { call, ms }) => format!("with the event loop stalled {ms} ms as {} fell due", what(call)),
        Some(Pace::Early) => "with a timer firing 1 ms early by the clock".to_owned(),
        Some(_) => "with everything on time".to_owned(),
        None => "with nothing delayed".to_owned(),
    }
}

fn advice(pace: &Pace, runner: Runner) -> String {
    let poll = match runner {
        Runner::Vitest => "vi.waitFor or expect.poll",
        _ => "a waitFor loop",
    };
    match pace {
        Pace::Late { .. } => format!(
            "Await that call, or the event that it leads to. In place of a sleep, poll with {poll}; and do not assume \
             the order in which parallel calls finish."
        ),
        Pace::Early => "Node may fire a timer 1 ms early by the clock. Allow for that in the comparison.".to_owned(),
        _ => format!(
            "Real timers run late on a busy machine. Drive them with {}, or poll with {poll}.",
            fake_clock(runner)
        ),
    }
}
