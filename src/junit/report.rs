//! One report's XML to its results.

use super::dialect::Dialect;
use super::document::Document;
use super::identity::Identity;
use super::limits::{Unreadable, check_repeats, check_size};
use super::{Passes, TestResult, repeats, result, text};

/// The results in some report files.
#[derive(Debug, Default)]
pub struct Report {
    pub results: Vec<TestResult>,
    /// Empty unless read with [`Detail::Failures`].
    pub passes: Passes,
    pub warnings: Vec<String>,
}

/// Which tests need a whole [`TestResult`]. The rest may go to [`Report::passes`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Everything,
    Failures,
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

pub fn read(xml: &str, detail: Detail) -> Result<Report, Unreadable> {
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
