//! Checks a fix: replays the last witness, then searches afresh.

use super::replay::{Stale, replay_found};
use super::watch::{Aim, watch_found};
use super::worktree::Worktree;
use crate::diagnose::{Outcome, is_own_timeout, outlasting, runs_to_see, with_calls_moved};
use crate::model::{
    Conclusion, Diagnosis, Error, FORMAT_VERSION, OnProgress, Options, Progress, Replay, Reproduction, Result, Setting,
    Verdict, Verification,
};
use crate::process::Host;
use crate::store::history::History;
use crate::trial::{Expect, ProjectTrials};

/// The fresh search has more plain runs, for a failure that is rarer still.
const MOST_REPLAYS: u32 = 30;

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
    trials: ProjectTrials,
    worktree: &Worktree,
    witness: Witness,
    options: &Options,
    host: &Host,
    on_progress: OnProgress,
) -> Result<Verification> {
    let (history, test) = (History::of(&options.selection.cwd), trials.resolved.target.id.clone());
    let (earlier, latest) =
        (history.latest_witnessed(&test)?, history.latest(&test, |it| it.failing_command().is_some())?);
    let mut trials = trials.in_project_of(latest.as_ref().and_then(Diagnosis::failing_command))?;
    let most = if options.safe_mode { 1 } else { MOST_REPLAYS };
    let mut replay_stored = |what: &str, setting: &Setting, failed: u32, runs: u32| {
        // A setting that failed only some of the time gets enough runs to do so again.
        let times = if failed == runs && runs > 2 { 1 } else { runs_to_see(failed, runs).min(most) };
        // A fix may have removed a test that it names.
        let tell = |Stale(reason): &Stale| {
            on_progress(Progress::Note { text: format!("The last {what} cannot be replayed: {reason}") })
        };
        replay_hard(&mut trials, setting, times).map(|replay| replay.inspect_err(tell).ok())
    };
    let half = earlier.and_then(|it| it.witness).map(|it| it.failing);
    let mut replay = half.map(|it| replay_stored("witness", &it.setting, it.failed, it.runs)).transpose()?.flatten();
    let (version, witnessed) = (FORMAT_VERSION, replay.is_some());
    if !witnessed && witness == Witness::Required {
        return Err(Error::new(
            "this test has no witness that can be replayed, and --require-witness asks for one. Run `flakerad watch` \
             before the fix, and keep .flakerad/history.jsonl.",
        ));
    }
    let has_failed = replay.as_ref().is_some_and(|it| it.failure.is_some());
    if let Some(Reproduction { setting, failed, runs, .. }) =
        latest.and_then(|it| it.reproduction).filter(|_| !has_failed)
    {
        let reproduced = replay_stored("reproduction", &setting, failed, runs)?;
        replay = reproduced.filter(|it| it.failure.is_some() || !witnessed).or(replay);
    }
    if let Some(failed) = replay.as_mut().filter(|replay| replay.failure.is_some()) {
        drop(trials);
        failed.notes.extend(worktree.changes());
        return Ok(Verification { version, conclusion: Conclusion::StillFails, witnessed, replay, diagnosis: None });
    }
    let diagnosis = watch_found(trials, Aim::CheckFix, worktree, options, host, on_progress)?;
    let conclusion = match diagnosis.verdict {
        Verdict::NotReproduced => Conclusion::Passes,
        Verdict::Inconclusive if diagnosis.failures.is_empty() && diagnosis.reproduction.is_none() => {
            Conclusion::Unfinished
        }
        _ => Conclusion::StillFails,
    };
    Ok(Verification { version, conclusion, witnessed, replay, diagnosis: Some(diagnosis) })
}

/// A call's name has its file in it. Where the witness's call is gone, each that may have taken its place is tried.
fn replay_hard(
    trials: &mut ProjectTrials,
    setting: &Setting,
    mut times: u32,
) -> Result<std::result::Result<Replay, Stale>> {
    let (replay, outcome) = loop {
        times -= 1;
        match replay_found(trials, setting.clone())? {
            Ok((replay, _)) if replay.failure.is_none() && times > 0 => {}
            Ok((replay, outcome)) if replay.failure.is_none() => break (replay, outcome),
            other => return Ok(other.map(|(replay, _)| replay)),
        }
    };
    if let Some(failed) = fails_when_outlasted(trials, &replay.setting, &outcome)? {
        return Ok(Ok(failed));
    }
    for moved in with_calls_moved(&replay.setting, &outcome.trace) {
        let Ok((mut again, after)) = replay_found(trials, moved)? else { continue };
        again.notes.push("The witness's call is gone, so one like it was held instead.".into());
        if is_real_failure(trials, &again.setting, &outcome, &after) {
            return Ok(Ok(again));
        }
        if let Some(failed) = fails_when_outlasted(trials, &again.setting, &after)? {
            return Ok(Ok(failed));
        }
    }
    Ok(Ok(replay))
}

/// A longer sleep passes the old delay and fixes nothing, so a race's delays also get to outlast every sleep.
fn fails_when_outlasted(trials: &mut ProjectTrials, setting: &Setting, before: &Outcome) -> Result<Option<Replay>> {
    let Some(longer) = outlasting(setting, &before.trace).filter(|_| before.status.failure().is_none()) else {
        return Ok(None);
    };
    let Ok((mut stretched, after)) = replay_found(trials, longer)? else { return Ok(None) };
    stretched.notes.push(
        "It passes with the witness's delay, but not with one that outlasts its sleep. Wait for the event itself."
            .into(),
    );
    Ok(is_real_failure(trials, &stretched.setting, before, &after).then_some(stretched))
}

/// Rather than a wait that our delay made give up.
fn is_real_failure(trials: &ProjectTrials, setting: &Setting, passed: &Outcome, outcome: &Outcome) -> bool {
    outcome.status.failure().is_some_and(|error| {
        !trials.resolved.launch.runner.profile().is_timeout(error)
            && !outcome.trace.was_cut_short(error, setting)
            && !is_own_timeout(passed, outcome)
    })
}
