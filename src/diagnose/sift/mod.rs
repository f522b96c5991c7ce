//! A scan's first pass. Each trial, a round, gives an outcome for every test of some files, with their inputs varied.
//! It accuses nobody: a test that fails is a lead, and gets a diagnosis of its own.

mod margins;
mod member;
mod rounds;
mod terms;
#[cfg(test)]
mod tests;
mod themes;

pub use rounds::sift;
pub use terms::{Depth, Lead, Round, Rounds, Sifted, Terms};
