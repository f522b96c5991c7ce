//! Diagnoses one test, and records the result.

use jiff::tz::TimeZone;
use jiff::{Timestamp, Unit};

use super::failure;
use super::suggest::suggest;
use super::worktree::Worktree;
use crate::diagnose::{Subject, diagnose};
use crate::model::{Diagnosis, OnProgress, Options, Progress, Result, Target, Verdict};
use crate::process::{self, Host};
use crate::project::Resolved;
use crate::store::history::History;
use crate::trial::{Expect, ProjectTrials};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aim {
    FindCause,
    CheckFix,
}

/// Diagnoses the one test that `pattern` names.
pub fn watch(pattern: &str, options: &Options, host: &Host, on_progress: OnProgress) -> Result<Diagnosis> {
    let worktree = Worktree::snapshot(&options.selection.cwd);
    let trials = ProjectTrials::open(pattern, options, host, Expect::Many);
    worktree
        .explain(trials.and_then(|trials| watch_found(trials, Aim::FindCause, &worktree, options, host, on_progress)))
}

pub(super) fn watch_found(
    mut trials: ProjectTrials,
    aim: Aim,
    worktree: &Worktree,
    options: &Options,
    host: &Host,
    on_progress: OnProgress,
) -> Result<Diagnosis> {
    let (started, started_at) = (trials.opened, Timestamp::now());
    let Resolved { launch, target, .. } = trials.resolved.clone();
    let notes = &mut trials.resolved.notes;
    let reported_failure = options.failure.as_ref().map(|text| failure::of_test(text, &target, &launch.root, notes));
    let subject = Subject {
        test: Target { id: target.id, line: target.line },
        is_subtest: trials.is_subtest(),
        runner: launch.runner,
        command: launch.display(),
        mode: options.mode(),
        reruns: options.reruns,
        reported_failure,
        checks_a_fix: aim == Aim::CheckFix,
        sees_other_files: trials.sees_other_files(),
        company: trials.company(),
        resets_outside_state: options.before_each_run.is_some(),
        started_at: started_at.round(Unit::Millisecond).unwrap_or(started_at),
        local_zone: TimeZone::system(),
        inherited_zone: std::env::var("TZ").ok().filter(|_| launch.env.iter().all(|(name, _)| name != "TZ")),
        can_slow_down: process::CAN_PAUSE,
        entropy: fastrand::u64(..),
    };
    on_progress(Progress::Resolved { test: subject.test.clone(), command: subject.command.clone() });
    trials.resolved.notes.iter().for_each(|text| on_progress(Progress::Note { text: text.clone() }));
    let mut diagnosis = diagnose(&mut trials, &subject, on_progress)?;
    diagnosis.notes.splice(0..0, std::mem::take(&mut trials.resolved.notes));
    // The project's global teardown may put files back.
    drop(trials);
    diagnosis.notes.extend(worktree.changes());
    diagnosis.duration_ms = u32::try_from(started.elapsed().as_millis()).unwrap_or(u32::MAX);
    if let Some(model) = options.model.as_ref().filter(|_| diagnosis.verdict == Verdict::EnvironmentDependent) {
        on_progress(Progress::Search { activity: format!("asking {}", model.name), total_runs: diagnosis.total_runs });
        diagnosis.suggestion = Some(suggest(&diagnosis, model, host));
    }
    if let Err(error) = History::of(&options.selection.cwd).append(&diagnosis) {
        diagnosis.notes.push(format!("This diagnosis is not in the history: {error}."));
    }
    Ok(diagnosis)
}
