//! Makes the diagnosis from the log.

use super::abstain::abstain;
use super::reproduction::{best_reproduction, reproduction};
use super::timed;
use crate::diagnose::cut_offs::{MOST_LATENT_SLOWDOWN, SHORT_HOLD_MS};
use crate::diagnose::evidence::{Entry, Seen};
use crate::diagnose::failure::{Likeness, Sought};
use crate::diagnose::finding::{Finding, Proof};
use crate::diagnose::lab::{Lab, Stop};
use crate::diagnose::statistics::Score;
use crate::model::{
    CallSite, Condition, Diagnosis, FORMAT_VERSION, Failure, Kind, Margin, Order, Position, Reported, Search, Setting,
    Target, Thrown, Verdict, Witness, WitnessHalf, shorten,
};

pub enum Ending {
    Cause(Box<Finding>, Option<Margin>),
    NoCause { stop: Option<Stop>, untried: Vec<Search> },
}

pub fn report(ending: Ending, conditions: Vec<Condition>, lab: &Lab) -> Diagnosis {
    let (evidence, subject) = (&lab.evidence, lab.evidence.subject);
    let blank = Diagnosis {
        version: FORMAT_VERSION,
        test: subject.test.clone(),
        runner: subject.runner,
        command: subject.command.clone(),
        verdict: Verdict::Inconclusive,
        kind: None,
        latent: false,
        confidence: None,
        mode: subject.mode,
        conditions,
        baseline: evidence.tally(Order::Declared),
        witness: None,
        reported: subject.reported.as_ref().map(Sought::reported),
        reproduction: None,
        untried: Vec::new(),
        margin: None,
        spent: timed::spent(lab),
        failure: None,
        failures: evidence.failures(),
        total_runs: lab.trials().executions(),
        culprits: Vec::new(),
        sites: Vec::new(),
        resource: None,
        timeline: None,
        evidence: String::new(),
        remediation: String::new(),
        hints: Vec::new(),
        notes: lab.notes.clone(),
        observed: evidence.facts().observed(),
        suggestion: None,
        rules_out: None,
        replay: None,
        patch: None,
        apply: None,
        next: None,
        checks: None,
        waits: Some(evidence.facts().timers()),
        commit: None,
        started_at: subject.started_at,
        duration_ms: 0,
    };
    let mut diagnosis = match ending {
        Ending::Cause(finding, margin) => with_cause(Diagnosis { margin, ..blank }, *finding, lab),
        Ending::NoCause { stop, untried } => without_cause(Diagnosis { untried, ..blank }, stop, lab),
    };
    let likeness =
        subject.reported.as_ref().zip(diagnosis.failure.clone()).map(|(given, own)| given.compare(&own.thrown()));
    if likeness == Some(Likeness::Near) {
        diagnosis.notes.push(
            "This failure is near the reported one, but its message or its line differs. Check that it is yours."
                .into(),
        );
    }
    diagnosis.failure = diagnosis.failure.or(diagnosis.reported.as_ref().map(Reported::failure));
    diagnosis
}

fn with_cause(diagnosis: Diagnosis, finding: Finding, lab: &Lab) -> Diagnosis {
    let Finding { proof, kind, sites, advice, culprits, timeline } = finding;
    let Proof { pair, descriptions: [failed, passed], scores: [failing, passing], confidence, failure } = proof;
    let half = |setting, description, score: Score| WitnessHalf {
        runs: score.runs(),
        failed: score.hits,
        setting,
        description,
    };
    let resource =
        if let Order::Beside { resource, .. } = &pair.failing.order { Some((**resource).clone()) } else { None };
    // A library may start work with none of the project's code on the stack. The test that used it is then the place.
    let Target { id, line } = &diagnosis.test;
    let of_test = line.filter(|_| kind == Kind::OutlivesTest).map(|line| Position { file: id.file.clone(), line });
    let at_test = |site: &CallSite| lab.trials().quote(&CallSite { position: Some(of_test.clone()?), ..site.clone() });
    let mut sites = Vec::from_iter(sites.iter().filter_map(|site| lab.trials().quote(site).or_else(|| at_test(site))));
    sites.dedup();
    let of_runs = |score: Score| format!("{} of {}", score.hits, score.runs());
    Diagnosis {
        verdict: kind.verdict(),
        kind: Some(kind),
        latent: lab.evidence.is_latent(),
        confidence: Some(confidence),
        evidence: format!("It failed {} runs {failed}, and {} {passed}.", of_runs(failing), of_runs(passing)),
        replay: Some(lab.trials().replay_arguments(&pair.failing)),
        witness: Some(Witness {
            failing: half(pair.failing, failed, failing),
            passing: half(pair.passing, passed, passing),
        }),
        failure: Some(Failure::of(&failure, failing.hits)),
        culprits,
        resource,
        sites,
        timeline,
        remediation: advice,
        ..diagnosis
    }
}

fn without_cause(mut diagnosis: Diagnosis, stop: Option<Stop>, lab: &Lab) -> Diagnosis {
    diagnosis.reproduction = reproduction(lab);
    let reproduced = best_reproduction(lab).and_then(Entry::failure).zip(diagnosis.reproduction.as_ref());
    let reproduced = reproduced.map(|(error, it)| Failure::of(error, it.failed));
    let is_it = |own: &&Failure| {
        reproduced.as_ref().is_none_or(|it| it.clone().thrown().signature() == (*own).clone().thrown().signature())
    };
    diagnosis.failure = diagnosis.failures.iter().find(is_it).cloned().or(reproduced);
    if diagnosis.reproduction.is_none() {
        diagnosis.notes.extend(unreported_failure(lab));
    }
    abstain(diagnosis, stop.as_ref(), lab)
}

fn unreported_failure(lab: &Lab) -> Option<String> {
    let it = &lab.evidence;
    it.subject.reported.as_ref()?;
    let is_everyday =
        |it: &Setting| it.slowdown() <= MOST_LATENT_SLOWDOWN && it.delays().iter().all(|it| it.ms <= SHORT_HOLD_MS);
    let is_real =
        |entry: &&Entry| entry.failure().is_some_and(|error| !it.has_given_up(error, entry.setting(), &entry.outcome));
    let entry = it.entries().iter().filter(|it| it.seen == Seen::Other && is_everyday(it.setting())).find(is_real)?;
    let (error @ Thrown { name, position, .. }, flags) = (entry.failure()?, lab.flags(entry.setting()));
    let when = if it.has_failed_by_itself() || flags.is_empty() { "here".to_owned() } else { format!("under {flags}") };
    let (message, at) =
        (shorten(error.first_line(), 160), position.as_ref().map(|at| format!(" at {at}")).unwrap_or_default());
    Some(format!(
        "It failed {when}, but not in the way that was reported: {name}: {message}{at}. Diagnose it without --failure too."
    ))
}
