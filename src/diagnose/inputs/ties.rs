//! Whether two clock reads land in the same millisecond.

use super::clock::fake_clock;
use crate::diagnose::confirm::{Finding, Pair, confirm};
use crate::diagnose::lab::{Lab, Seen, Step};
use crate::diagnose::minimise::minimise;
use crate::diagnose::natural::Tendency;
use crate::diagnose::trials::Trial;
use crate::diagnosis::Kind;
use crate::setting::{Reads, Setting};
use crate::trace::ClockRead;

/// A test that is seen to flake may tie in runs quicker than any that were measured.
const NEAR_TIE_MS: f64 = 5.0;
/// One garbage collection stretches a gap, so reads that nearly tie are measured again.
const MEASUREMENTS: u32 = 3;

pub fn search(lab: &mut Lab) -> Step<Option<Finding>> {
    if close_reads(&lab.facts().clock_reads, NEAR_TIE_MS).is_empty() {
        return Ok(None);
    }
    lab.begin("trying clock reads that tie");
    let base = lab.base();
    let within_ms = if lab.tendency() == Tendency::Mixed { NEAR_TIE_MS } else { 1.0 };
    for _ in 0..MEASUREMENTS {
        if close_reads(&lab.facts().clock_reads, within_ms).is_empty() {
            lab.run(&Trial { is_probe: true, ..base.clone().into() })?;
        }
    }
    let close = close_reads(&lab.facts().clock_reads, within_ms);
    if close.is_empty() {
        return Ok(None);
    }
    let apart = Setting { reads: Some(Reads::NextMs), ..base.clone() };
    let tying = |calls: &[String]| Setting { reads: Some(Reads::SameMs { calls: calls.to_vec() }), ..base.clone() };
    let when_tied = match (lab.see(&apart)?, lab.see(&tying(&close))?) {
        (Seen::Passed, Seen::Failed) => Seen::Failed,
        (Seen::Failed, Seen::Passed) => Seen::Passed,
        _ => return Ok(None),
    };
    let deciding = minimise(&close, |calls| lab.holds(&tying(calls), when_tied, 1))?;
    let (failing, passing) =
        if when_tied == Seen::Failed { (tying(&deciding), apart) } else { (apart, tying(&deciding)) };
    Ok(confirm(lab, Pair::new(failing, passing, describe))?.map(|proof| {
        let sites = deciding.iter().filter_map(|call| lab.facts().site_making(call)).collect();
        let fix = match when_tied {
            Seen::Failed => "Two events can share a millisecond: break the tie with a counter, or advance",
            _ => "The clock can tick between two reads: read it once and reuse the value, or stop",
        };
        proof.finding(Kind::Clock, sites, format!("{fix} the clock with {}.", fake_clock(lab.subject.runner)))
    }))
}

/// The reads that can tie with the one before, given that a chain of ties must fit in `within_ms`.
fn close_reads(reads: &[ClockRead], within_ms: f64) -> Vec<String> {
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

fn describe(setting: &Setting) -> String {
    let relation = if setting.reads == Some(Reads::NextMs) { "different milliseconds" } else { "the same millisecond" };
    format!("with two clock reads in {relation}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_short_gaps_cannot_all_tie() {
        let gaps = [None, Some(0.4), Some(0.4), Some(0.4), Some(0.1), Some(20.0), Some(0.9)];
        let reads: Vec<_> =
            (0..).zip(gaps).map(|(n, gap_ms): (u32, _)| ClockRead { call: n.to_string(), gap_ms }).collect();
        assert_eq!(close_reads(&reads, 1.0), ["1", "2", "4", "6"]);
    }
}
