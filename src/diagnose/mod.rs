//! The method: start from the failure, reproduce it, and prove why. Pure: it asks [`Trials`] to run a setting.
//! `plan.rs` says what is tried first. See `docs/internals/method.md`.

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
pub mod origin;
mod plan;
mod proof;
pub mod recheck;
mod search;
pub mod sift;
mod statistics;
mod subject;
#[cfg(test)]
mod tests;
mod triage;
mod trials;
mod turn;

pub use cut_offs::{EVERYDAY_SLOWDOWN, MOST_LATENT_SLOWDOWN};
pub use failure::Sought;
pub use investigation::diagnose;
pub use lab::FORKS_MISLED;
pub use search::leftovers::{LINGER_MS, OUTLIVING_MS};
pub use statistics::runs_to_see;
pub use subject::{Company, Hint, Subject};
pub use triage::triage;
pub use trials::{Outcome, Status, Survey, Trial, Trials, Variation};
