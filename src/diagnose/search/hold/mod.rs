//! Holding work back: many delays at once, narrowed to the few that change the outcome.

mod brief;
mod points;
mod schedules;
mod searches;
mod stretch;
mod tries;

pub use brief::brief_schedules;
pub use searches::{delays, fast_machine};
pub use stretch::{outlasting, with_calls_moved};
