//! The searches for a race: with delays, and on a machine so fast that its work takes no time.

use std::collections::VecDeque;

use super::schedules::Schedule;
use super::tries::{Chooser, Try};
use crate::diagnose::cut_offs::SHORT_HOLD_MS;
use crate::diagnose::evidence::{Evidence, Seen, Tendency, score_of};
use crate::diagnose::explain::{hang, race};
use crate::diagnose::finding::{Finding, Found, Pair, Proof};
use crate::diagnose::lab::{Attempt, Lab, Stop};
use crate::diagnose::leads::{always_shows, narrow, shows};
use crate::diagnose::proof::prove;
use crate::diagnose::search::leftovers;
use crate::diagnose::statistics::{ALPHA, fisher};
use crate::model::{Delay, DelayKind, Order, Pace, Setting};

/// Past this many schedules that seemed to matter and did not, the outcome is something else's to decide.
const MOST_FALSE_LEADS: usize = 6;
/// For a failure that is known to exist, since a delay may give it only some of the time.
const PASSES: usize = 3;
/// What a delay is multiplied by, to make a failure that it sometimes gives a sure one.
const LENGTHENING: u32 = 4;

pub fn delays(lab: &mut Lab) -> Found {
    let prompt = Setting { pace: Some(Pace::Prompt), ..lab.evidence.base() };
    if lab.turn.number == 0 && lab.evidence.does_its_place_matter() {
        // Neighbours warm the process up, which can tip a race. If being on time cures it, that goes before order.
        let order = if lab.evidence.effect_of_order() == Some(Seen::Failed) { Order::Declared } else { Order::Alone };
        if lab.outcome_of(&Setting { order, ..prompt.clone() })? != Seen::Passed {
            return Err(Stop::TurnOver);
        }
        lab.turn.tries = lab.budget.schedules;
    }
    // First, since it may reach calls that a failing probe never made.
    while lab.outcome_of(&prompt)? == Seen::Other && is_unlucky(&lab.evidence, &prompt) {
        lab.check(prompt.clone())?;
    }
    // It is exact, so it goes before delays that would fail a test that is failing anyway.
    if let Some(early) = chooser(lab, &prompt).early_timers()
        && lab.try_new(early.clone())? == Some(Seen::Failed)
        && let Some(proof) = prove(lab, Pair { failing: early, passing: prompt.clone() }, race::describe)?
    {
        return Ok(Some(explained(lab, proof)));
    }
    let with = delayer(&prompt, &lab.evidence);
    let (mut likely, further, is_cut_short) = chooser(lab, &prompt).tries();
    let delays = lab.evidence.subject.hint.delays.clone();
    if !delays.is_empty() && lab.evidence.tendency() == Tendency::Passes {
        likely.insert(
            0,
            Try { schedule: Schedule { most: delays.len(), delays }, is_prompt: false, wanted: Seen::Failed },
        );
    }
    let repeats = (2..=if lab.evidence.sought().is_some() { PASSES } else { 1 }).map(|pass| (pass, likely.clone()));
    let longest = Vec::from_iter(likely.iter().filter_map(|it| turned_up(it, &lab.evidence)));
    for (pass, tries) in [(1, likely.clone()), (1, further)].into_iter().chain(repeats).chain([(1, longest)]) {
        let mut queue = VecDeque::from(tries);
        while let Some(next) = queue.pop_front() {
            if lab.count_false_leads() >= MOST_FALSE_LEADS {
                return Ok(None);
            }
            let setting = with(next.is_prompt, &next.schedule.delays);
            if lab.try_until(pass, setting.clone())? == Some(next.wanted) {
                match follow(lab, &next, &prompt)? {
                    None => lab.add_false_lead(),
                    finding => return Ok(finding),
                }
            } else if lab.evidence.latest(&setting) == Some(Seen::Other) && next.schedule.delays.len() > 1 {
                // Together they made it time out, or one made it fail in another way, which hides the rest.
                let halves = next.schedule.delays.chunks(next.schedule.delays.len().div_ceil(2));
                queue.extend(
                    halves.map(|half| Try { schedule: Schedule { delays: half.to_vec(), ..next.schedule }, ..next }),
                );
            }
        }
    }
    if is_cut_short {
        lab.note("It has more timers and operations than could all be delayed.");
    }
    Ok(None)
}

/// Some tests pass only because the machine is slow. This pair needs no single call to be found that decides that.
pub fn fast_machine(lab: &mut Lab) -> Found {
    let (passing, failing) = (lab.evidence.base(), Setting { pace: Some(Pace::Prompt), ..lab.evidence.base() });
    // Where it fails by itself the moment may decide, and a clock that stops at the real time would seem to.
    if lab.outcome_of(&failing)? != Seen::Failed || lab.evidence.tendency() == Tendency::Fails {
        return Ok(None);
    }
    Ok(prove(lab, Pair { failing, passing }, race::describe)?.map(|proof| explained(lab, proof)))
}

/// It fails in some other way by itself, so that may be all that went wrong under `setting`.
fn is_unlucky(evidence: &Evidence, setting: &Setting) -> bool {
    let runs = evidence.runs_of(setting).count();
    runs < if evidence.is_noisy() { 4 } else { 2 } && !evidence.looks_broken()
}

fn chooser<'a>(lab: &'a Lab, prompt: &'a Setting) -> Chooser<'a> {
    Chooser { evidence: &lab.evidence, prompt, budget: lab.budget }
}

/// Makes the settings that have delays. It lifts the runner's limit where they would use that up, and hide the failure.
fn delayer(base: &Setting, evidence: &Evidence) -> impl Fn(bool, &[Delay]) -> Setting + use<> {
    let (base, limit) = (base.clone(), evidence.facts().timeout.filter(|_| evidence.sought().is_some()));
    let limit = limit.filter(|_| !evidence.seeks_a_timeout() && !evidence.facts().drives_a_page());
    move |is_prompt, delays| {
        let delayed = Setting { pace: Pace::of(is_prompt, delays.to_vec()), ..base.clone() };
        let share = limit.map(|limit| f64::from(delayed.delayed_ms()) / 1000.0 / limit.as_secs_f64());
        Setting { timeout_factor: share.filter(|&share| share > 0.5).map(|share| share.ceil() as u32 + 1), ..delayed }
    }
}

/// Narrows a schedule that gave the wanted outcome, strengthens what is left if it must, and proves it.
fn follow(lab: &mut Lab, &Try { ref schedule, is_prompt, wanted }: &Try, prompt: &Setting) -> Found {
    let with = delayer(prompt, &lab.evidence);
    // With no failure to match, a longer delay would accuse a test of what no everyday machine does.
    let may_lengthen = wanted == Seen::Failed
        && !lab.evidence.seeks_a_timeout()
        && (lab.evidence.sought().is_some() || lab.evidence.facts().drives_a_page());
    let narrowed = |lab: &mut Lab, all: &[Delay]| narrow(lab, all, schedule.most, wanted, |some| with(is_prompt, some));
    let few = match narrowed(lab, &schedule.delays)? {
        None if may_lengthen
            && lab.evidence.failure_rate() == 0.0
            && lab.evidence.latest(&with(is_prompt, &schedule.delays)) == Some(Seen::Passed) =>
        {
            narrowed(lab, &longer(&schedule.delays))?
        }
        few => few,
    };
    let Some(few) = few else { return Ok(None) };
    let mut stronger = Vec::new();
    if may_lengthen {
        stronger.push(with(is_prompt, &longer(&few.delays())));
        stronger.extend(
            (!is_prompt && lab.evidence.latest(prompt) == Some(Seen::Passed)).then(|| with(true, &few.delays())),
        );
    }
    // The mildest that never misses, and only then one that sometimes does.
    let is_steady = always_shows(lab, &few, wanted, 2)?;
    if is_steady && let Some(finding) = prove_delays(lab, &few, wanted, prompt)? {
        return Ok(Some(finding));
    }
    for setting in stronger {
        if always_shows(lab, &setting, wanted, 4)?
            && let Some(finding) = prove_delays(lab, &setting, wanted, prompt)?
        {
            return Ok(Some(finding));
        }
    }
    if is_steady { Ok(None) } else { prove_delays(lab, &few, wanted, prompt) }
}

/// The trace may not show all that a call races with, so a known failure gets one more turn of the dial.
fn turned_up(first: &Try, evidence: &Evidence) -> Option<Try> {
    let is_one_short_hold =
        matches!(first.schedule.delays[..], [Delay { kind: DelayKind::Late, ms: SHORT_HOLD_MS, .. }]);
    let is_known = evidence.sought().is_some() && !evidence.seeks_a_timeout() && first.wanted == Seen::Failed;
    (is_one_short_hold && is_known)
        .then(|| Try { schedule: Schedule { delays: longer(&first.schedule.delays), ..first.schedule }, ..*first })
}

fn longer(delays: &[Delay]) -> Vec<Delay> {
    delays.iter().map(|delay| Delay { ms: (delay.ms * LENGTHENING).min(Delay::LONGEST_MS), ..delay.clone() }).collect()
}

fn prove_delays(lab: &mut Lab, delayed: &Setting, wanted: Seen, prompt: &Setting) -> Found {
    let plain = Setting { pace: None, ..prompt.clone() };
    let is_prompt = delayed.pace.as_ref().is_some_and(Pace::is_prompt);
    // A plain run is a poor passing half for a test that fails by itself.
    let has_failed = lab.evidence.failure_rate() > 0.0 || lab.evidence.score(&plain, Seen::Failed).hits > 0;
    let other =
        if is_prompt || has_failed && lab.evidence.latest(prompt) == Some(Seen::Passed) { prompt } else { &plain };
    if !is_prompt && other == prompt && !beats_plain_runs(lab, delayed, &plain)? || !shows(lab, delayed, wanted)? {
        return Ok(None);
    }
    let proof = prove(lab, Pair::of(delayed.clone(), wanted, other.clone()), race::describe)?;
    Ok(proof.map(|proof| explained(lab, proof)))
}

/// Against the machine on which nothing is late, any delay looks guilty in a test that fails anyway.
fn beats_plain_runs(lab: &mut Lab, delayed: &Setting, plain: &Setting) -> Attempt<bool> {
    for _ in 0..2 * lab.budget.a_side {
        let unheld =
            lab.evidence.entries().iter().filter(|it| Setting { seed: plain.seed, ..it.setting().clone() } == *plain);
        let (own, unheld) = (lab.evidence.score(delayed, Seen::Failed), score_of(unheld, Seen::Failed));
        if fisher(own, unheld) <= ALPHA / 5.0 || own.misses > 0 {
            return Ok(own.misses == 0);
        }
        lab.check(if own.runs() <= unheld.runs() { delayed } else { plain }.clone())?;
    }
    Ok(false)
}

fn explained(lab: &mut Lab, proof: Proof) -> Finding {
    if let Some(site) = leftovers::outlived(&lab.evidence, &proof.pair.failing).cloned() {
        return leftovers::explained(proof, site);
    }
    let finding = race::explained(proof, &lab.evidence);
    if lab.evidence.seeks_a_timeout() { hang::explained(lab, finding) } else { finding }
}
