//! Plain data that every floor shares, and the text helpers that go with it.

pub mod checked;
mod diagnosis;
mod error;
mod options;
mod progress;
mod results;
mod runner;
#[cfg(test)]
pub mod samples;
mod secrets;
mod setting;
mod shard;
pub mod shell;
mod signature;
mod test_id;
mod text;
mod touch;
mod trace;

pub use self::{diagnosis::*, error::*, options::*, progress::*, results::*, runner::*, secrets::*, setting::*};
pub use self::{shard::Shard, shell::Field, signature::*, test_id::*, text::*, touch::*, trace::*};
