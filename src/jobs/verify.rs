//! Checks a fix: replays the last witness, then searches afresh.

use super::replay::replay_found;
use super::watch::{Aim, watch_found};
use super::worktree::Worktree;
use crate::diagnose::{is_own_timeout, outlasting};
use crate::model::{
    Conclusion, Error, FORMAT_VERSION, OnProgress, Options, Progress, Replay, Result, Setting, Verdict, Verification,
};
use crate::process::Host;
use crate::store::history::History;
use crate::trial::{Expect, ProjectTrials};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Witness {
    Optional,
    Required,
}

/// A passing replay proves little: a change that only shifts the random draws passes the old seed by luck.
pub fn verify(
    pattern: &str,
    witness: Witness,
    options: &Options,
    host: &Host,
    on_progress: OnProgress,
) -> Result<Verification> {
    let worktree = Worktree::snapshot(&options.selection.cwd);
    let trials = ProjectTrials::open(pattern, options, host, Expect::Many);
    worktree.explain(trials.and_then(|trials| verify_found(trials, &worktree, witness, options, host, on_progress)))
}

fn verify_found(
    mut trials: ProjectTrials,
    worktree: &Worktree,
    witness: Witness,
    options: &Options,
    host: &Host,
    on_progress: OnProgress,
) -> Result<Verification> {
    let earlier = History::of(&options.selection.cwd).latest_witnessed(&trials.resolved.target.id)?;
    let mut replay =
        match earlier.and_then(|earlier| earlier.witness).map(|it| replay_witness(&mut trials, it.failing.setting)) {
            Some(Err(Error::Failed(reason))) => {
                on_progress(Progress::Note { text: format!("The last witness cannot be replayed: {reason}") });
                None
            }
            other => other.transpose()?,
        };
    let (version, witnessed) = (FORMAT_VERSION, replay.is_some());
    if !witnessed && witness == Witness::Required {
        return Err(Error::new(
            "this test has no witness that can be replayed, and --require-witness asks for one. Run `flakerad watch` \
             before the fix, and keep .flakerad/history.jsonl.",
        ));
    }
    if let Some(failed) = replay.as_mut().filter(|replay| replay.failure.is_some()) {
        drop(trials);
        failed.notes.extend(worktree.changes());
        return Ok(Verification { version, conclusion: Conclusion::StillFails, witnessed, replay, diagnosis: None });
    }
    let diagnosis = watch_found(trials, Aim::CheckFix, worktree, options, host, on_progress)?;
    let conclusion = match diagnosis.verdict {
        Verdict::NotReproduced => Conclusion::Passes,
        Verdict::Inconclusive if diagnosis.failures.is_empty() => Conclusion::Unfinished,
        _ => Conclusion::StillFails,
    };
    Ok(Verification { version, conclusion, witnessed, replay, diagnosis: Some(diagnosis) })
}

/// A longer sleep passes the old delay and fixes nothing, so a race's delays also get to outlast every sleep.
fn replay_witness(trials: &mut ProjectTrials, setting: Setting) -> Result<Replay> {
    let (replay, before) = replay_found(trials, setting)?;
    let Some(longer) = outlasting(&replay.setting, &before.trace).filter(|_| replay.failure.is_none()) else {
        return Ok(replay);
    };
    let (mut stretched, after) = replay_found(trials, longer)?;
    let profile = trials.resolved.launch.runner.profile();
    if after.status.failure().is_none_or(|error| {
        profile.is_timeout(error)
            || after.trace.was_cut_short(error, &stretched.setting)
            || is_own_timeout(&before, &after)
    }) {
        return Ok(replay);
    }
    stretched.notes.push(
        "It passes with the witness's delay, but not with one that outlasts its sleep. Wait for the event itself."
            .into(),
    );
    Ok(stretched)
}
