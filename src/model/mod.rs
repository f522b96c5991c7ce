//! Plain data that every floor shares, and the text helpers that go with it.

pub mod diagnosis;
pub mod error;
pub mod options;
pub mod progress;
pub mod results;
pub mod runner;
#[cfg(test)]
pub mod samples;
pub mod secrets;
pub mod setting;
pub mod shell;
pub mod signature;
pub mod test_id;
pub mod text;
pub mod trace;
