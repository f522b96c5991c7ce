//! Checks a fix: replays the last witness, then searches afresh.

use super::replay::replay_found;
use super::watch::watch_found;
use crate::model::{Conclusion, Error, FORMAT_VERSION, OnProgress, Options, Progress, Result, Verdict, Verification};
use crate::process::Host;
use crate::store::history::History;
use crate::trial::{Expect, ProjectTrials};

/// A passing replay proves little: a change that only shifts the random draws passes the old seed by luck.
pub fn verify(pattern: &str, options: &Options, host: &Host, on_progress: OnProgress) -> Result<Verification> {
    let mut trials = ProjectTrials::open(pattern, options, host, Expect::Many)?;
    let earlier = History::of(&options.selection.cwd).latest_witnessed(&trials.resolved.target.id)?;
    let replay = match earlier
        .and_then(|earlier| earlier.witness)
        .map(|witness| replay_found(&mut trials, witness.failing.setting))
    {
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
