//! From a proof to its lines and its advice, and from the whole log to a diagnosis.

mod abstain;
pub mod blame;
pub mod clock;
pub mod hang;
mod lead;
pub mod load;
pub mod order;
pub mod race;
pub mod random;
mod report;
mod reproduction;
pub mod timed;
pub mod wording;

pub use report::{Ending, report};
pub use reproduction::best_reproduction;
