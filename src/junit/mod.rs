//! JUnit XML, as runners really write it, to test results.

mod attributes;
mod dialect;
mod document;
mod files;
mod identity;
mod message;
mod parser;
mod passes;
mod repeats;
mod result;
#[cfg(test)]
pub mod tests;
mod text;

pub use dialect::is_script;
pub use files::{Report, find_reports, read_failures, read_files, read_path, reports_at};
pub use identity::portable;
pub use message::says_nothing;
pub use passes::Passes;
pub use result::{TestResult, TestStatus};

use dialect::Dialect;
use document::Document;
use identity::Identity;

/// The largest report that is read.
const MAX_BYTES: u64 = 512 << 20;
/// The most test cases and suites in one report.
const MAX_CASES: usize = 2_000_000;
/// The deepest nesting of elements that is read.
const MAX_DEPTH: usize = 200;

/// The names that cases and inner suites take from their suites may add up to this, and this many times the report's size.
const MAX_REPEATED_BYTES: usize = 64 << 20;
const MAX_REPEATED_FACTOR: usize = 4;

/// Which tests need a whole [`TestResult`]. The rest may go to [`Report::passes`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Everything,
    Failures,
}

/// Why a report cannot be read. The text follows the report's name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("is empty: the runner may have been stopped before it wrote anything")]
    Empty,
    #[error("is cut off inside <{0}>: the runner may have crashed or been killed while writing it")]
    CutOff(String),
    #[error("is not JUnit XML: its root is <{0}>, not <testsuites> or <testsuite>")]
    OtherRoot(String),
    #[error("is not JUnit XML: it has no <testsuites> or <testsuite> element")]
    NotXml,
    #[error("is not JUnit XML: it is binary, or UTF-16 with no byte order mark. Save it as UTF-8")]
    Binary,
    #[error("is not valid XML on line {line}: {cause}")]
    Malformed { line: usize, cause: String },
    #[error("is larger than the limit of {} MiB: split it, or keep the tests' output out of it", MAX_BYTES >> 20)]
    TooLarge,
    #[error("has more than the limit of {MAX_CASES} test cases and suites: split it")]
    TooMany,
    #[error("nests elements deeper than the limit of {MAX_DEPTH}")]
    TooDeep,
    #[error("has suite names so long that, repeated for each test, they pass the limit of {} MiB and {MAX_REPEATED_FACTOR} times its size: shorten them", MAX_REPEATED_BYTES >> 20)]
    TooRepetitive,
}

/// Reads a report in the encoding that its byte order mark or declaration names.
pub fn parse_bytes(bytes: &[u8]) -> Result<Vec<TestResult>, Unreadable> {
    check_size(bytes.len() as u64)?;
    parse(&text::decode(bytes).0)
}

/// Reads a report that is already text.
pub fn parse(xml: &str) -> Result<Vec<TestResult>, Unreadable> {
    Ok(read(xml, Detail::Everything)?.results)
}

fn read(xml: &str, detail: Detail) -> Result<Report, Unreadable> {
    check_size(xml.len() as u64)?;
    let document = Document::read(xml)?;
    let mut report = Report::default();
    let (mut buffers, mut repeated) = (Default::default(), 0);
    for cases in document.cases.chunk_by(|a, b| a.suite == b.suite) {
        let suite = &document.suites[cases[0].suite];
        let dialect = Dialect::of(&document, suite, &cases[0]);
        let sets_passes_aside = detail == Detail::Failures && !repeats::needs_passes(cases, dialect);
        let mut results = Vec::new();
        for case in cases {
            let identity = Identity::new(case, suite, dialect, &mut buffers);
            if sets_passes_aside && result::simply_passed(case) {
                report.passes.push(&identity, text::milliseconds(case.time));
            } else {
                repeated += suite.path.len() + suite.file.len();
                check_repeats(repeated, xml)?;
                results.push(TestResult::of(case, &identity, dialect));
            }
        }
        repeats::relate(&mut results, cases, dialect);
        report.results.append(&mut results);
    }
    Ok(report)
}

fn check_repeats(bytes: usize, xml: &str) -> Result<(), Unreadable> {
    if bytes > MAX_REPEATED_BYTES + MAX_REPEATED_FACTOR * xml.len() { Err(Unreadable::TooRepetitive) } else { Ok(()) }
}

fn check_size(bytes: u64) -> Result<(), Unreadable> {
    if bytes > MAX_BYTES { Err(Unreadable::TooLarge) } else { Ok(()) }
}
