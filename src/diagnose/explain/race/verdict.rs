//! Puts a race's proof into words.

use super::{advice, page, timeline};
use crate::diagnose::evidence::Evidence;
use crate::diagnose::finding::{Finding, Proof};
use crate::diagnose::lab::Lab;
use crate::model::{Delay, DelayKind, Kind, Pace, Setting};

pub fn describe(half: &Setting, lab: &Lab) -> String {
    let delays = Vec::from_iter(half.delays().iter().map(|delay| describe_delay(delay, &lab.evidence)));
    match &half.pace {
        Some(Pace::Early) => "with a timer firing 1 ms early by the clock".to_owned(),
        Some(Pace::Prompt) => "with everything on time".to_owned(),
        Some(_) => format!("with {}", delays.join(" and ")),
        None => "with nothing delayed".to_owned(),
    }
}

fn describe_delay(Delay { kind, call, ms }: &Delay, evidence: &Evidence) -> String {
    let what = evidence.facts().site_making(call).map_or_else(|| "one call".to_owned(), |site| site.label());
    match kind {
        DelayKind::Late => format!("{what} {ms} ms late"),
        DelayKind::Split => format!("{what} arriving in two parts"),
        DelayKind::Stall => format!("the event loop stalled {ms} ms as {what} fell due"),
        DelayKind::SlowTurn | DelayKind::Pause => format!("a pause of {ms} ms after {what}"),
    }
}

pub fn explained(proof: Proof, evidence: &Evidence) -> Finding {
    let pair = &proof.pair;
    if advice::bounds_a_duration(pair, evidence) {
        let sites = advice::sites(pair, evidence);
        return proof.explained(Kind::Load, sites, advice::for_a_duration(evidence));
    }
    let (sites, advice) = page::explain(pair, evidence).unwrap_or_else(|| {
        let sites = advice::sites(pair, evidence);
        let advice = advice::advice(pair, &sites, evidence);
        (sites, advice)
    });
    Finding { timeline: timeline::timeline(pair, evidence), ..proof.explained(Kind::Race, sites, advice) }
}
