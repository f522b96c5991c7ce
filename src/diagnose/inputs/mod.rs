//! A file for each [`Input`].

mod calendar;
mod clock;
mod collision;
mod draws;
mod expiry;
mod leftovers;
mod load;
mod order;
mod race;
mod random;
mod ties;
mod zone;

use crate::diagnose::{Budget, Evidence, Input};

pub use leftovers::LINGER_MS;
pub use order::Neighbours;
pub use race::{Race, outlasting};
pub use ties::Ties;

/// The pairs that one input may waste before the others get their turn.
const MOST_MISSES: u32 = 3;
/// A test that flakes by itself must show an effect this many more times before it is narrowed down.
const REPEATS: u32 = 2;

/// In the order of their turns: those that find the most for the fewest runs go first.
pub fn all(evidence: &Evidence, budget: Budget) -> Vec<Box<dyn Input>> {
    let mut inputs: Vec<Box<dyn Input>> = vec![
        Box::new(draws::Draws::new(evidence, budget)),
        Box::new(expiry::Expiry::default()),
        Box::new(Ties::default()),
        Box::new(Race::new(budget)),
        Box::new(Neighbours::shuffled(budget)),
        Box::new(zone::Zone::default()),
        Box::new(load::Load),
    ];
    let is_hurried = budget.is_short_of(evidence.subject.mode);
    let races_go_first = Race::goes_first(evidence, budget);
    if races_go_first {
        inputs[..4].rotate_left(2);
    }
    // Neither this nor a collision fails in a run of one file that ends with the test. A report that is never seen here
    // points to them.
    let is_only_reported = evidence.natural().reported.is_some() && !evidence.natural().has_seen_reported();
    let after_races = if races_go_first { 2 } else { 4 };
    inputs.insert(if is_only_reported { 0 } else { after_races }, Box::new(leftovers::Leftovers::new(budget)));
    // Two runs rule a slower machine out, and the time may not last to the end of the list.
    if is_hurried && load::Load::is_likely(evidence) {
        inputs.rotate_right(1);
    } else if is_hurried && races_go_first && evidence.natural().knows_a_failure() {
        inputs[3..].rotate_right(1);
    }
    let collisions_at = if is_only_reported || !evidence.natural().has_failed() { 0 } else { inputs.len() - 1 };
    inputs.insert(collisions_at, Box::new(collision::Collision::new(budget)));
    inputs
}
