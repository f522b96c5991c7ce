//! flakerad finds why a test is flaky, and proves it. `docs/architecture.md` is the map.

mod bindings;
pub mod ci;
pub mod classify;
pub mod cli;
pub mod config;
#[cfg(test)]
mod declarations;
pub mod diagnose;
pub mod diagnosis;
pub mod error;
pub mod examine;
pub mod failure;
pub mod history;
pub mod host;
pub mod hunt;
pub mod investigate;
pub mod junit;
pub mod process;
pub mod progress;
pub mod project;
pub mod render;
pub mod replay;
#[cfg(test)]
mod samples;
pub mod setting;
pub mod signature;
pub mod test_id;
pub mod trace;
pub mod trial;
pub mod verify;
pub mod worktree;
