//! The failure that the user had: given as text, or in a file.

mod log;
mod moved;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::log::tap;
use crate::junit::{self, TestResult};
use crate::model::{Context, Error, ListedTest, Result, TestId, one_line};
use crate::process::Cancel;
use crate::project::Pattern;

const MAX_TEXT_BYTES: u64 = 16 << 20;

/// What `--failure` stands for: the failure of the test in a JUnit report, a text file's content, or itself.
pub fn text(given: &str, cwd: &Path, pattern: &str, test_file: Option<&Path>, cancel: &Cancel) -> Result<String> {
    let path = cwd.join(given);
    let ends_in = |ending: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(ending));
    // A mistyped path must not pass for an error's text.
    let is_path =
        path.exists() || !given.contains(char::is_whitespace) && ["xml", "txt", "log"].into_iter().any(ends_in);
    let text = if given.trim().is_empty() || !is_path {
        given.to_owned()
    } else if path.is_dir() || ends_in("xml") {
        from_report(&cancel.wait_for(move || junit::read_path(&path))?.results, pattern, test_file)
            .map_err(|cause| Error::new(format!("{given} {cause}")))?
    } else {
        cancel.wait_for(move || read_log(&path))?
    };
    if text.trim().is_empty() {
        return Err(Error::new("--failure is empty. Give it the error's text or a JUnit report, or leave it out."));
    }
    if log::is_green(&text) {
        return Err(Error::new(
            "--failure is the log of a run in which no test failed. Give it a failed run's log or only the error's text, or leave it out.",
        ));
    }
    Ok(text)
}

/// Whether a log has a failure under the test's name.
pub fn names(text: &str, test: &TestId) -> bool {
    log::own_failure(&log::undecorated(text), test).is_some()
}

/// The part of a log that is about `test`, with its place as it is in today's source.
pub fn of_test(text: &str, test: &ListedTest, root: &Path, notes: &mut Vec<String>) -> String {
    let text = log::undecorated(text);
    let own = log::own_failure(&text, &test.id);
    if own.is_none() && log::has_failures(&text) {
        notes.push("--failure lists failures, but none under this test's name, so the first was taken.".to_owned());
    }
    moved::relocated(&tap::as_error(own.as_deref().unwrap_or(&text)), &test.id.file, root)
}

/// A result's message and stack, if it has either.
pub fn of_result(result: &TestResult) -> Option<String> {
    let message = result.message.as_deref().filter(|message| !junit::says_nothing(message));
    match (message, result.details.as_deref()) {
        (Some(message), Some(details)) if !details.contains(message) => Some(format!("{message}\n{details}")),
        (message, details) => details.or(message).map(str::to_owned),
    }
}

pub fn has_failed(result: &TestResult) -> bool {
    result.status == junit::TestStatus::Failed || result.passed_on_retry
}

fn read_log(path: &Path) -> Result<String> {
    let attempt = format!("cannot read {}", path.display());
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)).context(&attempt)?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(Error::new(format!("{attempt}: it is over 16 MiB. Give --failure only the test's own error.")));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// An error follows the report's name.
fn from_report(results: &[TestResult], pattern: &str, file: Option<&Path>) -> std::result::Result<String, String> {
    let mut named = Pattern::new(pattern).select(results, |it| (&it.id, it.file.as_deref().unwrap_or_default()));
    if let Some(wanted) = file.and_then(Path::file_name).and_then(|name| name.to_str()) {
        named.retain(|it| it.file.as_deref().is_none_or(|file| file.rsplit(['/', '\\']).next() == Some(wanted)));
    }
    named.retain(|result| has_failed(result));
    let Some(first) = named.first() else {
        let failed: Vec<_> = results.iter().filter(|result| has_failed(result)).collect();
        return Err(if failed.is_empty() {
            "has no failure in it. Give --failure the report of a run that failed.".to_owned()
        } else {
            format!("has no failure of that test. These failed:{}", listed(&failed))
        });
    };
    if named.iter().any(|other| (&other.id, &other.file) != (&first.id, &first.file)) {
        return Err(format!("has several failures that match. Give a full name, or --file:{}", listed(&named)));
    }
    named.iter().find_map(|result| of_result(result)).ok_or_else(|| {
        "does not say how that test failed. Give --failure the error's text instead, or leave it out.".to_owned()
    })
}

fn listed(results: &[&TestResult]) -> String {
    let line = |result: &&TestResult| {
        let file = result.file.as_ref().map(|file| format!(" ({file})")).unwrap_or_default();
        format!("\n  {}", one_line(&format!("{}{file}", result.id)))
    };
    results.iter().take(10).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = r#"<testsuite name="vitest">
        <testcase classname="a.test.js" name="cart &gt; adds"/>
        <testcase classname="a.test.js" name="cart &gt; adds twice">
            <failure message="expected 1 to be 2">at add (src/cart.js:4:2)</failure></testcase>
        <testcase classname="a.test.js" name="pays"><failure>Error: declined in a</failure></testcase>
        <testcase classname="b.test.js" name="pays"><failure>Error: declined in b</failure></testcase>
        </testsuite>"#;

    fn failure(given: &str, pattern: &str, file: Option<&str>) -> std::result::Result<String, String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("junit.xml"), REPORT).unwrap();
        std::fs::write(folder.path().join("error.log"), "\u{feff}Error: from a log").unwrap();
        text(given, folder.path(), pattern, file.map(Path::new), &Cancel::default()).map_err(|error| error.to_string())
    }

    #[test]
    fn a_report_gives_the_message_and_stack_of_the_named_test() {
        assert_eq!(failure("junit.xml", "twice", None).unwrap(), "expected 1 to be 2\nat add (src/cart.js:4:2)");
        assert_eq!(failure("junit.xml", "pays", Some("test/b.test.js")).unwrap(), "Error: declined in b");
    }

    #[test]
    fn a_tap_log_gives_the_error_and_not_its_yaml() {
        let log = "not ok 1 - pays\n  ---\n  location: '/a.test.js:1:1'\n  failureType: 'testCodeFailure'\n  error: 'declined'\n  \
                   stack: |-\n    pay (/a.test.js:4:2)\n  ...";
        let id = TestId { name: "pays".into(), file: "a.test.js".into(), occurrence: 0 };
        let test = ListedTest { id, line: None, skipped: false };
        assert_eq!(
            of_test(log, &test, Path::new("/nowhere"), &mut Vec::new()),
            "Error: declined\n    at pay (/a.test.js:4:2)"
        );
    }

    #[test]
    fn another_tests_failure_is_never_taken() {
        assert!(failure("junit.xml", "cart adds", None).unwrap_err().contains("no failure of that test"));
        assert!(failure("junit.xml", "pays", None).unwrap_err().ends_with("pays (a.test.js)\n  pays (b.test.js)"));
    }

    #[test]
    fn text_is_taken_as_it_is_but_a_missing_file_is_not_text() {
        assert_eq!(failure("cannot open feed.xml", "x", None).unwrap(), "cannot open feed.xml");
        assert_eq!(failure("error.log", "x", None).unwrap(), "Error: from a log");
        for missing in ["missing.xml", "missing.log"] {
            assert!(failure(missing, "x", None).unwrap_err().starts_with("cannot read"));
        }
        assert!(failure(" ", "x", None).unwrap_err().starts_with("--failure is empty"));
    }
}
