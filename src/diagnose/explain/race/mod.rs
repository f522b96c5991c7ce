//! What to say of a race: its halves, the line to change, the advice and the timeline.

mod advice;
mod page;
mod timeline;
mod verdict;

pub use advice::{LONG_POLL, has_waited_idle, is_overtaken};
pub use page::{is_act, is_script};
pub use verdict::{describe, explained};
