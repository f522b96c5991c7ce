//! A diagnosis, for each place that shows one. `facts` and `words` have what they all say.

mod bar;
pub(super) mod brief;
pub(super) mod facts;
mod live;
pub mod terminal;
pub(super) mod words;

pub use live::Live;
