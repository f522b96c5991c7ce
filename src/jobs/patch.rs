//! Tries the changes that may cure a diagnosed flake, in a copy of the project, and keeps the first that does.

use std::path::Path;

use tracing::debug;

use crate::diagnose::{Outcome, Status, Trial, Trials, recheck, runs_to_see};
use crate::fix::{self, Change};
use crate::model::{
    Diagnosis, Error, FixKind, Mode, OnProgress, Progress, Result, Setting, WitnessHalf, relative, secrets,
};
use crate::project::{self, Packages};
use crate::store::history::History;
use crate::trial::ProjectTrials;

const MOST_CHANGES: usize = 4;
/// Of the witness, which the unchanged test has just failed.
const FEWEST_RUNS: u32 = 2;
const CONTEXT_LINES: [usize; 2] = [3, 1];

/// The trials can be used for nothing else afterwards.
pub(super) fn propose(trials: &mut ProjectTrials, diagnosis: &mut Diagnosis, on_progress: OnProgress) {
    let mut changes = fix::changes(diagnosis, &trials.resolved.launch.root);
    changes.truncate(MOST_CHANGES);
    if changes.is_empty() || diagnosis.mode == Mode::Safe || !trials.can_run_in_a_copy() {
        return;
    }
    let activity = "trying a fix in a copy of the project".to_owned();
    on_progress(Progress::Search { activity, total_runs: trials.executions() });
    match first_cure(trials, diagnosis, &changes) {
        Ok(cure) => diagnosis.patch = cure.and_then(diff_without_secrets),
        Err(Error::Interrupted) if trials.time_left().is_zero() => {
            diagnosis.notes.push("No time was left to try a fix. With a longer --max-time, you may get a diff.".into());
        }
        Err(Error::Interrupted) => {}
        Err(error) => diagnosis.notes.push(format!("No fix was tried: {error}")),
    }
    diagnosis.total_runs = trials.executions();
}

/// Writes the patch to our own folder, and adds the command that applies it from `cwd`.
pub(super) fn save(diagnosis: &mut Diagnosis, cwd: &Path) -> Result<()> {
    let root = project::root(cwd);
    let Some(patch) = &diagnosis.patch else { return Ok(()) };
    let file = relative(&History::of(cwd).save_patch(patch)?, root);
    // From another folder, git would pass over the file and say nothing.
    let folder = Some(relative(root, cwd)).filter(|it| !it.is_empty()).into_iter().flat_map(|it| ["-C".to_owned(), it]);
    diagnosis.apply = Some(["git".to_owned()].into_iter().chain(folder).chain(["apply".to_owned(), file]).collect());
    Ok(())
}

fn first_cure<'a>(trials: &mut ProjectTrials, old: &Diagnosis, changes: &'a [Change]) -> Result<Option<&'a Change>> {
    let Some(WitnessHalf { setting, failed, runs, .. }) = old.witness.as_ref().map(|it| &it.failing) else {
        return Ok(None);
    };
    let times = if failed == runs { FEWEST_RUNS } else { runs_to_see(*failed, *runs).max(FEWEST_RUNS) };
    if !fails_in_a_copy(trials, Packages::Linked, old, setting, times)?
        && !fails_in_a_copy(trials, Packages::Copied, old, setting, times)?
    {
        return Err(Error::new("the failure does not happen in a copy of the project."));
    }
    for change in changes {
        debug!("trying {}", change.diff(1));
        if still_checks_the_work(trials, change, setting)? {
            trials.write_in_the_copy(&change.file, &change.after)?;
            if cures(trials, old, setting, times)? && breaks_nothing(trials, change)? {
                return Ok(Some(change));
            }
        }
        trials.write_in_the_copy(&change.file, &change.before)?;
    }
    Ok(None)
}

/// A pass there shows something only if the copy fails without the change.
fn fails_in_a_copy(
    trials: &mut ProjectTrials,
    packages: Packages,
    old: &Diagnosis,
    setting: &Setting,
    times: u32,
) -> Result<bool> {
    trials.move_to_a_copy(packages)?;
    // The first run there may fill a cache, and be slow for that alone.
    if setting.slowdown() > 1 {
        run(trials, &Setting::in_order(setting.order.clone()))?;
    }
    any_run(trials, setting, times, |outcome| recheck::same_failure(old, outcome).is_some())
}

fn still_checks_the_work(trials: &mut ProjectTrials, change: &Change, setting: &Setting) -> Result<bool> {
    let Some(text) = &change.must_fail else { return Ok(true) };
    trials.write_in_the_copy(&change.file, text)?;
    Ok(run(trials, &Setting::in_order(setting.order.clone()))?.status.failure().is_some())
}

fn cures(trials: &mut ProjectTrials, old: &Diagnosis, setting: &Setting, times: u32) -> Result<bool> {
    let has_not_passed = |outcome: &Outcome| outcome.status != Status::Passed;
    let first = run(trials, setting)?;
    if has_not_passed(&first) || any_run(trials, setting, times - 1, has_not_passed)? {
        return Ok(false);
    }
    Ok(matches!(recheck::judge(trials, old, setting, &first)?.kind, FixKind::RaceGone | FixKind::Other))
}

/// Whether every test of the file passes that does without the change.
fn breaks_nothing(trials: &mut ProjectTrials, change: &Change) -> Result<bool> {
    let Some(failing) = trials.failures_in(&change.file)? else { return Ok(false) };
    debug!(?failing, "ran the whole file");
    if failing.is_empty() || failing.contains(&trials.resolved.target.id) {
        return Ok(failing.is_empty());
    }
    trials.write_in_the_copy(&change.file, &change.before)?;
    Ok(trials.failures_in(&change.file)?.is_some_and(|before| failing.iter().all(|test| before.contains(test))))
}

fn any_run(
    trials: &mut ProjectTrials,
    setting: &Setting,
    times: u32,
    shows: impl Fn(&Outcome) -> bool,
) -> Result<bool> {
    for _ in 0..times {
        if shows(&run(trials, setting)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn run(trials: &mut ProjectTrials, setting: &Setting) -> Result<Outcome> {
    let outcome = trials.run(&Trial { is_fresh: true, ..setting.clone().into() })?;
    debug!(?outcome.status, test_took = ?outcome.duration, "in the copy");
    Ok(outcome)
}

/// A masked line would keep it from applying.
fn diff_without_secrets(change: &Change) -> Option<String> {
    let is_clean = |diff: &String| {
        // A path is masked as a name is, and keeps a password that is a plain word.
        let hunks = diff.split_once("\n@@").map_or("", |(_, hunks)| hunks);
        secrets::mask(diff) == *diff && secrets::mask_message(hunks) == hunks
    };
    CONTEXT_LINES.into_iter().map(|lines| change.diff(lines)).find(is_clean)
}
