//! Checks a fix: replays the last witness, then searches afresh.

use serde::Serialize;

use crate::diagnosis::{Diagnosis, FORMAT_VERSION, Verdict};
use crate::error::{Error, Result};
use crate::examine::{Request, record};
use crate::history::History;
use crate::host::Host;
use crate::investigate::investigate_in;
use crate::progress::{OnProgress, Progress};
use crate::replay::{Replay, replay};
use crate::trial::{Expect, ProjectTrials};

/// What `flakerad verify --json` prints.
#[derive(Debug, Serialize)]
pub struct Verification {
    pub version: u32,
    pub conclusion: Conclusion,
    /// Null when the history has no witness for the test, or it can no longer be run.
    pub replay: Option<Replay>,
    /// Null when the replay failed, which settles it.
    pub diagnosis: Option<Diagnosis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    Passes,
    StillFails,
    /// The search was cut short before anything failed.
    Unfinished,
}

/// A passing replay proves little: a change that only shifts the random draws passes the old seed by luck.
pub fn verify(pattern: &str, request: &Request, host: &Host, on_progress: OnProgress) -> Result<Verification> {
    let mut trials = ProjectTrials::open(pattern, &request.options, host, Expect::Many)?;
    let earlier = History::of(&request.options.selection.cwd).latest_witnessed(&trials.resolved.target.id)?;
    let replay =
        match earlier.and_then(|earlier| earlier.witness).map(|witness| replay(&mut trials, witness.failing.setting)) {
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
    let diagnosis = record(investigate_in(trials, on_progress)?, request, host, on_progress);
    let conclusion = match diagnosis.verdict {
        Verdict::NotReproduced => Conclusion::Passes,
        Verdict::Inconclusive if diagnosis.failures.is_empty() => Conclusion::Unfinished,
        _ => Conclusion::StillFails,
    };
    Ok(Verification { version: FORMAT_VERSION, conclusion, replay, diagnosis: Some(diagnosis) })
}
