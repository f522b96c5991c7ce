//! Reruns a suite, or takes runs already made, and says which tests are flaky and how.

mod advice;
mod analysis;
mod command;
mod fresh;
mod kind;
mod ledger;
mod record;
mod rerun;
#[cfg(test)]
pub mod tests;
mod written;

pub use advice::{advise, hint};
pub use analysis::{Analysis, FailureCount, Flake, Run};
pub use rerun::{Hunt, Milestone, Stopped};
pub use written::{analyse, analyse_paths};
