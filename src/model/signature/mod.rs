//! Tells whether two failures are the same one.

mod mask;
mod thrown;

pub use mask::{mask, strip_colour};
pub use thrown::{Position, Signature, Thrown};
