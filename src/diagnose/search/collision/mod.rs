//! A test of another file that runs at the same time, and touches the same port, path or service.

mod meetings;
mod overlaps;
mod suspects;

pub use meetings::search;
