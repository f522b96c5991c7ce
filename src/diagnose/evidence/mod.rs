//! The append-only log of a diagnosis's trials, and what it says. Only the lab adds to it; searches ask it.

mod by_itself;
mod entry;
mod log;

pub use entry::{Entry, Purpose, Seen, Tendency, score_of};
pub use log::Evidence;
