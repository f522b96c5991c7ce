//! JUnit XML, as runners really write it, to test results.

mod attributes;
mod dialect;
mod document;
mod files;
mod identity;
mod limits;
mod message;
mod parser;
mod passes;
mod repeats;
mod report;
mod result;
#[cfg(test)]
pub mod tests;
mod text;

pub use dialect::is_script;
pub use files::{find_reports, read_failures, read_files, read_path, reports_at};
pub use identity::portable;
pub use message::says_nothing;
pub use passes::Passes;
pub use report::{Detail, Report, parse, parse_bytes};
pub use result::{TestResult, TestStatus};
