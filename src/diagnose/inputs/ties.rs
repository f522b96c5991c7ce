//! Whether two clock reads land in the same millisecond.

use fastrand::Rng;

use super::REPEATS;
use crate::diagnose::{Blame, Evidence, Experiment, Explanation, Input, Pair, Proposal, Seen, Trial};
use crate::model::{CallId, CallSite, ClockRead, Kind, Reads, Setting};

/// A test that is seen to flake may tie in runs quicker than any that were measured.
const NEAR_TIE_MS: f64 = 5.0;
/// One garbage collection stretches a gap, so reads that nearly tie are measured again.
const MEASUREMENTS: u32 = 3;

const ACTIVITY: &str = "trying clock reads that tie";

#[derive(Default)]
pub struct Ties {
    /// The setting to start from, and how close two reads must have been seen to count as able to tie.
    start: Option<(Setting, f64)>,
    measurements: u32,
    /// The reads that have been tried tied, and apart.
    tried: Option<Vec<CallId>>,
}

impl Input for Ties {
    fn propose(&mut self, evidence: &Evidence, rng: &mut Rng) -> Proposal {
        let reads = &evidence.facts().clock_reads;
        if self.start.is_none() && close_reads(reads, NEAR_TIE_MS).is_empty() {
            return Proposal::none("no ties: no two clock reads are close");
        }
        let (base, within_ms) = self
            .start
            .get_or_insert_with(|| (evidence.base(rng), if flakes_unpaced(evidence) { NEAR_TIE_MS } else { 1.0 }));
        let (apart, base) = (Setting { reads: Some(Reads::NextMs), ..base.clone() }, base.clone());
        let probe = Experiment::Run(Trial::probe(base.clone()));
        let tying = move |calls| Setting { reads: Some(Reads::SameMs { calls }), ..base.clone() };
        if let Some(close) = self.tried.take() {
            return match (evidence.latest(&apart), evidence.latest(&tying(close.clone()))) {
                (Some(Seen::Passed), Some(effect @ Seen::Failed))
                | (Some(Seen::Failed), Some(effect @ Seen::Passed)) => {
                    let (all_tied, repeats) =
                        (tying(close.clone()), if flakes_unpaced(evidence) { REPEATS } else { 0 });
                    let narrowing = Experiment::narrow(close, tying, effect, apart);
                    Proposal::last(ACTIVITY, [Experiment::when(&all_tied, effect, repeats, [narrowing])])
                }
                _ => Proposal::none("a tie makes no difference"),
            };
        }
        let close = close_reads(reads, *within_ms);
        if close.is_empty() {
            self.measurements += 1;
            return match self.measurements {
                ..=MEASUREMENTS => Proposal::more(ACTIVITY, [probe]),
                _ => Proposal::none("no ties: no two clock reads were close enough when measured again"),
            };
        }
        self.tried = Some(close.clone());
        Proposal::more(ACTIVITY, [Experiment::run(&apart), Experiment::run(&tying(close))])
    }

    fn describe(&self, half: &Setting, _: &Pair, _: &Evidence) -> String {
        let relation = if tied(half).is_empty() { "different milliseconds" } else { "the same millisecond" };
        format!("with two clock reads in {relation}")
    }

    fn blame(&self, pair: &Pair, evidence: &Evidence) -> Blame {
        let calls = tied(&pair.failing).iter().chain(tied(&pair.passing));
        Blame::These(calls.filter_map(|call| evidence.facts().site_making(call)).collect())
    }

    fn explain(&self, pair: &Pair, _: &[CallSite], evidence: &Evidence) -> Option<Explanation> {
        let fix = match tied(&pair.failing) {
            [] => "The clock can tick between two reads: read it once and reuse the value, or stop",
            _ => "Two events can share a millisecond: break the tie with a counter, or advance",
        };
        Explanation::of(Kind::Clock, format!("{fix} the clock with {}.", evidence.idioms().fake_clock))
    }
}

/// A held seed changes no gap between reads, so those runs count too.
fn flakes_unpaced(evidence: &Evidence) -> bool {
    let unpaced = || evidence.entries().iter().filter(|it| it.setting.pace.is_none() && it.setting.reads.is_none());
    evidence.natural().has_failed() && unpaced().any(|it| it.seen == Seen::Passed && it.condition.is_some())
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
