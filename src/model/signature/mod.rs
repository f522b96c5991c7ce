//! Tells whether two failures are the same one.

mod frame;
mod mask;
mod thrown;

pub use frame::Frame;
pub use mask::{mask, strip_colour};
pub use thrown::{Position, Signature, Thrown};
