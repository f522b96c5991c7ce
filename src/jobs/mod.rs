//! A file for each job that a command or the library can ask for. These wire the floors below together.

pub mod ci;
pub mod failure;
pub mod log;
pub mod merge;
mod patch;
pub mod quarantine;
pub mod replay;
pub mod scan;
pub mod stamp;
mod suggest;
pub mod team;
pub mod verify;
pub mod watch;
mod worktree;
