//! Child processes that cannot outlive us. `unix.rs` and `windows.rs` have the same interface.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

pub use platform::{Group, program, shell};

/// Whether [`Group::pause`] does anything on this platform.
pub const CAN_PAUSE: bool = cfg!(unix);
