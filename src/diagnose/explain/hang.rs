//! What to say of a test that would have waited for ever.

use super::timed;
use crate::diagnose::finding::Finding;
use crate::diagnose::lab::Lab;
use crate::model::{CallSite, MissedEvent};

/// Adds the `await` that never ends, and the event that it missed, to a race that ends in a timeout.
pub fn explained(lab: &mut Lab, mut finding: Finding) -> Finding {
    _ = timed::run(lab, &finding.proof.pair.failing);
    let Some(trace) = timed::latest(&lab.evidence).filter(|it| it.failure().is_some()).map(|it| &it.outcome.trace)
    else {
        return finding;
    };
    let waiting = trace.waiting_at.clone().map(|at| CallSite::of_line("The await that never ends", Some(at)));
    match &trace.missed_event {
        Some(MissedEvent { name, position }) => {
            let listener = CallSite::of_line(&format!("The listener that misses '{name}'"), Some(position.clone()));
            finding.sites.splice(0..0, [listener].into_iter().chain(waiting));
            finding.advice = format!(
                "The '{name}' event can come before the test listens for it, and then no timeout is long enough. Add the \
                 listener straight after the work starts, before any await, and await its promise afterwards."
            );
        }
        None => finding.sites.extend(waiting),
    }
    let mut seen = std::collections::HashSet::new();
    finding.sites.retain(|site| seen.insert(site.position.as_ref().map(ToString::to_string)));
    finding
}
