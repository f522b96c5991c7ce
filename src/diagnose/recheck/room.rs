//! How much room a changed test has, on the dial of its old witness.

use super::stretch::Dial;
use crate::diagnose::cut_offs::MOST_SLOWDOWN;
use crate::diagnose::explain::timed;
use crate::diagnose::margin::{LONGEST_SLOWED, middle};
use crate::diagnose::trials::{Outcome, Trial, Trials, Variation};
use crate::model::{Diagnosis, Fix, FixKind, Kind, Margin, Result, Setting};

const MOST_RUNS: u32 = 4;
const STEP: u32 = 4;
/// Most polls give up after a second.
const LONGEST_DELAY_MS: u32 = 1600;
/// A test is cheaper only if it takes at most this share of its old time, since one run is noisy.
const CHEAPER_SHARE: f64 = 0.5;
const UNCHANGED_SHARE: f64 = 0.75;

/// `run` is the changed test's, under the witness's `setting`.
pub fn measure(
    trials: &mut dyn Trials,
    old: &Diagnosis,
    setting: &Setting,
    run: &Outcome,
    fix: &mut Fix,
) -> Result<()> {
    if let Some(spent) = old.spent.as_ref().filter(|_| old.kind == Some(Kind::Load)) {
        let plain = Trial::probe(Setting { pace: None, timeout_factor: None, ..setting.clone() });
        let timed = trials.run(&Trial { variation: Some(Variation::Timed), is_fresh: true, ..plain })?;
        let used_ms = u32::try_from(timed::used_in(&timed).as_millis()).unwrap_or(u32::MAX);
        (fix.used_ms_before, fix.used_ms_after) = (Some(spent.used_ms), Some(used_ms));
        // The witness is twice as slow as it needs to be. If that passes with the same work, the limit is what has changed.
        let is_over_old_limit = used_ms.saturating_mul(setting.slowdown()) > spent.limit_ms;
        match f64::from(used_ms) / f64::from(spent.used_ms.max(1)) {
            _ if fix.kind != FixKind::Other => {}
            ..=CHEAPER_SHARE => fix.kind = FixKind::Cheaper,
            share if share >= UNCHANGED_SHARE || is_over_old_limit => fix.kind = FixKind::LimitRaised,
            _ => {}
        }
    }
    let is_still_made = || setting.delays().iter().all(|delay| run.trace.has_call(&delay.call));
    if let Some(dial) = Dial::of(setting).filter(|_| run.status.failure().is_some() || is_still_made()) {
        fix.margin_after = Some(margin(trials, &dial, old.margin, run)?);
    }
    Ok(())
}

fn margin(trials: &mut dyn Trials, dial: &Dial, before: Option<Margin>, run: &Outcome) -> Result<Margin> {
    let (value, has_failed) = (dial.value(), run.status.failure().is_some());
    let (mut passes_at, mut fails_at) = if has_failed { (0, Some(value)) } else { (value, None) };
    // The old margin is the likeliest one for a test that still fails.
    let mut first = before.map(|it| it.passes_at).filter(|&old| has_failed && (1..value).contains(&old));
    // A fast clock can only get so far ahead.
    let reach = if dial.is_a_delay() {
        LONGEST_DELAY_MS
    } else {
        MOST_SLOWDOWN.min((LONGEST_SLOWED.div_duration_f64(run.duration) * f64::from(value)) as u32)
    };
    for _ in 0..MOST_RUNS {
        let further = || Some(reach.min(passes_at * STEP)).filter(|&it| it > passes_at);
        let Some(next) = first.take().or_else(|| fails_at.map_or_else(further, |high| middle(passes_at, high))) else {
            break;
        };
        match cold(trials, &dial.at(next))?.status {
            status if !status.counts() => break,
            status if status.failure().is_some() => fails_at = Some(next),
            _ => passes_at = next,
        }
    }
    // The change may have broken it.
    if passes_at == 0 && cold(trials, &dial.at(0))?.status.failure().is_some() {
        fails_at = Some(u32::from(!dial.is_a_delay()));
    } else if !dial.is_a_delay() {
        passes_at = passes_at.max(1);
    }
    Ok(Margin { unit: dial.unit(), passes_at, fails_at })
}

pub(super) fn cold(trials: &mut dyn Trials, setting: &Setting) -> Result<Outcome> {
    let outcome = trials.run(&Trial { is_fresh: true, ..setting.clone().into() })?;
    tracing::debug!(?setting, ?outcome.status, test_took = ?outcome.duration, "rechecked");
    Ok(outcome)
}
