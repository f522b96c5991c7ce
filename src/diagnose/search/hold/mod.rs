//! Holding work back: many delays at once, narrowed to the few that change the outcome.

mod brief;
mod points;
mod schedules;
mod searches;
mod tries;

pub use brief::brief_schedules;
pub use searches::{delays, fast_machine};
