//! The tests that a job is to diagnose.

use std::collections::HashSet;
use std::time::Instant;

use super::{Case, cases_of, in_this_checkout};
use crate::jobs::failure;
use crate::jobs::log::{Logged, Subject};
use crate::junit::{self, TestResult};
use crate::model::{Options, Result, Selection};
use crate::process::Host;
use crate::project;
use crate::trial::suite::{self, WholeRun};
use crate::trial::tests_in;

/// The test that `pattern` names or, for a file's path, each of its tests.
pub fn named_by(pattern: &str, options: &Options, host: &Host) -> Vec<Case> {
    let file = project::named_file(pattern, &options.selection).filter(|_| options.failure.is_none());
    match file.map(|file| tests_in(file, options, host)) {
        Some(Ok(tests)) if !tests.is_empty() => tests.iter().map(Case::of).collect(),
        // The diagnosis says what is wrong with a pattern.
        _ => vec![Case {
            has_failed: options.failure.is_some(),
            failure: options.failure.clone(),
            ..Case::named(pattern)
        }],
    }
}

/// What failed in one run of the suite.
#[derive(Debug, Default)]
pub struct Failures {
    pub cases: Vec<Case>,
    /// Why something else may have failed, or not have run.
    pub gap: Option<String>,
}

/// Runs the suite once. A command that did not succeed gives at least one case.
pub fn failures_of_suite(options: &Options, may_excuse: bool, deadline: Instant, host: &Host) -> Result<Failures> {
    let WholeRun { command, status, failures, strays, unfinished, is_only_a_runner } =
        suite::run(&options.selection, deadline, host)?;
    let mut cases = failures_in(&failures, &options.selection);
    // A failed test may be excused, and must not hide an error that would then go unseen.
    let told = Vec::from_iter(cases.iter().filter(|case| case.obstacle.is_none()).filter_map(|it| it.failure.clone()));
    let is_new = |(_, text): &(_, String)| {
        let heading = text.lines().next().unwrap_or_default();
        let message = heading.split_once(": ").map_or(heading, |(_, message)| message);
        told.is_empty() || may_excuse && !told.iter().any(|failure| failure.contains(message))
    };
    let strays = Vec::from_iter(strays.into_iter().filter(is_new));
    if status.is_some_and(|status| !status.success()) && !strays.is_empty() {
        let stray = |(file, text)| Logged { subject: Subject::Stray, file, text, ..Logged::default() };
        let found = cases_of(&Vec::from_iter(strays.into_iter().map(stray)), options, deadline, host);
        // node:test fails the file for it.
        cases.retain(|case| {
            case.obstacle.is_none() || !found.iter().any(|it| it.obstacle.is_none() && it.file == case.file)
        });
        cases.extend(found);
    }
    let obstacle = match status {
        Some(status) if status.success() => {
            let retried = Vec::from_iter(failures.into_iter().filter(|it| it.passed_on_retry));
            return Ok(Failures { cases: failures_in(&retried, &options.selection), gap: None });
        }
        None => Some("it was stopped when the job's time ran out. Raise --budget.".to_owned()),
        Some(status) => cases.is_empty().then(|| {
            format!("it failed ({status}), but no test was seen to fail. See its output, or give that to --from-log.")
        }),
    };
    cases.extend(obstacle.map(|obstacle| Case { obstacle: Some(obstacle), ..Case::named(&command) }));
    let gap = match unfinished.first() {
        Some((_, part)) => Some(format!("{part} did not reach its end")),
        None => (!is_only_a_runner)
            .then(|| format!("`{command}` does more than run those tests, and may have stopped there")),
    };
    Ok(Failures { cases, gap })
}

/// Each test that failed, once, though several reports may list it.
pub fn failures_in(results: &[TestResult], selection: &Selection) -> Vec<Case> {
    let mut seen = HashSet::new();
    let failed = results.iter().filter(|result| failure::has_failed(result) && !result.failed_by_subtest);
    let distinct = failed.filter(|result| seen.insert((&result.id, &result.file)));
    let case = |result: &TestResult| {
        let file = result.file.as_deref().and_then(|reported| in_this_checkout(reported, selection));
        Case {
            name: result.id.clone(),
            failure: failure::of_result(result),
            // Runners name a file that does not load after itself.
            has_failed: !(result.outside_test && junit::is_script(&result.id)),
            obstacle: obstacle(result),
            file,
            occurrence: None,
        }
    };
    distinct.map(case).collect()
}

fn obstacle(result: &TestResult) -> Option<String> {
    if result.outside_test {
        let message = result.message.as_deref().unwrap_or("the runner gave no reason");
        return Some(format!("this is a file or hook that failed, not a test: {message}"));
    }
    result
        .file
        .as_deref()
        .is_some_and(|file| !junit::is_script(file))
        .then(|| "it is not a JavaScript test. To see whether it is flaky, use flakehunter.".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_from_another_machine_names_this_checkouts_files() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("test")).unwrap();
        std::fs::write(root.path().join("test/a.test.js"), "").unwrap();
        let report = r#"<testsuite>
            <testcase name="passes" file="test/a.test.js"/>
            <testcase name="fails" file="D:\a\shop\test\a.test.js"><failure message="no"/></testcase>
            <testcase name="fails" file="D:\a\shop\test\a.test.js"><failure message="no"/></testcase>
            <testcase name="retried" file="/gone/b.test.js"><flakyFailure message="once"/></testcase>
            <testcase name="test_total" file="cart.py"><failure/></testcase>
            </testsuite>"#;
        let cases =
            failures_in(&junit::parse(report).unwrap(), &Selection { cwd: root.path().into(), ..Selection::default() });
        let outline: Vec<_> = cases
            .iter()
            .map(|it| (&*it.name, it.file.as_deref(), it.failure.as_deref(), it.obstacle.is_some()))
            .collect();
        assert_eq!(
            outline,
            [
                ("fails", Some("test/a.test.js"), Some("no"), false),
                ("retried", None, Some("once"), false),
                ("test_total", None, None, true)
            ]
        );
        assert!(cases.iter().all(|case| case.has_failed));
    }
}
