//! Where a test's time goes, from one cold run under a profiler.

use std::time::Duration;

use crate::diagnose::evidence::{Entry, Evidence, Purpose};
use crate::diagnose::lab::{Attempt, Lab};
use crate::diagnose::trials::{Outcome, Trial, Variation};
use crate::model::{CallSite, Position, Setting, Spent, SpentPart, shorten};

const MOST_PARTS: usize = 4;
/// A part that is shorter than this share of the whole is left out.
const LEAST_SHARE: f64 = 0.05;
const CODE_CHARACTERS: usize = 80;

/// Unless there has been one, or safe mode needs the run for its proof.
pub fn run(lab: &mut Lab, setting: &Setting) -> Attempt<()> {
    let is_done = lab.evidence.entries().iter().any(|it| it.trial.is_timed() && it.setting() == setting);
    let kept = if lab.proofs.is_empty() { lab.budget.proof_runs() + 2 } else { 0 };
    if is_done || !lab.has_runs_for(1 + kept) {
        return Ok(());
    }
    let trial = Trial { variation: Some(Variation::Timed), is_fresh: true, ..Trial::probe(setting.clone()) };
    lab.run(trial, Purpose::Blame).map(drop)
}

pub fn latest<'a>(evidence: &'a Evidence) -> Option<&'a Entry> {
    evidence.entries().iter().rfind(|it| it.trial.is_timed() && it.outcome.status.counts())
}

pub fn used(evidence: &Evidence) -> Option<Duration> {
    latest(evidence).map(|run| used_in(&run.outcome))
}

/// The test's own time leaves its suite's hooks out. Time that is outside both the test and the project is the runner's.
pub fn used_in(outcome: &Outcome) -> Duration {
    let sum = |is_placed: bool| {
        let parts = outcome.trace.parts.iter().filter(|part| !is_placed || part.position.is_some());
        Duration::from_secs_f64(parts.map(|part| part.ms.max(0.0)).sum::<f64>() / 1000.0)
    };
    if outcome.trace.parts.is_empty() { outcome.duration } else { outcome.duration.max(sum(true)).min(sum(false)) }
}

/// The lines that take the most time, longest first.
pub fn longest_lines(evidence: &Evidence) -> Vec<(Position, f64)> {
    let least_ms = used(evidence).unwrap_or_default().as_secs_f64() * 1000.0 * LEAST_SHARE;
    let parts = latest(evidence).into_iter().flat_map(|run| &run.outcome.trace.parts);
    let placed = parts.filter(|part| part.ms >= least_ms).filter_map(|part| Some((part.position.clone()?, part.ms)));
    placed.take(MOST_PARTS).collect()
}

pub fn code_at(position: &Position, lab: &Lab) -> String {
    let site = lab.trials().quote(&CallSite::of_line("", Some(position.clone())));
    let line = site.into_iter().flat_map(|site| site.frame).find(|it| it.line == position.line);
    line.map(|line| shorten(line.text.trim(), CODE_CHARACTERS)).unwrap_or_default()
}

pub fn spent(lab: &Lab) -> Option<Spent> {
    let ms = |time: Duration| u32::try_from(time.as_millis()).unwrap_or(u32::MAX);
    let parts = longest_lines(&lab.evidence).into_iter().map(|(position, ms)| SpentPart {
        what: code_at(&position, lab),
        at: Some(position.to_string()),
        ms: ms.round() as u32,
    });
    Some(Spent { limit_ms: ms(lab.evidence.time_limit()?), used_ms: ms(used(&lab.evidence)?), parts: parts.collect() })
}
