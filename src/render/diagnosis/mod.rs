//! A diagnosis, for each place that shows one. `words` says what they all say.

mod bar;
mod live;
pub mod terminal;
pub(super) mod words;

pub use live::Live;
