//! Checks a fix: replays the last witness, then searches afresh.

use super::replay::replay_found;
use super::watch::watch_found;
use crate::diagnose::{Status, is_own_timeout, outlasting};
use crate::model::{
    Conclusion, Error, FORMAT_VERSION, OnProgress, Options, Progress, Replay, Result, Setting, Verdict, Verification,
};
use crate::process::Host;
use crate::store::history::History;
use crate::trial::{Expect, ProjectTrials};

/// A passing replay proves little: a change that only shifts the random draws passes the old seed by luck.
pub fn verify(pattern: &str, options: &Options, host: &Host, on_progress: OnProgress) -> Result<Verification> {
    let mut trials = ProjectTrials::open(pattern, options, host, Expect::Many)?;
    let earlier = History::of(&options.selection.cwd).latest_witnessed(&trials.resolved.target.id)?;
    let replay =
        match earlier.and_then(|earlier| earlier.witness).map(|it| replay_witness(&mut trials, it.failing.setting)) {
            Some(Err(Error::Failed(reason))) => {
                on_progress(Progress::Note { text: format!("The last witness cannot be replayed: {reason}") });
                None
            }
            other => other.transpose()?,
        };
    if replay.as_ref().is_some_and(|replay| replay.failure.is_some()) {
        return Ok(Verification {
            version: FORMAT_VERSION,
            conclusion: Conclusion::StillFails,
            replay,
            diagnosis: None,
        });
    }
    let diagnosis = watch_found(trials, options, host, on_progress)?;
    let conclusion = match diagnosis.verdict {
        Verdict::NotReproduced => Conclusion::Passes,
        Verdict::Inconclusive if diagnosis.failures.is_empty() => Conclusion::Unfinished,
        _ => Conclusion::StillFails,
    };
    Ok(Verification { version: FORMAT_VERSION, conclusion, replay, diagnosis: Some(diagnosis) })
}

/// A longer sleep passes the old delay and fixes nothing, so a race's delays also get to outlast every sleep.
fn replay_witness(trials: &mut ProjectTrials, setting: Setting) -> Result<Replay> {
    let (replay, before) = replay_found(trials, setting)?;
    let Some(longer) = outlasting(&replay.setting, &before.trace).filter(|_| replay.failure.is_none()) else {
        return Ok(replay);
    };
    let (mut stretched, after) = replay_found(trials, longer)?;
    if !matches!(&after.status, Status::Failed(error) if !error.is_timeout() && !is_own_timeout(&before.trace, &after.trace))
    {
        return Ok(replay);
    }
    stretched.notes.push(
        "It passes with the witness's delay, but not with one that outlasts its sleep. Wait for the event itself."
            .into(),
    );
    Ok(stretched)
}
