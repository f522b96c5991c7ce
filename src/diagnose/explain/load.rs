//! Which line of a test that is too slow to change, and how.

use std::collections::HashMap;

use crate::diagnose::evidence::Evidence;
use crate::model::{CallSite, Position, Source, Thrown};

pub const ADVICE: &str = "The test has too little slack for a busy machine. Make it do less, assert on the work done \
                          rather than the time taken, or raise its timeout.";

/// The check that failed. A timeout has none, so it gets the operation that takes most of the time, or else the test.
pub fn sites(failure: &Thrown, evidence: &Evidence) -> Vec<CallSite> {
    let test = &evidence.subject.test;
    let is_timeout = evidence.subject.runner.profile().is_timeout(failure);
    if failure.position.is_some() && !is_timeout {
        return vec![CallSite::of_failure("The check that a slower machine fails", failure)];
    }
    let position = test.line.map(|line| Position { file: test.id.file.clone(), line }).or(failure.position.clone());
    let of_test = CallSite { position, ..CallSite::of_failure("The test that runs out of time", failure) };
    longest_operation(evidence).into_iter().chain([of_test]).collect()
}

fn longest_operation(evidence: &Evidence) -> Option<CallSite> {
    let probe = evidence.plain(evidence.context().clone()).find(|it| it.trial.is_probe && it.has_passed())?;
    let mut spans = HashMap::new();
    for moment in &probe.outcome.trace.moments {
        spans.entry(&moment.call).or_insert((moment.at_ms, moment.at_ms)).1 = moment.at_ms;
    }
    let long = spans
        .into_iter()
        .filter(|(_, (start, end))| (end - start) * 2.0 > probe.outcome.duration.as_secs_f64() * 1000.0);
    let sites = long.filter_map(|(call, (start, end))| Some((evidence.facts().site_making(call)?, end - start)));
    let operations = sites.filter(|(site, _)| site.source == Source::Operation && site.position.is_some());
    operations.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(site, _)| site)
}
