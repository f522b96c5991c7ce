//! Sifts every test of some files, and diagnoses those that fail.

mod batches;
mod crew;
mod findings;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub use batches::Request;
pub use findings::merge;

use super::quarantine::{excuse_thrown, not_excused};
use super::watch::{self, Aim};
use super::worktree::Worktree;
use crate::diagnose::sift::Lead;
use crate::diagnose::{FORKS_MISLED, Trials};
use crate::model::{
    Account, Diagnosed, Diagnosis, Error, Failure, OnProgress, Options, Progress, Result, Scope, Undiagnosed, Verdict,
    Witness, WitnessHalf,
};
use crate::process::Host;
use crate::project::{self, Changes, Wait};
use crate::store::quarantine::Quarantine;
use crate::trial::{Expect, ProjectTrials};
use crew::{Crew, Suspect};
use findings::Findings;

pub const DEFAULT_BUDGET: Duration = Duration::from_secs(600);
/// A proof's share of the time that is left, and the least that it gets while that lasts.
const PROOF_SHARE: u32 = 4;
const SMALLEST_SHARE: Duration = Duration::from_secs(60);
/// Of each half of a witness. Luck gives that split one time in 256 at most.
const JOINING_RUNS: usize = 4;

const SPOILT: &str = "it passed at first, and has failed ever since, so our own reruns left something behind. Reset that \
    with --before-each-run.";

struct Scan<'a> {
    options: &'a Options,
    host: &'a Host,
    on_progress: OnProgress<'a>,
    deadline: Instant,
    changes: Option<Changes>,
    quarantine: Quarantine,
    findings: Findings,
}

/// A cancellation or the end of the budget gives what was found by then.
pub fn scan(request: &Request, options: &Options, host: &Host, on_progress: OnProgress) -> Result<Account> {
    let (cwd, deadline) = (&options.selection.cwd, Instant::now() + request.budget);
    let quarantine = Quarantine::read(cwd)?;
    let changes =
        request.changed.as_ref().map(|base| Changes::since(base.as_deref(), project::root(cwd))).transpose()?;
    let mut findings = Findings::new(request.shard);
    let batches =
        batches::of(request, changes.as_ref(), &options.selection, Wait { host, deadline }, &mut findings.account)?;
    if batches.is_empty() {
        return Ok(findings.finish());
    }
    let worktree = Worktree::snapshot(cwd);
    let mut scan = Scan { options, host, on_progress, deadline, changes, quarantine, findings };
    let mut crew = Crew::new(batches, options, host, deadline);
    let (mut leads, mut proving) = (VecDeque::new(), Duration::ZERO);
    loop {
        let is_halted = scan.halt().is_some();
        let new = crew.sift_until_a_lead(&mut scan.findings.account, is_halted, on_progress)?;
        let is_sifted = new.is_empty();
        leads.extend(new);
        leads.make_contiguous().sort_by_key(|it: &Suspect| !it.lead.is_natural);
        // A few slow proofs must not keep the other files from being sifted.
        while let Some(suspect) = (is_sifted || proving < request.budget / 2).then(|| leads.pop_front()).flatten() {
            let started = Instant::now();
            scan.follow(&suspect);
            proving += started.elapsed();
        }
        if is_sifted {
            break;
        }
    }
    crew.account_for_unsupported(&mut scan.findings.account, request.changed.is_none() && request.shard.is_none());
    let reason = scan.halt().unwrap_or_default();
    scan.findings.account.undiagnosed.extend(crew.unreached().map(|file| Undiagnosed::of_file(file, reason)));
    scan.findings.account.notes.extend(worktree.changes());
    Ok(scan.findings.finish())
}

impl Scan<'_> {
    /// Why it cannot go on.
    fn halt(&self) -> Option<&'static str> {
        match self.host.cancel.is_requested() {
            true => Some("the scan was interrupted first."),
            false => (Instant::now() >= self.deadline)
                .then_some("the scan's time ran out first. Raise --budget, or use --shard."),
        }
    }

    fn follow(&mut self, suspect: &Suspect) {
        let (lead, had_company) = (&suspect.lead, suspect.had_company);
        if let Some(entry) = self.quarantine.in_force(&lead.test) {
            match self
                .options_for(suspect, None)
                .and_then(|options| excuse_thrown(entry, &lead.failure, &options, self.host))
            {
                Ok(()) if self.findings.account.quarantined.iter().any(|it| it.test == entry.test) => return,
                Ok(()) => return self.findings.account.quarantined.push(entry.outline()),
                Err(reason) => self.findings.account.notes.push(not_excused(entry, &reason)),
            }
        }
        if self.findings.absorbs(lead) || self.joins_a_finding(suspect).unwrap_or(false) {
            return;
        }
        let is_finding = |diagnosis: &Diagnosis| diagnosis.kind.is_some() || diagnosis.failed_by_itself();
        // Its own file is far quicker to search than the suite, and nearly always holds the cause.
        let mut proved = self.prove(suspect, self.options.scope.or(Some(Scope::File)));
        // Watching a first run slows it, so a timeout there may be our doing.
        let is_one_off = |it: &Diagnosis| {
            let is_ours =
                it.runner.profile().is_timeout(&lead.failure) || it.notes.iter().any(|note| note == FORKS_MISLED);
            lead.is_natural && it.verdict == Verdict::NotReproduced && !is_ours
        };
        let has_failed_once = proved.as_ref().is_ok_and(is_one_off);
        let needs_others = |it: &Diagnosis| !is_finding(it) || had_company && it.verdict == Verdict::Broken;
        if (lead.is_natural || had_company) && self.options.scope.is_none() && proved.as_ref().is_ok_and(needs_others) {
            proved = self.prove(suspect, None).or(proved);
        }
        match proved {
            Ok(diagnosis) if diagnosis.verdict == Verdict::Broken && !lead.is_natural => {
                self.findings.leave(lead, SPOILT)
            }
            Ok(diagnosis) if is_finding(&diagnosis) => self.accuse(lead, diagnosis),
            Ok(diagnosis) if diagnosis.verdict == Verdict::NotReproduced && has_failed_once => {
                self.accuse(lead, Diagnosis { failure: Some(Failure::of(&lead.failure, 1)), ..diagnosis })
            }
            Ok(diagnosis) if diagnosis.verdict == Verdict::NotReproduced => self.findings.clear(lead),
            Ok(diagnosis) => self.findings.leave(lead, &format!("{} {}", diagnosis.evidence, diagnosis.remediation)),
            Err(error) => self.findings.leave(lead, &self.halt().map_or_else(|| error.to_string(), String::from)),
        }
    }

    /// One culprit often decides many tests of its file, and a few runs of its witness show which.
    fn joins_a_finding(&mut self, suspect: &Suspect) -> Result<bool> {
        let lead = &suspect.lead;
        let is_of_file =
            |it: &Diagnosis| it.test.id.file == lead.test.file && !it.culprits.is_empty() && it.resource.is_none();
        let options = self.options_for(suspect, Some(Scope::File))?;
        let mut findings = self.findings.account.diagnoses.iter_mut().filter(|it| is_of_file(&it.diagnosis)).peekable();
        if findings.peek().is_none() || options.safe_mode {
            return Ok(false);
        }
        let mut trials = ProjectTrials::open(&lead.test.name, &options, self.host, Expect::Many)?;
        for Diagnosed { diagnosis, alike, failed_by_itself } in findings {
            let Some(Witness { failing, passing }) = &diagnosis.witness else { continue };
            let mut halves = [(failing, true), (passing, false)].into_iter().cycle().take(2 * JOINING_RUNS);
            let mut has = |(half, fails): (&WitnessHalf, bool)| {
                let status = trials.run(&half.setting.clone().into()).map(|outcome| outcome.status);
                status.is_ok_and(|status| status.counts() && status.failure().is_some() == fails)
            };
            if halves.all(&mut has) {
                alike.push(lead.test.clone());
                *failed_by_itself |= lead.is_natural;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn options_for(&self, Suspect { lead, project, .. }: &Suspect, scope: Option<Scope>) -> Result<Options> {
        if self.halt().is_some() {
            return Err(Error::Interrupted);
        }
        let left = self.deadline.saturating_duration_since(Instant::now());
        let max_time = (left / PROOF_SHARE).max(SMALLEST_SHARE).min(left).min(self.options.max_time);
        let mut options = Options { scope, max_time, ..watch::options_for(&lead.test, self.options) };
        options.selection.project.clone_from(project);
        Ok(options)
    }

    fn prove(&self, suspect: &Suspect, scope: Option<Scope>) -> Result<Diagnosis> {
        let options = self.options_for(suspect, scope)?;
        let trials = ProjectTrials::open(&suspect.lead.test.name, &options, self.host, Expect::Many)?;
        watch::diagnose_found(trials, Aim::FindCause, &options, self.on_progress)
    }

    fn accuse(&mut self, lead: &Lead, mut diagnosis: Diagnosis) {
        watch::conclude(&mut diagnosis, self.options, self.host, self.on_progress);
        let (test, root) = (&diagnosis.test, project::root(&self.options.selection.cwd));
        // A new test may be what breaks an old one.
        let is_old = |it: &Changes| !it.reach(&test.id, test.line, root) && diagnosis.culprits.is_empty();
        if self.changes.as_ref().is_some_and(is_old) && diagnosis.verdict != Verdict::Broken {
            let (name, file) = (&test.id.name, &test.id.file);
            let note =
                format!("\"{name}\" of {file} is flaky too, but the branch did not touch it. It is in the history.");
            return self.findings.account.notes.push(note);
        }
        if let Some(diagnosis) = self.findings.add(lead, diagnosis) {
            (self.on_progress)(Progress::Finding { diagnosis: Box::new(diagnosis.clone()) });
        }
    }
}
