//! Diagnoses one test, and records the result.

use jiff::tz::TimeZone;
use jiff::{Timestamp, Unit};

use super::suggest::suggest;
use super::worktree::Worktree;
use super::{failure, patch};
use crate::code::{Habits, checks_of};
use crate::diagnose::{Hint, MOST_LATENT_SLOWDOWN, Sought, Subject, Trials, diagnose};
use crate::model::{
    Checks, Diagnosis, OnProgress, Options, Progress, Result, Search, Selection, Target, TestId, Verdict, secrets,
};
use crate::process::Host;
use crate::project::{self, Resolved};
use crate::runners::Launch;
use crate::store::history::History;
use crate::trial::{Expect, ProjectTrials};

/// What a limit that was too short is multiplied by.
const MORE_TIME: u64 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim<'a> {
    FindCause,
    CheckFix(&'a Hint),
    /// A scan's, with the margin that it asks for.
    FollowLead(&'a Hint, u32),
}

/// Diagnoses the one test that `pattern` names.
pub fn watch(pattern: &str, options: &Options, host: &Host, on_progress: OnProgress) -> Result<Diagnosis> {
    let worktree = Worktree::snapshot(&options.selection.cwd);
    let trials = ProjectTrials::open(pattern, options, host, Expect::Many);
    let diagnosis =
        trials.and_then(|trials| watch_found(trials, Aim::FindCause, &worktree, options, host, on_progress));
    worktree.explain(diagnosis.map_err(|error| host.cancel.explain(error)))
}

/// The options that name this test and no other.
pub(super) fn options_for(test: &TestId, options: &Options) -> Options {
    let (file, occurrence) = (Some(project::root(&options.selection.cwd).join(&test.file)), Some(test.occurrence));
    Options { selection: Selection { file, occurrence, ..options.selection.clone() }, ..options.clone() }
}

/// In whole milliseconds.
pub(super) fn now() -> Timestamp {
    let now = Timestamp::now();
    now.round(Unit::Millisecond).unwrap_or(now)
}

pub(super) fn inherited_zone(launch: &Launch) -> Option<String> {
    std::env::var("TZ").ok().filter(|_| launch.env.iter().all(|(name, _)| name != "TZ"))
}

pub(super) fn watch_found(
    trials: ProjectTrials,
    aim: Aim,
    worktree: &Worktree,
    options: &Options,
    host: &Host,
    on_progress: OnProgress,
) -> Result<Diagnosis> {
    let reopen = trials.reopener();
    let projects = if trials.resolved.launch.project.is_none() { trials.projects().to_vec() } else { Vec::new() };
    let mut diagnosis = diagnose_found(trials, aim, options, on_progress)?;
    // With no project named, it may be flaky in any that has it.
    for project in projects.iter().skip(1) {
        if diagnosis.verdict != Verdict::NotReproduced {
            break;
        }
        on_progress(Progress::Note { text: format!("It has not failed so far. Trying the project {project}.") });
        diagnosis = diagnose_found(reopen(project)?, aim, options, on_progress)?;
        let tried = if diagnosis.verdict == Verdict::NotReproduced {
            "each of its projects".into()
        } else {
            format!("the project {project}")
        };
        diagnosis.notes.push(format!("This is how it fared in {tried}."));
    }
    diagnosis.notes.extend(worktree.changes());
    conclude(&mut diagnosis, options, host, on_progress);
    Ok(diagnosis)
}

pub(super) fn reported_failure(trials: &mut ProjectTrials, options: &Options) -> Option<Sought> {
    let (log, Resolved { launch, target, notes, .. }) = (options.failure.as_ref()?, &mut trials.resolved);
    Some(Sought::read(&failure::of_test(log, target, &launch.root, notes), log, &target.id, launch.runner))
}

/// The project's global teardown has run when it returns.
pub(super) fn diagnose_found(
    mut trials: ProjectTrials,
    aim: Aim,
    options: &Options,
    on_progress: OnProgress,
) -> Result<Diagnosis> {
    let started = trials.opened;
    trials.begin_diagnosis();
    let reported = reported_failure(&mut trials, options);
    let Resolved { launch, target, file_tests, .. } = trials.resolved.clone();
    let (hint, min_margin) = match aim {
        Aim::FollowLead(hint, min_margin) => (hint.clone(), min_margin),
        // Every test fails on some slower machine. That says nothing against a fix for another cause.
        Aim::CheckFix(hint) if hint.search.is_some_and(|it| it != Search::SlowMachine) => (hint.clone(), 1),
        Aim::CheckFix(hint) => (hint.clone(), MOST_LATENT_SLOWDOWN),
        Aim::FindCause => (Hint::default(), MOST_LATENT_SLOWDOWN),
    };
    let earlier = file_tests.iter().take_while(|test| test.id != target.id);
    let previous =
        earlier.filter(|test| !test.skipped && !test.id.holds(&target.id)).last().map(|test| test.id.clone().into());
    let code = trials.code_of(&target.id.file);
    let test = code.as_ref().and_then(|code| code.test(&target.id, target.line));
    let subject = Subject {
        test: Target { id: target.id, line: target.line },
        is_subtest: trials.is_subtest(),
        runner: launch.runner,
        command: launch.display(),
        mode: options.mode(),
        reruns: options.reruns,
        reported,
        previous,
        habits: code.as_ref().map(|code| Habits::of(code, test.as_ref())).unwrap_or_default(),
        checks_a_fix: matches!(aim, Aim::CheckFix(_)),
        hint,
        min_margin,
        sees_other_files: trials.sees_other_files(),
        company: trials.company(),
        resets_outside_state: options.before_each_run.is_some(),
        has_earlier_steps: launch.origin.as_ref().is_some_and(|origin| origin.has_earlier_steps),
        later_step: launch.origin.as_ref().and_then(|origin| origin.later_step.clone()),
        started_at: now(),
        local_zone: TimeZone::system(),
        inherited_zone: inherited_zone(&launch),
        has_fast_clock: trials.has_fast_clock(),
        entropy: fastrand::u64(..),
    };
    on_progress(Progress::Resolved { test: subject.test.clone(), command: subject.command.clone() });
    trials.resolved.notes.iter().for_each(|text| on_progress(Progress::Note { text: text.clone() }));
    let mut diagnosis = diagnose(&mut trials, &subject, on_progress)?;
    diagnosis.notes.splice(0..0, std::mem::take(&mut trials.resolved.notes));
    let failing_line = diagnosis.seen_failure().and_then(|it| it.line_in(&subject.test.id.file));
    let culprit = diagnosis.culprit().and_then(|id| {
        let code = trials.code_of(&id.file)?;
        Some(Box::new(checks_of(&code, &code.test(id, None)?, None)))
    });
    diagnosis.checks = code.zip(test).map(|(code, test)| Checks { culprit, ..checks_of(&code, &test, failing_line) });
    diagnosis.next = next_command(&diagnosis, aim, &trials, options);
    if aim == Aim::FindCause {
        patch::propose(&mut trials, &mut diagnosis, on_progress);
    }
    drop(trials);
    if let Err(error) = patch::save(&mut diagnosis, &options.selection.cwd) {
        diagnosis.notes.push(format!("The diff was not saved: {error}."));
    }
    diagnosis.commit = project::head_commit(&launch.root);
    diagnosis.duration_ms = u32::try_from(started.elapsed().as_millis()).unwrap_or(u32::MAX);
    Ok(diagnosis)
}

/// `verify` for a test that can be made to fail. Where the time ran out first, the same command with more of it.
fn next_command(diagnosis: &Diagnosis, aim: Aim, trials: &ProjectTrials, options: &Options) -> Option<Vec<String>> {
    let is_reproduced = diagnosis.failing_setting().is_some();
    let mut words = trials.words_for(if is_reproduced || matches!(aim, Aim::CheckFix(_)) { "verify" } else { "watch" });
    if !is_reproduced {
        (diagnosis.verdict == Verdict::Inconclusive && !options.safe_mode).then_some(())?;
        let minutes = (options.max_time.as_secs() * MORE_TIME).div_ceil(60).max(1);
        words.extend(["--max-time".to_owned(), format!("{minutes}m")]);
        let given = diagnosis.reported.iter().map(|it| it.in_short());
        words.extend(given.flat_map(|text| ["--failure".to_owned(), text]));
    }
    Some(secrets::mask_replay(&[words, options.diagnosis_flags()].concat()))
}

/// Asks the language model, if there is one, and adds the diagnosis to the history.
pub(super) fn conclude(diagnosis: &mut Diagnosis, options: &Options, host: &Host, on_progress: OnProgress) {
    if let Some(model) = options.model.as_ref().filter(|_| diagnosis.verdict == Verdict::EnvironmentDependent) {
        on_progress(Progress::Search { activity: format!("asking {}", model.name), total_runs: diagnosis.total_runs });
        diagnosis.suggestion = Some(suggest(diagnosis, model, host));
    }
    if let Err(error) = History::of(&options.selection.cwd).append(diagnosis) {
        diagnosis.notes.push(format!("This diagnosis is not in the history: {error}."));
    }
}
