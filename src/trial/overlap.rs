//! Which trials may run at the same time, going by what the probes saw the tests touch.

use std::collections::HashSet;

use crate::diagnose::{Outcome, Trial};
use crate::model::{Act, Neighbour, Order, Pace, Source, Trace};

/// As `controls/meeting.js` has it. A test with this many touches may have had more.
const MOST_TOUCHES: usize = 300;

#[derive(Default)]
pub struct Overlap {
    /// None until a probe of the test alone has a result. One that shares something settles it for good.
    is_private_alone: Option<bool>,
    is_private_in_place: bool,
    private_neighbours: HashSet<Neighbour>,
}

/// Whether a second copy of the run could go on beside it, and neither would notice.
fn is_private(trace: &Trace) -> bool {
    let only_reads = trace.touches.iter().all(|touch| matches!(touch.act, Act::Read | Act::List));
    // Nothing reports what another thread touches.
    let has_thread = trace.sites.iter().any(|site| site.source == Source::Operation && site.what.contains("orker"));
    only_reads && trace.touches.len() < MOST_TOUCHES && trace.programs.is_empty() && !has_thread
}

impl Overlap {
    pub fn learn_from_probe(&mut self, order: &Order, Outcome { trace, neighbours, status, .. }: &Outcome) {
        match order {
            Order::Alone if !is_private(trace) => self.is_private_alone = Some(false),
            _ if !is_private(trace) || !status.counts() => {}
            Order::Alone => _ = self.is_private_alone.get_or_insert(true),
            Order::Declared | Order::After { .. } => {
                self.private_neighbours.extend(neighbours.iter().cloned());
                self.is_private_in_place |= *order == Order::Declared;
            }
            Order::Beside { .. } => {}
        }
    }

    pub fn allows(&self, Trial { setting, variation, is_probe, repeats_script, .. }: &Trial) -> bool {
        let has_private_order = match &setting.order {
            Order::Alone => true,
            Order::Declared => self.is_private_in_place,
            Order::After { tests } => tests.iter().all(|test| self.private_neighbours.contains(test)),
            Order::Beside { .. } => false,
        };
        let is_timed = setting.linger.is_some() || matches!(setting.pace, Some(Pace::Slowdown { .. }));
        let is_plain = !is_probe && !repeats_script && variation.is_none();
        self.is_private_alone == Some(true) && has_private_order && is_plain && !is_timed
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::diagnose::Status;
    use crate::model::{CallSite, Resource, ResourceKind, Setting, Thrown, Touch};

    fn after(probes: &[(Order, Act)]) -> Overlap {
        let mut overlap = Overlap::default();
        for (order, act) in probes {
            let resource = Resource { kind: ResourceKind::File, name: "data.json".into() };
            let site = CallSite::of_failure("", &Thrown::new("Error", String::new()));
            let touches = vec![Touch { resource, act: *act, site, words: Vec::new() }];
            let (status, trace) = (Status::Passed, Trace { touches, ..Trace::default() });
            let outcome = Outcome { status, neighbours: Vec::new(), duration: Duration::ZERO, trace, is_fork: true };
            overlap.learn_from_probe(order, &outcome);
        }
        overlap
    }

    #[test]
    fn only_an_order_that_was_seen_to_write_nothing_may_overlap() {
        use Order::{Alone, Declared};
        let allowed = |probes: &[_]| [Alone, Declared].map(|it| after(probes).allows(&Setting::in_order(it).into()));
        assert_eq!(allowed(&[]), [false, false]);
        assert_eq!(allowed(&[(Alone, Act::Read), (Declared, Act::Read)]), [true, true]);
        assert_eq!(allowed(&[(Alone, Act::Read), (Declared, Act::Write)]), [true, false]);
        assert_eq!(allowed(&[(Alone, Act::Write), (Alone, Act::Read), (Declared, Act::Read)]), [false, false]);
    }

    #[test]
    fn a_trial_that_is_slowed_or_lingers_runs_by_itself() {
        let overlap = after(&[(Order::Alone, Act::Read)]);
        let slowed = Setting { pace: Some(Pace::Slowdown { factor: 2 }), ..Setting::default() };
        let lingering = Setting { linger: Some(100), ..Setting::default() };
        let allowed = [Setting::default(), slowed, lingering].map(|setting| overlap.allows(&setting.into()));
        assert_eq!(allowed, [true, false, false]);
    }
}
