//! What a branch has changed, with its uncommitted and untracked files, and the tests that this reaches.

mod base;
mod branch;
mod copy;
mod edits;
mod imports;
mod reach;
mod settings;
#[cfg(test)]
mod tests;

pub use branch::Changes;
pub use copy::BaseCopy;
