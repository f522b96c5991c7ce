//! Follows a lead: diagnoses its test, and decides whether what is found counts.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::base::Base;
use super::crew::Suspect;
use super::findings::{Findings, rests_on_the_base};
use crate::diagnose::origin::{fails_alike, toleration};
use crate::diagnose::sift::Lead;
use crate::diagnose::{FORKS_MISLED, MOST_LATENT_SLOWDOWN, Trials};
use crate::jobs::quarantine::{excuse_thrown, not_excused};
use crate::jobs::watch::{self, Aim};
use crate::model::{
    Diagnosed, Diagnosis, Error, Failure, OnProgress, Options, Progress, Result, Scope, Toleration, Undiagnosed,
    Verdict, Witness, WitnessHalf,
};
use crate::process::{Host, busy_factor};
use crate::store::quarantine::Quarantine;
use crate::trial::{Expect, ProjectTrials};

/// A proof's share of the time that is left, and the least that it gets while that lasts.
const PROOF_SHARE: u32 = 4;
const SMALLEST_SHARE: Duration = Duration::from_secs(60);
/// Of each half of a witness. Luck gives that split one time in 256 at most.
const JOINING_RUNS: usize = 4;

const SPOILT: &str = "it passed at first, and has failed ever since, so our own reruns left something behind. Reset that \
    with --before-each-run.";

pub struct Scan<'a> {
    pub options: &'a Options,
    pub host: &'a Host,
    pub on_progress: OnProgress<'a>,
    pub deadline: Instant,
    /// How many leads wait behind the one that is followed, once no more can come.
    pub leads_left: Option<u32>,
    /// Only a gate has one.
    pub base: Option<Base<'a>>,
    pub sources: &'a HashMap<String, String>,
    pub quarantine: Quarantine,
    pub findings: Findings,
}

impl Scan<'_> {
    /// Why it cannot go on.
    pub fn halt(&self) -> Option<&'static str> {
        match self.host.cancel.is_requested() {
            true => Some("the scan was interrupted first."),
            false => (Instant::now() >= self.deadline)
                .then_some("the scan's time ran out first. Raise --budget, or use --shard."),
        }
    }

    pub fn follow(&mut self, suspect: &Suspect) {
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
        let (aim, options) = (self.aim(lead), self.options_at(suspect, self.options.scope.or(Some(Scope::File))));
        let source = self.sources.get(&lead.test.file).unwrap_or(&lead.test.file);
        let is_old = |found: &Diagnosis| {
            let answer =
                self.base.as_mut().map(|base| base.ask(&lead.test, source, aim, &options, |it| fails_alike(found, it)));
            matches!(answer, Some(Ok(Some(true))))
        };
        if self.findings.absorbs(lead, is_old) || self.joins_a_finding(suspect).unwrap_or(false) {
            return;
        }
        let is_finding = |diagnosis: &Diagnosis| diagnosis.kind.is_some() || diagnosis.failed_by_itself();
        // Its own file is far quicker to search than the suite, and nearly always holds the cause.
        let mut proved = self.prove(suspect, aim, self.options.scope.or(Some(Scope::File)));
        // Watching a first run slows it, so a timeout there may be our doing.
        let is_one_off = |it: &Diagnosis| {
            let is_ours =
                it.runner.profile().is_timeout(&lead.failure) || it.notes.iter().any(|note| note == FORKS_MISLED);
            lead.is_natural && it.verdict == Verdict::NotReproduced && !is_ours
        };
        let has_failed_once = proved.as_ref().is_ok_and(is_one_off);
        let needs_others = |it: &Diagnosis| !is_finding(it) || had_company && it.verdict == Verdict::Broken;
        if (lead.is_natural || had_company) && self.options.scope.is_none() && proved.as_ref().is_ok_and(needs_others) {
            proved = self.prove(suspect, aim, None).or(proved);
        }
        match proved {
            Ok(diagnosis) if diagnosis.verdict == Verdict::Broken && !lead.is_natural => {
                self.findings.leave(lead, SPOILT)
            }
            Ok(diagnosis) if is_finding(&diagnosis) => self.accuse(suspect, aim, diagnosis),
            Ok(diagnosis) if diagnosis.verdict == Verdict::NotReproduced && has_failed_once => {
                self.accuse(suspect, aim, Diagnosis { failure: Some(Failure::of(&lead.failure, 1)), ..diagnosis })
            }
            Ok(diagnosis) if diagnosis.verdict == Verdict::NotReproduced => self.findings.clear(lead),
            Ok(diagnosis) if self.halt().is_none() && has_tried_in_vain(lead, &diagnosis) => self.findings.clear(lead),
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
        let mut findings = self
            .findings
            .account
            .diagnoses
            .iter_mut()
            .filter(|it| is_of_file(&it.diagnosis) && !rests_on_the_base(it))
            .peekable();
        if findings.peek().is_none() || options.safe_mode {
            return Ok(false);
        }
        let mut trials = ProjectTrials::open(&lead.test.name, &options, self.host, Expect::Many)?;
        for Diagnosed { diagnosis, alike, failed_by_itself, .. } in findings {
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

    fn options_for(&self, suspect: &Suspect, scope: Option<Scope>) -> Result<Options> {
        self.halt().map_or_else(|| Ok(self.options_at(suspect, scope)), |_| Err(Error::Interrupted))
    }

    /// With its share of the time that is left, which may be none.
    fn options_at(&self, Suspect { lead, project, .. }: &Suspect, scope: Option<Scope>) -> Options {
        let left = self.deadline.saturating_duration_since(Instant::now());
        // One share is kept for the base.
        let shares = self.leads_left.map_or(PROOF_SHARE, |leads| PROOF_SHARE.min(leads + 2));
        let max_time = (left / shares).max(SMALLEST_SHARE).min(left).min(self.options.max_time);
        let mut options = Options { scope, max_time, ..watch::options_for(&lead.test, self.options) };
        options.selection.project.clone_from(project);
        options
    }

    /// A busy machine is slower already, so the dial need not go as far.
    fn aim<'a>(&self, lead: &'a Lead) -> Aim<'a> {
        let asked = self.options.scan.min_margin.unwrap_or(MOST_LATENT_SLOWDOWN);
        Aim::FollowLead(&lead.hint, (f64::from(asked) / busy_factor()).round() as u32)
    }

    fn prove(&self, suspect: &Suspect, aim: Aim, scope: Option<Scope>) -> Result<Diagnosis> {
        let options = self.options_for(suspect, scope)?;
        let trials = ProjectTrials::open(&suspect.lead.test.name, &options, self.host, Expect::Many)?;
        watch::diagnose_found(trials, aim, &options, self.on_progress)
    }

    fn accuse(&mut self, suspect: &Suspect, aim: Aim, mut diagnosis: Diagnosis) {
        watch::conclude(&mut diagnosis, self.options, self.host, self.on_progress);
        let finding = match self.toleration(suspect, aim, &diagnosis) {
            Ok(toleration) => self.findings.add(&suspect.lead, diagnosis, toleration).cloned(),
            Err(error) => {
                let cause = self.halt().map_or_else(|| error.to_string(), String::from);
                let reason =
                    format!("it is flaky, but could not be tried on the base: {cause}\nFix it, or quarantine it.");
                self.findings.account.undiagnosed.push(Undiagnosed::of_test(&diagnosis.test.id, &reason));
                Some(diagnosis)
            }
        };
        finding.into_iter().for_each(|it| (self.on_progress)(Progress::Finding { diagnosis: Box::new(it) }));
    }

    fn toleration(&mut self, suspect: &Suspect, aim: Aim, diagnosis: &Diagnosis) -> Result<Option<Toleration>> {
        if self.options.scan.blocks.as_ref().zip(diagnosis.kind).is_some_and(|(all, kind)| !all.contains(&kind)) {
            return Ok(Some(Toleration::AllowedKind));
        }
        let file = &diagnosis.test.id.file;
        let has_own_file =
            diagnosis.failing_command().is_some_and(|words| words.windows(2).any(|it| it == ["--scope", "file"]));
        let needs_others =
            diagnosis.culprits.iter().any(|it| it.file() != file) || diagnosis.kind.is_none() && !has_own_file;
        let options = self.options_at(suspect, self.options.scope.or((!needs_others).then_some(Scope::File)));
        let Some(base) = &mut self.base else { return Ok(None) };
        (self.on_progress)(Progress::Search { activity: "trying the base".into(), total_runs: diagnosis.total_runs });
        let source = self.sources.get(file).unwrap_or(file);
        base.ask(&diagnosis.test.id, source, aim, &options, |it| toleration(diagnosis, it)).map(Option::flatten)
    }
}

/// Its time ran out, but not before it had tried what made the lead fail, and nothing had failed again.
fn has_tried_in_vain(lead: &Lead, Diagnosis { untried, failures, reproduction, .. }: &Diagnosis) -> bool {
    let has_tried = lead.hint.search.map_or(untried.is_empty(), |search| !untried.contains(&search));
    !lead.is_natural && has_tried && failures.is_empty() && reproduction.is_none()
}
