//! A file per input. Each proposes values, hands a pair to `confirm`, narrows the blame, and gives its advice.

mod blame;
mod calendar;
mod clock;
pub mod draws;
pub mod load;
pub mod order;
pub mod race;
mod random;
pub mod ties;
pub mod zone;

/// The pairs that one input may waste before the others get their turn.
const MOST_MISSES: u32 = 3;
