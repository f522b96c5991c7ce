//! The points at which two tests may be made to meet.

use crate::model::{Act, Order, ResourceKind, Setting, Trace};

/// Of each side, besides its first step and its end. What a test checks, and its clean-up, come last.
const LAST_STEPS: usize = 4;

/// The other overlaps of the same two tests, the likeliest first.
pub fn overlaps_like(first: &Setting, trace: &Trace, shares_a_web_server: bool) -> Vec<Setting> {
    let Order::Beside { test, resource, .. } = &first.order else { return Vec::new() };
    let own = Vec::from_iter((2..=trace.touches.len() as u32).rev().take(LAST_STEPS).chain([1]));
    let (acts, is_web_server) = (&trace.companion_acts, shares_a_web_server && resource.kind == ResourceKind::Service);
    let stops = (1..=acts.len()).rev().filter(|&made| !is_web_server || is_worth_stopping(acts.split_at(made)));
    let other = Vec::from_iter([0].into_iter().chain(stops.take(LAST_STEPS).map(|made| made as u32 + 1)));
    let mut places = Vec::from_iter((0..own.len()).flat_map(|a| (0..other.len()).map(move |b| (a, b))));
    places.sort_by_key(|(a, b)| a + b);
    // One is the first overlap again, and in the other the two run in series.
    let steps = places.into_iter().map(|(a, b)| (own[a], other[b])).filter(|it| !matches!(it, (1, 0 | 2)));
    let beside =
        |(step, other_step)| Order::Beside { test: test.clone(), resource: resource.clone(), step, other_step };
    steps.map(beside).map(Setting::in_order).collect()
}

/// Reads leave a web server as it is, so the stop before the next write stands for all those since the last.
fn is_worth_stopping((made, left): (&[Act], &[Act])) -> bool {
    left.is_empty() || left[0] != Act::Read && made.iter().any(|&act| act != Act::Read)
}
