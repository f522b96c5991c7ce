//! flakerad finds why a test is flaky, and proves it. `docs/internals/architecture.md` is the map.

// A test build leaves out the library's bindings, and so would find what only they use dead.
#![cfg_attr(test, allow(dead_code, unused_imports))]

mod bindings;
mod cli;
mod code;
#[cfg(test)]
mod declarations;
mod diagnose;
mod fix;
mod hunt;
mod jobs;
mod junit;
mod model;
mod process;
mod project;
mod render;
mod runners;
mod store;
mod trial;

// For the fuzzer.
pub use hunt::{Run, advise, analyse};
pub use junit::parse_bytes;
pub use model::mask;
