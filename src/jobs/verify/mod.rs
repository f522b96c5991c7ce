//! Checks a fix: reads the changed test, replays the witness, measures the margin, and then searches afresh.

pub mod given;
mod witness;

use super::watch::{Aim, options_for, watch_found};
use super::worktree::Worktree;
use crate::code::weakening;
use crate::diagnose::{Hint, MOST_LATENT_SLOWDOWN, Trials};
use crate::model::{
    Conclusion, Diagnosis, Error, FORMAT_VERSION, Fix, FixKind, Kind, OnProgress, Options, Result, Search, TestId,
    Verdict, Verification, shell,
};
use crate::process::Host;
use crate::project;
use crate::store::history::History;
use crate::trial::{Expect, ProjectTrials};

pub struct Request {
    pub pattern: String,
    /// Stands in for the history.
    pub given: Option<Diagnosis>,
    pub needs_witness: bool,
}

/// A passing replay proves little: a change that only shifts the random draws passes the old seed by luck.
pub fn verify(request: &Request, options: &Options, host: &Host, on_progress: OnProgress) -> Result<Verification> {
    let worktree = Worktree::snapshot(&options.selection.cwd);
    let options = request.given.as_ref().map_or_else(|| options.clone(), |old| options_for(&old.test.id, options));
    let notes = Vec::from_iter(request.given.as_ref().and_then(|old| left_out(old, &options)));
    let blank = Verification { version: FORMAT_VERSION, notes, ..Verification::default() };
    let hint = String::from_iter(blank.notes.iter().map(|note| format!("\n{note}")));
    let verification = match ProjectTrials::open(&request.pattern, &options, host, Expect::Many) {
        Err(Error::Skipped(_)) => Ok(weakened(FixKind::Skipped, blank)),
        Err(Error::Failed(cause)) => Err(Error::new(cause + &hint)),
        trials => trials
            .and_then(|it| Check { request, worktree: &worktree, options: &options, host, on_progress }.run(it, blank)),
    };
    worktree.explain(verification)
}

/// A file from elsewhere must not be able to run a command here.
fn left_out(old: &Diagnosis, options: &Options) -> Option<String> {
    let words = old.failing_command()?;
    let is_missing = |word: &String| {
        word == "--" && options.selection.command.is_empty()
            || word == "--before-each-run" && options.before_each_run.is_none()
    };
    let flags = shell::command(&words[words.iter().position(is_missing)?..]);
    Some(format!("flakerad runs no command from a witness's file. If you trust it, add what it was made with: {flags}"))
}

fn weakened(kind: FixKind, blank: Verification) -> Verification {
    Verification { conclusion: Conclusion::Weakened, fix: Some(Fix::of(kind, None)), ..blank }
}

struct Check<'a> {
    request: &'a Request,
    worktree: &'a Worktree,
    options: &'a Options,
    host: &'a Host,
    on_progress: OnProgress<'a>,
}

impl Check<'_> {
    fn run(&self, trials: ProjectTrials, mut result: Verification) -> Result<Verification> {
        let earlier = self.earlier(&trials)?;
        let mut trials = trials.in_project_of(earlier.last().and_then(Diagnosis::failing_command))?;
        match earlier.first().map_or(Ok(None), |old| weakening_since(old, &trials)) {
            Ok(Some(kind)) => return Ok(weakened(kind, result)),
            Ok(None) => {}
            Err(check) => result.notes.push(format!(
                "The assertion that failed has been rewritten. Make sure that the test still checks what this did: {check}"
            )),
        }
        if let Some((culprit, kind)) = earlier.first().and_then(|old| culprit_weakened(old, &trials)) {
            result.notes.push(format!("This is about \"{}\", the test that made yours fail.", culprit.name));
            return Ok(weakened(kind, result));
        }
        let (mut old_failure, mut hint) = (None, Hint::default());
        for old in &earlier {
            let Some(replayed) = witness::replay(&mut trials, old, self.options, &mut result.notes, self.on_progress)?
            else {
                continue;
            };
            let has_failed = replayed.replay.failure.is_some();
            if has_failed || result.replay.is_none() {
                (result.replay, result.fix) = (Some(replayed.replay), old.witness.is_some().then_some(replayed.fix));
            }
            result.witnessed |= old.witness.is_some();
            old_failure = old_failure.or(old.failure.as_ref().filter(|_| replayed.has_untested_sleep));
            hint.search = hint.search.or(old.kind.map(search_for));
            if has_failed {
                break;
            }
        }
        if !result.witnessed && self.request.needs_witness {
            let why = String::from_iter(result.notes.iter().map(|note| format!("\n{note}")));
            return Err(Error::new(format!(
                "this test has no witness that can be replayed. Run `flakerad watch` before the fix, and keep \
                 .flakerad/history.jsonl or give its JSON to --witness.{why}"
            )));
        }
        if let Some(failed) = result.replay.as_mut().filter(|replay| replay.failure.is_some()) {
            drop(trials);
            failed.notes.extend(self.worktree.changes());
            return Ok(Verification { conclusion: Conclusion::StillFails, ..result });
        }
        // With a failure to match, the search delays work for as long as it takes.
        let failure = self.options.failure.clone().or(old_failure.map(|it| format!("{}: {}", it.error, it.message)));
        let options = Options { failure, ..self.options.clone() };
        let diagnosis =
            watch_found(trials, Aim::CheckFix(&hint), self.worktree, &options, self.host, self.on_progress)?;
        result.conclusion = conclusion_of(&diagnosis);
        if let Some(fix) = result.fix.as_mut().filter(|it| it.margin_before.is_some() && diagnosis.kind.is_none()) {
            fix.margin_after = fix.margin_after.or(diagnosis.margin);
        }
        let least_failing =
            diagnosis.margin.and_then(|it| it.fails_at).filter(|_| result.conclusion == Conclusion::Passes);
        result.notes.extend(least_failing.filter(|&factor| factor <= MOST_LATENT_SLOWDOWN).map(|factor| {
            format!("Apart from that failure, it has little room: it fails on a machine {factor} times slower. `flakerad watch` shows why.")
        }));
        if result.conclusion == Conclusion::Passes && self.is_unchanged() {
            result.conclusion = Conclusion::Unfinished;
            result.notes.push("Nothing has changed since the witness's commit, so the witness does not work on this machine. Run `flakerad watch` here.".into());
        }
        Ok(Verification { diagnosis: Some(diagnosis), ..result })
    }

    /// The latest with a witness, and any later one that has only a reproduction.
    fn earlier(&self, trials: &ProjectTrials) -> Result<Vec<Diagnosis>> {
        let (history, test) = (History::of(&self.options.selection.cwd), &trials.resolved.target.id);
        if let Some(old) = &self.request.given {
            // A time from another machine says nothing about what the change saved.
            let is_from_here = history.latest(test, |it| it.started_at == old.started_at).is_ok_and(|it| it.is_some());
            return Ok(vec![Diagnosis { spent: old.spent.clone().filter(|_| is_from_here), ..old.clone() }]);
        }
        let reproduced = history.latest(test, |it| it.failing_setting().is_some())?.filter(|it| it.witness.is_none());
        Ok(history.latest_witnessed(test)?.into_iter().chain(reproduced).collect())
    }

    fn is_unchanged(&self) -> bool {
        let root = project::root(&self.options.selection.cwd);
        let is_at = |old: &Diagnosis| old.commit.as_ref().is_some_and(|it| project::is_at(root, it, &old.test.id.file));
        self.request.given.as_ref().is_some_and(is_at)
    }
}

/// The error is the assertion that failed, if it has been rewritten.
fn weakening_since(old: &Diagnosis, trials: &ProjectTrials) -> std::result::Result<Option<FixKind>, String> {
    let target = &trials.resolved.target;
    let code = trials.code_of(&target.id.file);
    let Some((code, test)) = code.as_ref().and_then(|it| Some((it, it.test(&target.id, target.line)?))) else {
        return Ok(None);
    };
    weakening(old.checks.as_ref(), old.kind, code, &test)
}

/// Switching the other test off cures this one too.
fn culprit_weakened<'a>(old: &'a Diagnosis, trials: &ProjectTrials) -> Option<(&'a TestId, FixKind)> {
    let (id, before) = (old.culprit()?, old.checks.as_ref()?.culprit.as_deref()?);
    let code = trials.code_of(&id.file)?;
    let kind = weakening(Some(before), None, &code, &code.test(id, None)?).ok()??;
    Some((id, kind))
}

/// The one that the fresh diagnosis begins with.
fn search_for(kind: Kind) -> Search {
    match kind {
        Kind::Random | Kind::Clock => Search::SeedsAndInstants,
        Kind::TimeZone => Search::TimeZones,
        Kind::Race => Search::Delays,
        Kind::Load => Search::SlowMachine,
        Kind::Polluter | Kind::NeedsSetup | Kind::LeakedAsync => Search::OtherOrders,
        Kind::Collision => Search::Collisions,
        Kind::OutlivesTest => Search::Leftovers,
    }
}

fn conclusion_of(fresh: &Diagnosis) -> Conclusion {
    match fresh.verdict {
        Verdict::NotReproduced => Conclusion::Passes,
        Verdict::Inconclusive if fresh.failures.is_empty() && fresh.reproduction.is_none() => Conclusion::Unfinished,
        _ => Conclusion::StillFails,
    }
}
