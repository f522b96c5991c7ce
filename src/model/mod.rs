//! Plain data that every floor shares, and the text helpers that go with it.

mod call;
pub mod checked;
mod diagnosis;
mod error;
mod fix;
mod margin;
mod matching;
mod options;
mod progress;
mod results;
mod runner;
#[cfg(test)]
pub mod samples;
mod search;
pub mod secrets;
mod setting;
mod shard;
pub mod shell;
mod signature;
pub mod team;
mod test_id;
mod text;
mod touch;
mod trace;

pub use self::{
    call::*, diagnosis::*, error::*, fix::*, matching::*, options::*, progress::*, results::*, runner::*, setting::*,
};
pub use self::{margin::*, search::Search, shard::Shard, signature::*, test_id::*, text::*, touch::*, trace::*};
