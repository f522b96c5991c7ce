//! The method: start from the failure, reproduce it, and prove why. Pure: it asks [`Trials`] to run a setting.
//! `plan.rs` says what is tried first. See `docs/method.md`.

mod budget;
mod cut_offs;
mod evidence;
mod explain;
mod facts;
mod failure;
mod finding;
mod investigation;
mod lab;
mod leads;
mod margin;
mod minimise;
mod plan;
mod proof;
mod search;
pub mod sift;
mod statistics;
mod subject;
#[cfg(test)]
mod tests;
mod trials;
mod turn;

pub use facts::is_own_timeout;
pub use failure::Sought;
pub use investigation::diagnose;
pub use lab::FORKS_MISLED;
pub use search::hold::{outlasting, with_calls_moved};
pub use search::leftovers::{LINGER_MS, OUTLIVING_MS};
pub use statistics::runs_to_see;
pub use subject::{Company, Subject};
pub use trials::{Outcome, Status, Survey, Trial, Trials, Variation};
