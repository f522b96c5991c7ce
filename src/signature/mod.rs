//! Tells whether two failures are the same one.

mod mask;

pub use mask::{mask, strip_colour};
