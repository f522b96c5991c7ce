//! How large a report may be, and the reasons for which one cannot be read.

/// The largest report that is read.
pub const MAX_BYTES: u64 = 512 << 20;

/// The most test cases and suites in one report.
pub const MAX_CASES: usize = 2_000_000;

/// The deepest nesting of elements that is read.
pub const MAX_DEPTH: usize = 200;

/// The names that cases and inner suites take from their suites may add up to this, and this many times the report's size.
pub const MAX_REPEATED_BYTES: usize = 64 << 20;

pub const MAX_REPEATED_FACTOR: usize = 4;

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

pub fn check_repeats(bytes: usize, xml: &str) -> Result<(), Unreadable> {
    if bytes > MAX_REPEATED_BYTES + MAX_REPEATED_FACTOR * xml.len() { Err(Unreadable::TooRepetitive) } else { Ok(()) }
}

pub fn check_size(bytes: u64) -> Result<(), Unreadable> {
    if bytes > MAX_BYTES { Err(Unreadable::TooLarge) } else { Ok(()) }
}
