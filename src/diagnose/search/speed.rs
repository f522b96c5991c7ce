//! The speed dial: ever slower machines, until the test fails.

use std::time::Duration;

use crate::diagnose::cut_offs::{EVERYDAY_SLOWDOWN, MOST_SLOWDOWN, MOST_SLOWDOWN_OF_A_WAIT};
use crate::diagnose::evidence::{Entry, Evidence, Purpose, Seen, Tendency};
use crate::diagnose::explain::{hang, load, race, timed};
use crate::diagnose::finding::{Finding, Found, Pair, Proof};
use crate::diagnose::lab::{Attempt, Lab, Stop};
use crate::diagnose::leads::shows;
use crate::diagnose::margin::{self, LONGEST_SLOWED, SHORTEST_SLOWED, SLOWDOWNS, slowed};
use crate::diagnose::proof::prove;
use crate::diagnose::trials::{Trial, Variation};
use crate::model::{FailureClass, Kind, Observed, Pace, Setting, shorten};

/// A witness is this many times slower than the first machine that failed, so that it fails on a good day too.
const HEADROOM: u32 = 2;
/// How far a limit is lifted, to tell a slow test from a stuck one.
const LIMITS_TO_FINISH: u32 = 10;
const MESSAGE_CHARACTERS: usize = 160;

/// How many times its time the runner allows the test.
fn room(evidence: &Evidence) -> Option<f64> {
    let used = timed::used(evidence).unwrap_or_default().max(evidence.facts().passing_duration);
    Some(evidence.time_limit()?.div_duration_f64(used))
}

pub fn is_near_its_limit(evidence: &Evidence) -> bool {
    room(evidence).is_some_and(|room| room < EVERYDAY_SLOWDOWN.into())
}

pub fn search(lab: &mut Lab) -> Found {
    let (it, base) = (&lab.evidence, lab.evidence.base());
    // Enough slowness times any test out, which would bury a failure that is not yet explained.
    let has_a_better_lead = it.sought().is_none() && it.entries().iter().any(|entry| entry.seen == Seen::Failed);
    // It has timed out or given up at full speed, with time to spare: it hangs.
    let hangs =
        if it.seeks_a_timeout() { it.failure_rate() > 0.0 && !is_near_its_limit(it) } else { has_polled_in_vain(it) };
    // The page would be on time in the passing half, which cures a race too.
    let may_be_a_race = it.facts().drives_a_page() && it.tendency() != Tendency::Passes;
    let is_too_short = !it.subject.has_fast_clock && it.facts().duration < SHORTEST_SLOWED;
    if it.seeks_a_timeout() {
        timed::run(lab, &base)?;
    }
    if is_too_short || has_a_better_lead || hangs || may_be_a_race {
        return Ok(None);
    }
    for (n, factor) in factors(&lab.evidence).into_iter().enumerate() {
        if n > 0 && !margin::is_within_reach(lab, factor) {
            break;
        }
        // A test that fails by itself does so at every speed, now and then.
        if lab.count_false_leads() > 0 && lab.evidence.failure_rate() > 0.0 {
            return Ok(None);
        }
        if let Some(finding) = try_at(lab, &base, factor)? {
            return Ok(Some(finding));
        }
    }
    if fails_only_cold(lab, &base)? {
        for factor in [MOST_SLOWDOWN, 3 * MOST_SLOWDOWN] {
            if let Some(finding) = try_at(lab, &base, factor)? {
                return Ok(Some(finding));
            }
        }
    }
    Ok(None)
}

/// At full speed, it has failed long after any run that passed had ended. Cold runs are left out, since they are slower.
fn has_polled_in_vain(it: &Evidence) -> bool {
    let passing = it.facts().passing_duration;
    let mut warm = it.entries().iter().skip(1).filter(|run| !run.trial.is_fresh && run.setting().pace.is_none());
    !passing.is_zero()
        && warm.any(|run| run.seen == Seen::Failed && run.outcome.duration > 2 * passing + race::LONG_POLL)
}

/// Up to the cut-off, and for a timeout from the first that could use its limit up.
fn factors(it: &Evidence) -> Vec<u32> {
    let most = match it.sought().map(|it| it.class) {
        None => it.subject.min_margin,
        Some(FailureClass::Timeout | FailureClass::Poll) => MOST_SLOWDOWN_OF_A_WAIT,
        Some(_) => MOST_SLOWDOWN,
    };
    let least = room(it).filter(|_| it.seeks_a_timeout()).map_or(0, |room| most.min(room as u32));
    SLOWDOWNS.into_iter().filter(|factor| (least..most).contains(factor)).chain((most > 1).then_some(most)).collect()
}

/// A warm runner has compiled what the test imports, which may be most of what a cold one waits for.
fn fails_only_cold(lab: &mut Lab, base: &Setting) -> Attempt<bool> {
    let (it, slowest) = (&lab.evidence, slowed(base, MOST_SLOWDOWN_OF_A_WAIT));
    let could = it.seeks_a_timeout() && room(it).is_some_and(|room| room <= MOST_SLOWDOWN_OF_A_WAIT.into());
    if !could || it.runs_of(&slowest).next().is_none_or(|first| !first.has_passed()) {
        return Ok(false);
    }
    lab.try_until(2, Trial { is_fresh: true, ..slowest.clone().into() })?;
    Ok(lab.evidence.latest(&slowest) == Some(Seen::Failed))
}

fn try_at(lab: &mut Lab, base: &Setting, factor: u32) -> Found {
    let is_lifted = lab.evidence.entries().iter().any(|it| it.setting().slowdown() > 1 && hides_the_failure(lab, it));
    let at = |factor, is_lifted: bool| Setting { timeout_factor: is_lifted.then_some(factor), ..slowed(base, factor) };
    let slow = at(factor, is_lifted);
    let is_hidden =
        |lab: &Lab, it: &Setting| !is_lifted && lab.evidence.runs_of(it).any(|it| hides_the_failure(lab, it));
    if lab.outcome_of(&slow)? != Seen::Failed {
        return if is_hidden(lab, &slow) { try_at(lab, base, factor) } else { Ok(None) };
    }
    if lab.turn.number == 0 && is_likelier_a_pause(&lab.evidence, factor) {
        return Err(Stop::TurnOver);
    }
    if lab.evidence.sought().is_none() && is_our_own_doing(lab, base, &slow)? {
        lab.evidence.discount(&slow);
        return Ok(None);
    }
    let slower = at(factor * HEADROOM, is_lifted);
    // It may fail sooner there, in some other way.
    let is_alike = margin::is_within_reach(lab, factor * HEADROOM) && lab.check(slower.clone())? != Seen::Other;
    if is_hidden(lab, &slower) {
        return try_at(lab, base, factor);
    }
    let most = if lab.evidence.failure_rate() > 0.0 { 1 } else { 2 };
    for witness in is_alike.then_some(slower).into_iter().chain([slow]).take(most) {
        if shows(lab, &witness, Seen::Failed)?
            && let Some(proof) = prove_slowdown(lab, &witness, base)?
        {
            return Ok(Some(explained(lab, proof)));
        }
    }
    lab.add_false_lead();
    Ok(None)
}

/// With no failure to match, the dial's own effects must be ruled out.
fn is_our_own_doing(lab: &mut Lab, base: &Setting, slow: &Setting) -> Attempt<bool> {
    let failure =
        lab.evidence.last_failure().map(|it| shorten(it.first_line(), MESSAGE_CHARACTERS)).unwrap_or_default();
    // One hiccup of this machine's is multiplied too.
    if lab.check(slow.clone())? != Seen::Failed {
        lab.note(format!("It failed once under {}, and not again: {failure}", lab.flags(slow)));
        return Ok(true);
    }
    // A server or another program keeps the real clock, which the fast one leaves behind.
    let (it, Observed { connections, programs, .. }) = (&lab.evidence, lab.evidence.facts().observed());
    if !it.subject.has_fast_clock || connections.is_empty() && programs.is_empty() {
        return Ok(false);
    }
    let signature = it.runs_of(slow).next_back().and_then(|run| run.signature.clone());
    let now = it.subject.started_at + it.forgotten().iter().chain(it.entries()).map(|run| run.cost).sum::<Duration>();
    let ahead = Setting { clock: Some(now + LONGEST_SLOWED), ..base.clone() };
    if lab.run(ahead, Purpose::Margin)?.signature == signature {
        return Ok(true);
    }
    // To a fast clock, such a program's sleep looks like work.
    let paused = Trial { variation: Some(Variation::Paused), ..slow.clone().into() };
    Ok(programs.iter().any(|name| !name.starts_with("node")) && lab.run(paused, Purpose::Margin)?.has_passed())
}

/// A check that fails only on so slow a machine has lost to one short pause. A delay would name the line, so those get
/// another turn first.
fn is_likelier_a_pause(it: &Evidence, factor: u32) -> bool {
    let is_a_check = it.sought().is_some_and(|it| !matches!(it.class, FailureClass::Timeout | FailureClass::Poll));
    is_a_check && it.facts().waits() && factor >= MOST_SLOWDOWN_OF_A_WAIT
}

/// The runner's limit ran out first, and that is not the failure that is sought.
fn hides_the_failure(lab: &Lab, run: &Entry) -> bool {
    let profile = lab.evidence.subject.runner.profile();
    let is_sought = lab.evidence.sought().is_none() || lab.evidence.seeks_a_timeout();
    !is_sought && run.seen == Seen::Other && run.failure().is_some_and(|error| profile.is_timeout(error))
}

fn prove_slowdown(lab: &mut Lab, slow: &Setting, base: &Setting) -> Attempt<Option<Proof>> {
    let prompt = Setting { pace: Some(Pace::Prompt), ..base.clone() };
    for passing in (lab.evidence.tendency() != Tendency::Passes).then_some(&prompt).into_iter().chain([base]) {
        // Being on time cures a race too, and then a slower machine fails no more often than this one.
        if let Some(proof) = prove(lab, Pair { failing: slow.clone(), passing: passing.clone() }, describe)?
            && (passing == base || proof.scores[0].misses == 0)
        {
            return Ok(Some(proof));
        }
    }
    Ok(None)
}

/// What the test was doing decides: it was waiting for work until a limit ran out, or a timer came before other work.
fn explained(lab: &mut Lab, proof: Proof) -> Finding {
    if lab.evidence.subject.runner.profile().is_timeout(&proof.failure) {
        if is_stuck(lab, &proof.pair.failing) {
            let advice = "It is stuck, and no limit would be long enough: on a slower machine, what it waits for never \
                          comes. Look for a timer that overtakes other work.";
            return hang::explained(lab, proof.explained(Kind::Race, Vec::new(), advice));
        }
        _ = timed::run(lab, &lab.evidence.base());
        return load::of_timeout(proof, lab);
    }
    // Following its calls makes it slower still.
    let traced = Setting { timeout_factor: Some(proof.pair.failing.slowdown()), ..proof.pair.failing.clone() };
    let probe = lab.run(Trial::probe(traced), Purpose::Blame).map(|run| run.seen);
    let has_run_out = load::has_run_out(&proof, &lab.evidence);
    let was_waiting = has_run_out && !race::has_waited_idle(&proof.pair, &lab.evidence);
    if probe.is_ok_and(|seen| seen == Seen::Failed) && !was_waiting && race::is_overtaken(&proof.pair, &lab.evidence) {
        return race::explained(proof, &lab.evidence);
    }
    load::of_check(proof, has_run_out, &lab.evidence)
}

/// Whether it times out even under a limit that its work cannot fill.
fn is_stuck(lab: &mut Lab, slow: &Setting) -> bool {
    let it = &lab.evidence;
    let Some(lifted) = it.time_limit().map(|limit| limit * LIMITS_TO_FINISH) else { return false };
    let work = timed::used(it).unwrap_or_default().max(it.facts().duration) * slow.slowdown();
    let real_time = lifted / if it.subject.has_fast_clock && lifted <= LONGEST_SLOWED { slow.slowdown() } else { 1 };
    // With no run to settle it, work that is far from filling the limit cannot be why that ran out.
    let has_little_work = work * 3 < lifted / LIMITS_TO_FINISH;
    if work * 3 > lifted || real_time * 2 > lab.time_left() {
        return has_little_work;
    }
    let run = lab.run(Setting { timeout_factor: Some(LIMITS_TO_FINISH), ..slow.clone() }, Purpose::Blame);
    // Some limits cannot be lifted.
    run.is_ok_and(|run| run.seen == Seen::Failed && (run.outcome.duration * 2 > lifted || has_little_work))
}

fn describe(half: &Setting, _: &Lab) -> String {
    match half.pace {
        Some(Pace::Slowdown { factor }) => format!("on a machine {factor} times slower"),
        Some(_) => "with its work taking no time on the clock".to_owned(),
        None => "at full speed".to_owned(),
    }
}
