//! Child processes that cannot outlive us.

#[cfg(unix)]
mod unix;

#[cfg(unix)]
pub use unix::Group;

/// Whether [`Group::pause`] does anything on this platform.
pub const CAN_PAUSE: bool = cfg!(unix);
