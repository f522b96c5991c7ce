//! Judges a changed test that passes its old witness: the race may only have a longer sleep, or the limit be higher.

mod room;
mod stretch;

use room::cold;
pub use room::measure;

use super::facts::{Facts, is_own_timeout};
use super::failure::{Likeness, Sought};
use super::margin::beyond;
use super::trials::{Outcome, Trial, Trials};
use crate::model::{Diagnosis, FixKind, Kind, Result, Setting, Thrown, Waits};
use stretch::{Dial, outlasting, with_calls_moved};

/// Less than this is the noise of a timer whose length is computed.
const LEAST_GROWTH: f64 = 1.2;

pub struct Judgement {
    pub kind: FixKind,
    /// The harder setting that gave the failure again.
    pub relapse: Option<(Setting, Thrown)>,
    /// A timer has grown that the witness cannot be fitted to: it has no delay, or the timer no longer fires.
    pub has_untested_sleep: bool,
}

/// `passed` is the changed test's run under `setting`, which failed it when `old` was made.
pub fn judge(trials: &mut dyn Trials, old: &Diagnosis, setting: &Setting, passed: &Outcome) -> Result<Judgement> {
    let judged = |kind, relapse| Ok(Judgement { kind, relapse, has_untested_sleep: false });
    if let Some((kind, relapse)) = with_delays_refitted(trials, old, setting, passed)? {
        return judged(kind, Some(relapse));
    }
    let cured = if old.kind == Some(Kind::Race) { FixKind::RaceGone } else { FixKind::Other };
    let Some(before) = old.waits.as_ref().filter(|_| matches!(old.kind, Some(Kind::Race | Kind::Load))) else {
        return judged(cured, None);
    };
    let plain = Setting { pace: None, timeout_factor: None, ..setting.clone() };
    let probe = trials.run(&Trial { is_fresh: true, ..Trial::probe(plain.clone()) })?;
    let mut facts = Facts::default();
    facts.learn(&plain, &probe);
    let (Waits { sleeps_ms, limits_ms }, dial) = (facts.timers(), Dial::of(setting));
    // A timer that ends a passing state may now be so long that the test is over before it fires.
    let own = Vec::from_iter(facts.own_timers().map(|(_, ms, _)| ms).filter(|ms| !before.limits_ms.contains(ms)));
    let grown = [longest_growth(&before.sleeps_ms, &sleeps_ms, true), longest_growth(&before.sleeps_ms, &own, false)];
    let longer_sleep = grown.into_iter().flatten().max_by_key(|(_, to)| *to).filter(|_| cured == FixKind::RaceGone);
    if let (Some((from, to)), Some(dial)) = (longer_sleep, &dial) {
        let harder = dial.lifted_to(if dial.is_a_delay() { beyond(to.into()) } else { dial.scaled(from, to) });
        let run = cold(trials, &harder)?;
        if let Some(error) = same_failure(old, &run).filter(|_| !facts.has_own_poll_run_out(&run.trace)) {
            return judged(FixKind::LongerSleep, Some((harder, error.clone())));
        }
    }
    // A machine that is slower by as much gives the test its old limit back.
    if let (Some((from, to)), Some(dial)) = (longest_growth(&before.limits_ms, &limits_ms, false), &dial)
        && same_failure(old, &cold(trials, &dial.at(dial.scaled(from, to)))?).is_some()
    {
        return judged(FixKind::LimitRaised, None);
    }
    Ok(Judgement {
        kind: cured,
        relapse: None,
        has_untested_sleep: longer_sleep.is_some_and(|(_, ms)| dial.is_none() || !sleeps_ms.contains(&ms)),
    })
}

/// A call's name has its file in it, so where the witness's call is gone, each that may have taken its place is delayed.
/// And a longer sleep passes the old delay, so each delay also gets to outlast every sleep after it.
fn with_delays_refitted(
    trials: &mut dyn Trials,
    old: &Diagnosis,
    setting: &Setting,
    passed: &Outcome,
) -> Result<Option<(FixKind, (Setting, Thrown))>> {
    for moved in [setting.clone()].into_iter().chain(with_calls_moved(setting, &passed.trace)) {
        let run = if moved == *setting { passed.clone() } else { cold(trials, &moved)? };
        if let Some(error) = real_failure(old, &moved, passed, &run) {
            return Ok(Some((FixKind::None, (moved, error))));
        }
        if let Some(longer) = outlasting(&moved, &run.trace).filter(|_| run.status.failure().is_none())
            && let Some(error) = real_failure(old, &longer, &run, &cold(trials, &longer)?)
        {
            return Ok(Some((FixKind::LongerSleep, (longer, error))));
        }
    }
    Ok(None)
}

/// Rather than a wait that our delay made give up.
fn real_failure(old: &Diagnosis, setting: &Setting, passed: &Outcome, run: &Outcome) -> Option<Thrown> {
    let has_given_up = |error: &Thrown| {
        old.runner.profile().is_timeout(error) || run.trace.was_cut_short(error, setting) || is_own_timeout(passed, run)
    };
    run.status.failure().filter(|error| !has_given_up(error)).cloned()
}

/// By its words, since a fix moves lines.
pub fn same_failure<'a>(old: &Diagnosis, run: &'a Outcome) -> Option<&'a Thrown> {
    let sought = Sought::seen(&Thrown { position: None, ..old.failure.clone()?.thrown() }, old.runner);
    run.status.failure().filter(|error| sought.compare(error) != Likeness::Different)
}

/// The timer that has grown the most, before and after. One that replaces none counts only if `may_be_new`.
fn longest_growth(before: &[u32], after: &[u32], may_be_new: bool) -> Option<(u32, u32)> {
    let grown = after.iter().filter(|ms| !before.contains(ms)).filter_map(|&to| {
        let shorter = || before.iter().copied().filter(|&ms| ms < to);
        let added = may_be_new.then(|| shorter().max().unwrap_or(1));
        Some((shorter().filter(|ms| !after.contains(ms)).max().or(added)?.max(1), to))
    });
    let ratio = |&(from, to): &(u32, u32)| f64::from(to) / f64::from(from);
    grown.filter(|it| ratio(it) >= LEAST_GROWTH).max_by(|a, b| ratio(a).total_cmp(&ratio(b)))
}
