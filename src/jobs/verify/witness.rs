//! Runs the changed test under the setting that used to fail it.

use crate::diagnose::{Trials, recheck, runs_to_see};
use crate::jobs::replay::{Stale, replay_found};
use crate::model::{Diagnosis, Error, Failure, Fix, FixKind, OnProgress, Options, Progress, Replay, Result};
use crate::trial::ProjectTrials;

/// The fresh search has more plain runs, for a failure that is rarer still.
const MOST_REPLAYS: u32 = 30;

pub struct Replayed {
    pub replay: Replay,
    pub fix: Fix,
    pub has_untested_sleep: bool,
}

/// None, and a note, if it cannot be run any more, as when the fix has removed a test that it names.
pub fn replay(
    trials: &mut ProjectTrials,
    old: &Diagnosis,
    options: &Options,
    notes: &mut Vec<String>,
    on_progress: OnProgress,
) -> Result<Option<Replayed>> {
    let Some((setting, failed, runs)) = old.failing_setting() else { return Ok(None) };
    let tell = |activity: &str, total_runs| on_progress(Progress::Search { activity: activity.to_owned(), total_runs });
    tell("replaying the failure", trials.executions());
    // A setting that failed only some of the time gets enough runs to do so again.
    let is_sure = options.safe_mode || failed == runs && runs > 2;
    let mut times = if is_sure { 1 } else { runs_to_see(failed, runs).clamp(1, MOST_REPLAYS) };
    let (mut replay, outcome) = loop {
        times -= 1;
        match replay_found(trials, setting.clone())? {
            Ok((replay, _)) if replay.failure.is_none() && times > 0 => {}
            Ok(last) => break last,
            Err(Stale(reason)) => {
                notes.push(format!("The failure cannot be replayed: {reason}"));
                return Ok(None);
            }
        }
    };
    let (setting, mut fix, mut has_untested_sleep) =
        (replay.setting.clone(), Fix::of(FixKind::None, old.margin), false);
    if replay.failure.is_none() {
        let judgement = recheck::judge(trials, old, &setting, &outcome)?;
        (fix.kind, has_untested_sleep) = (judgement.kind, judgement.has_untested_sleep);
        if let Some((harder, error)) = judgement.relapse {
            let is_moved = harder.delays().iter().any(|delay| setting.delays().iter().all(|it| it.call != delay.call));
            replay.notes =
                Vec::from_iter(is_moved.then(|| "The witness's call is gone, so one like it was delayed.".into()));
            (replay.setting, replay.failure) = (harder, Some(Failure::of(&error, 1)));
        }
    }
    if old.witness.is_some() && !options.safe_mode {
        tell("measuring the margin", trials.executions());
        match recheck::measure(trials, old, &setting, &outcome, &mut fix) {
            // A failure settles it, with or without a margin.
            Err(Error::Interrupted) if replay.failure.is_some() => {}
            measured => measured?,
        }
    }
    Ok(Some(Replayed { replay, fix, has_untested_sleep }))
}
