//! Measures how much room a test has: two values of a dial, between which it starts to fail.

use std::time::Duration;

use super::cut_offs::{EVERYDAY_SLOWDOWN, MOST_LATENT_SLOWDOWN, MOST_SLOWDOWN, MOST_SLOWDOWN_OF_A_WAIT};
use super::evidence::{Entry, Evidence, Purpose};
use super::finding::Pair;
use super::lab::{Attempt, Lab};
use super::trials::Trial;
use crate::model::{Delay, Margin, MarginUnit, Pace, Reads, Setting, Verdict};

/// The stops of the speed dial.
pub const SLOWDOWNS: [u32; 5] = [EVERYDAY_SLOWDOWN, MOST_LATENT_SLOWDOWN, 30, MOST_SLOWDOWN_OF_A_WAIT, MOST_SLOWDOWN];

/// With no fast clock, a shorter test fits between two pauses, and is not slowed.
pub const SHORTEST_SLOWED: Duration = Duration::from_millis(8);
/// A fast clock may get two minutes ahead, less what the loading has used. After that, a slowdown takes real time.
pub const LONGEST_SLOWED: Duration = Duration::from_secs(100);
/// A bisection ends when its two values are within this ratio, or after this many runs.
const CLOSE_RATIO: f64 = 1.5;
const MOST_STEPS: u32 = 3;
/// A run that only measures may take this part of the time that is left.
const SHARE: u32 = 8;

pub fn slowed(base: &Setting, factor: u32) -> Setting {
    Setting { pace: Some(Pace::Slowdown { factor }), ..base.clone() }
}

/// Whether a run on a machine that slow can be made, and would end in good time.
pub fn is_within_reach(lab: &Lab, factor: u32) -> bool {
    let it = &lab.evidence;
    // The latest run is as warm as the next.
    let latest = it.entries().iter().rfind(|run| run.setting().slowdown() > 1 && !run.trial.is_fresh);
    let slowed = latest.map_or(it.facts().duration, |run| run.outcome.duration / run.setting().slowdown()) * factor;
    let limited = it.facts().timeout.map_or(slowed, |limit| slowed.min(limit));
    if it.subject.has_fast_clock {
        slowed <= LONGEST_SLOWED
    } else {
        it.facts().duration >= SHORTEST_SLOWED && limited * 4 <= lab.time_left()
    }
}

/// Of a proved pair, if its verdict is one of timing. It gives what it has when the time ends.
pub fn measure(lab: &mut Lab, Pair { failing, passing }: &Pair, verdict: Verdict) -> Option<Margin> {
    let ms = |passes_at, fails_at| Margin { unit: MarginUnit::Ms, passes_at, fails_at: Some(fails_at) };
    let longest = |half: &Setting| half.delays().iter().map(|delay| delay.ms).max();
    Some(match (&failing.pace, longest(failing), longest(passing)) {
        _ if verdict != Verdict::Timing => return None,
        (Some(Pace::Slowdown { .. }), ..) => bisect_slowdown(lab, failing),
        _ if failing.linger != passing.linger => {
            bisect(lab, ms(0, failing.linger.unwrap_or(0)), |ms| Setting { linger: Some(ms), ..failing.clone() }.into())
        }
        (_, Some(most), _) => bisect(lab, ms(0, most), |ms| shortened(failing, ms).into()),
        (_, _, Some(needed)) => ms(needed, 0),
        (Some(Pace::Early), ..) => ms(0, 1),
        _ if matches!(failing.reads, Some(Reads::SameMs { .. } | Reads::SameFileTimes)) => ms(1, 0),
        _ if failing.reads != passing.reads => ms(0, 1),
        _ if failing.pace != passing.pace => Margin { unit: MarginUnit::Slowdown, passes_at: 1, fails_at: Some(0) },
        // No dial leads from one date or zone to another.
        _ => climb(lab, passing),
    })
}

fn shortened(setting: &Setting, ms: u32) -> Setting {
    let delays = setting.delays().into_iter().map(|delay| Delay { ms: delay.ms.min(ms), ..delay }).collect();
    Setting { pace: Pace::of(setting.pace.as_ref().is_some_and(Pace::is_prompt), delays), ..setting.clone() }
}

/// Turns the speed dial until the test fails, in whatever way. Every test does somewhere, so that is no evidence.
pub fn climb(lab: &mut Lab, base: &Setting) -> Margin {
    for factor in SLOWDOWNS.into_iter().filter(|&factor| factor <= MOST_SLOWDOWN_OF_A_WAIT) {
        let known = of_slowdowns(&lab.evidence, base);
        if known.fails_at.is_some() || !is_within_reach(lab, factor) {
            break;
        }
        if factor > known.passes_at && !matches!(passes(lab, slowed(base, factor).into()), Ok(Some(_))) {
            break;
        }
    }
    bisect_slowdown(lab, base)
}

/// A warm runner has more room than the user's, so these runs are cold.
fn bisect_slowdown(lab: &mut Lab, base: &Setting) -> Margin {
    let mut known = of_slowdowns(&lab.evidence, base);
    if let Some(fails_at) = known.fails_at {
        let cold = runs_at_any_speed(&lab.evidence, base).filter(|it| it.trial.is_fresh && it.has_passed());
        let passed = cold.map(|it| it.setting().slowdown()).filter(|&factor| factor < fails_at);
        known.passes_at = passed.max().unwrap_or(known.passes_at.min(1));
    }
    bisect(lab, known, |factor| Trial { is_fresh: true, ..slowed(base, factor).into() })
}

/// Those that differ from `base` only in their speed.
fn runs_at_any_speed<'a>(evidence: &'a Evidence, base: &'a Setting) -> impl Iterator<Item = &'a Entry> {
    let at_any_speed = |it: &Setting| Setting { pace: None, timeout_factor: None, ..it.clone() };
    evidence.entries().iter().filter(move |it| {
        let setting = it.setting();
        (setting.pace.is_none() || setting.slowdown() > 1)
            && it.trial.variation.is_none()
            && it.outcome.status.counts()
            && at_any_speed(setting) == at_any_speed(base)
    })
}

/// What the runs so far show.
pub fn of_slowdowns(evidence: &Evidence, base: &Setting) -> Margin {
    let factors = |has_passed| {
        let runs = runs_at_any_speed(evidence, base).filter(move |it| it.has_passed() == has_passed);
        runs.map(|it| it.setting().slowdown())
    };
    let fails_at = factors(false).min();
    let passed = factors(true).chain([1]).filter(|&factor| fails_at.is_none_or(|failed| factor < failed));
    Margin { unit: MarginUnit::Slowdown, passes_at: passed.max().unwrap_or(0), fails_at }
}

fn bisect(lab: &mut Lab, mut margin: Margin, trial_at: impl Fn(u32) -> Trial) -> Margin {
    for _ in 0..MOST_STEPS {
        let Some(next) = margin.fails_at.and_then(|high| middle(margin.passes_at, high)) else { break };
        match passes(lab, trial_at(next)) {
            Ok(Some(true)) => margin.passes_at = next,
            Ok(Some(false)) => margin.fails_at = Some(next),
            _ => break,
        }
    }
    margin
}

/// Margins differ by factors, so it is the geometric one. None if the two are close enough.
pub fn middle(low: u32, high: u32) -> Option<u32> {
    let (low, high) = (f64::from(low.max(1)), f64::from(high));
    let middle = (low * high).sqrt().round();
    (high > low * CLOSE_RATIO && middle > low).then_some(middle as u32)
}

/// A delay that is sure to outlast this wait, though its timers fire later the next time.
pub fn beyond(ms: f64) -> u32 {
    ((ms * 1.25 + 100.0) as u32).min(Delay::LONGEST_MS)
}

/// None if the run gave no result, or cannot be spared.
fn passes(lab: &mut Lab, trial: Trial) -> Attempt<Option<bool>> {
    let start = if trial.is_fresh { lab.trials().start_time() } else { Duration::ZERO };
    if lab.budget.most_executions.is_some() || (lab.cost_of(&trial.setting) + start) * SHARE > lab.time_left() {
        return Ok(None);
    }
    let run = lab.run(trial, Purpose::Margin)?;
    Ok(run.outcome.status.counts().then(|| run.has_passed()))
}
