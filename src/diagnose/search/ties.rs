//! Whether two clock reads land in the same millisecond.

use crate::diagnose::evidence::{Evidence, Seen};
use crate::diagnose::explain::wording;
use crate::diagnose::finding::{Found, Pair};
use crate::diagnose::lab::Lab;
use crate::diagnose::leads::narrow;
use crate::diagnose::proof::prove;
use crate::diagnose::trials::Trial;
use crate::model::{CallId, ClockRead, Kind, Reads, Setting};

/// A test that is seen to flake may tie in runs quicker than any that were measured.
const NEAR_TIE_MS: f64 = 5.0;
/// One garbage collection stretches a gap, so reads that nearly tie are measured again.
const MEASUREMENTS: u32 = 3;

pub fn search(lab: &mut Lab) -> Found {
    let (base, within_ms) = (lab.evidence.base(), if is_known_to_flake(&lab.evidence) { NEAR_TIE_MS } else { 1.0 });
    let close_within = |ms, lab: &Lab| close_reads(&lab.evidence.facts().clock_reads, ms);
    for _ in 0..MEASUREMENTS {
        if close_within(within_ms, lab).is_empty() && !close_within(NEAR_TIE_MS, lab).is_empty() {
            lab.try_until(usize::MAX, Trial::probe(base.clone()))?;
        }
    }
    let (close, apart) = (close_within(within_ms, lab), Setting { reads: Some(Reads::NextMs), ..base.clone() });
    let tying = |calls: &[CallId]| Setting { reads: Some(Reads::SameMs { calls: calls.to_vec() }), ..base.clone() };
    if close.is_empty() {
        return Ok(None);
    }
    let effect = match (lab.outcome_of(&apart)?, lab.outcome_of(&tying(&close))?) {
        (Seen::Passed, effect @ Seen::Failed) | (Seen::Failed, effect @ Seen::Passed) => effect,
        _ => return Ok(None),
    };
    let Some(few) = narrow(lab, &close, usize::MAX, effect, tying)? else { return Ok(None) };
    // The earlier reads of a chain only carry the time to the last.
    let sites = Vec::from_iter(tied(&few).iter().rev().filter_map(|call| lab.evidence.facts().site_making(call)));
    let advice = match effect {
        Seen::Passed => format!(
            "The clock can tick between two reads, so read it once. {}",
            wording::to_pin_the_clock(&lab.evidence)
        ),
        _ => "Two events can share a millisecond: break the tie with a counter, or pass each its own time.".to_owned(),
    };
    Ok(prove(lab, Pair::of(few, effect, apart), describe)?.map(|proof| proof.explained(Kind::Clock, sites, advice)))
}

fn describe(half: &Setting, _: &Lab) -> String {
    let relation = if tied(half).is_empty() { "different milliseconds" } else { "the same millisecond" };
    format!("with two clock reads in {relation}")
}

/// A held seed changes no gap between reads, so those runs count too.
fn is_known_to_flake(evidence: &Evidence) -> bool {
    let mut unpaced =
        evidence.entries().iter().filter(|it| it.setting().pace.is_none() && it.setting().reads.is_none());
    evidence.sought().is_some() && unpaced.any(|it| it.has_passed())
}

fn tied(setting: &Setting) -> &[CallId] {
    if let Some(Reads::SameMs { calls }) = &setting.reads { calls } else { &[] }
}

/// The reads that can tie with the one before, given that a chain of ties must fit in `within_ms`.
fn close_reads(reads: &[ClockRead], within_ms: f64) -> Vec<CallId> {
    let mut chain_ms = 0.0;
    let is_close = |read: &&ClockRead| {
        chain_ms += read.gap_ms.unwrap_or(f64::INFINITY);
        let fits = chain_ms < within_ms;
        if !fits {
            chain_ms = 0.0;
        }
        fits
    };
    reads.iter().filter(is_close).map(|read| read.call.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_short_gaps_cannot_all_tie() {
        let gaps = [None, Some(0.4), Some(0.4), Some(0.4), Some(0.1), Some(20.0), Some(0.9)];
        let reads: Vec<_> = (0..)
            .zip(gaps)
            .map(|(n, gap_ms): (u32, _)| ClockRead { call: n.to_string().as_str().into(), gap_ms })
            .collect();
        assert_eq!(close_reads(&reads, 1.0), ["1", "2", "4", "6"].map(CallId::from));
    }
}
