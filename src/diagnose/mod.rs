//! The method: screen, search, confirm, verdict. Pure: it asks [`Trials`] to run a setting. See `docs/method.md`.

mod abstain;
mod budget;
mod confirm;
mod facts;
mod inputs;
mod lab;
mod minimise;
mod natural;
mod screen;
mod search;
mod statistics;
#[cfg(test)]
mod tests;
mod trials;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::diagnosis::{Diagnosis, FORMAT_VERSION, Failure, Mode, Target, Witness, WitnessHalf};
use crate::error::Result;
use crate::progress::OnProgress;
use crate::project::Runner;
use abstain::abstain;
use confirm::{Finding, Half};
use lab::{Lab, Stop};
use screen::Screen;

pub use trials::{Outcome, Status, Trial, Trials, Variation};

/// The test to diagnose, and everything about the machine that the method needs.
#[derive(Clone, Debug)]
pub struct Subject {
    pub test: Target,
    /// Its parent's code decides which tests run before it, so no shuffle can leave them out.
    pub is_subtest: bool,
    pub runner: Runner,
    pub command: String,
    pub mode: Mode,
    pub reruns: Option<u32>,
    pub reported_failure: Option<String>,
    /// In whole milliseconds.
    pub started_at: Timestamp,
    pub local_zone: TimeZone,
    /// The `TZ` variable that the tests inherit from the user. Any other that they see is the project's.
    pub inherited_zone: Option<String>,
    pub can_slow_down: bool,
    /// Seeds the diagnosis's own choices.
    pub entropy: u64,
}

pub fn diagnose(trials: &mut dyn Trials, subject: &Subject, on_progress: OnProgress) -> Result<Diagnosis> {
    let mut lab = Lab::new(trials, subject, on_progress);
    let mut screen = Screen::new(&mut lab);
    let (finding, stop) = match screen.run(&mut lab).and_then(|()| search::search(&mut lab, &screen)) {
        Ok(finding) => (finding, None),
        Err(Stop::Fault(error)) => return Err(error),
        Err(stop) => (None, Some(stop)),
    };
    let failures = lab.natural.failures();
    if lab.natural.reported.is_some()
        && lab.natural.has_failed()
        && finding.is_none()
        && !lab.natural.has_seen_reported()
    {
        lab.note("It fails here, but not in the way that was reported. Diagnose it without --failure too.".to_owned());
    }
    let abstention = abstain(&lab, stop.as_ref());
    let without_cause = Diagnosis {
        version: FORMAT_VERSION,
        test: subject.test.clone(),
        runner: subject.runner,
        command: subject.command.clone(),
        verdict: abstention.verdict,
        kind: None,
        latent: false,
        confidence: None,
        mode: subject.mode,
        conditions: screen.conditions(),
        baseline: lab.natural.baseline.tally(),
        witness: None,
        failure: failures.first().cloned(),
        failures,
        total_runs: lab.trials.executions(),
        culprits: Vec::new(),
        sites: Vec::new(),
        evidence: abstention.evidence,
        remediation: abstention.remediation.to_owned(),
        hints: abstention.hints,
        notes: lab.notes.clone(),
        observed: lab.facts().observed(),
        suggestion: None,
        rules_out: abstention.rules_out,
        replay: None,
        started_at: subject.started_at,
        duration_ms: 0,
    };
    Ok(match finding {
        Some(finding) => with_cause(without_cause, finding, &lab),
        None => without_cause,
    })
}

fn with_cause(diagnosis: Diagnosis, Finding { kind, proof, culprits, sites, advice }: Finding, lab: &Lab) -> Diagnosis {
    let runs = lab.budget.a_side;
    let (failing, passing) = (proof.pair.failing, proof.pair.passing);
    let half = |Half { setting, description }, failed| WitnessHalf { runs, failed, setting, description };
    let mut sites: Vec<_> = sites.iter().filter_map(|site| lab.trials.quote(site)).collect();
    sites.dedup();
    Diagnosis {
        verdict: kind.verdict(),
        kind: Some(kind),
        latent: lab.natural.is_latent(),
        confidence: Some(lab.budget.confidence()),
        evidence: format!(
            "It failed {runs} of {runs} runs {}, and 0 of {runs} {}.",
            failing.description, passing.description
        ),
        replay: Some(lab.trials.replay_arguments(&failing.setting)),
        witness: Some(Witness { failing: half(failing, runs), passing: half(passing, 0) }),
        failure: Some(Failure::of(&proof.failure, runs)),
        culprits,
        sites,
        remediation: advice,
        hints: Vec::new(),
        rules_out: None,
        ..diagnosis
    }
}
