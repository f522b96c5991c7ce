//! Relates the cases of one suite to each other. A repeated name can be another test or another attempt.

use std::collections::{HashMap, HashSet};

use super::dialect::Dialect;
use super::document::TestCase;
use super::result::{TestResult, TestStatus, simply_passed};

/// Whether a passing case can change what another case of the suite means, or be changed by it.
pub fn needs_passes(cases: &[TestCase], dialect: Dialect) -> bool {
    dialect.lists_attempts() || (dialect == Dialect::Vitest && !ends_with_a_pass(cases))
}

fn ends_with_a_pass(cases: &[TestCase]) -> bool {
    cases.last().is_some_and(simply_passed)
}

pub fn relate(results: &mut Vec<TestResult>, cases: &[TestCase], dialect: Dialect) {
    match dialect {
        Dialect::Vitest if !ends_with_a_pass(cases) => mark_failed_describes(results),
        Dialect::Go => mark_failed_parents(results),
        _ => {}
    }
    if dialect.lists_attempts() || results.iter().any(|result| result.outside_test) {
        merge_attempts(results, dialect);
    }
}

/// Vitest lists a `describe` whose hook threw after the file's tests.
fn mark_failed_describes(results: &mut [TestResult]) {
    let describes = ancestors(results.iter(), " > ");
    for result in results.iter_mut().rev().take_while(|result| result.status == TestStatus::Failed) {
        result.outside_test |= describes.contains(&*result.match_key());
    }
}

/// A failing Go subtest fails its parents too.
fn mark_failed_parents(results: &mut [TestResult]) {
    let parents = ancestors(results.iter().filter(|result| result.status == TestStatus::Failed), "/");
    for result in results.iter_mut().filter(|result| result.status == TestStatus::Failed) {
        result.failed_by_subtest =
            parents.contains(&*result.match_key()) && result.message.as_deref().is_none_or(super::says_nothing);
    }
}

/// A key ends with the test's name, so cutting it at a separator gives a parent's key.
fn ancestors<'a>(results: impl Iterator<Item = &'a TestResult>, separator: &str) -> HashSet<String> {
    let prefixes = |key: &'a str| key.rmatch_indices(separator).take(20).map(move |(end, _)| &key[..end]);
    let distinct: HashSet<&str> = results.filter_map(|result| result.key.as_deref()).flat_map(prefixes).collect();
    distinct.into_iter().map(String::from).collect()
}

fn merge_attempts(results: &mut Vec<TestResult>, dialect: Dialect) {
    let mut latest: HashMap<Option<String>, usize> = HashMap::with_capacity(results.len());
    for next in std::mem::replace(results, Vec::with_capacity(results.len())) {
        match latest.get(&next.key).map(|&index| &mut results[index]) {
            Some(earlier) if is_another_attempt(earlier, &next, dialect) => merge(earlier, next, dialect),
            _ => {
                latest.insert(next.key.clone(), results.len());
                results.push(next);
            }
        }
    }
}

fn is_another_attempt(earlier: &TestResult, next: &TestResult, dialect: Dialect) -> bool {
    match dialect {
        Dialect::Go | Dialect::Pytest => true,
        // Gradle calls the rows of every parameterised method in a class `[1] …`, `[2] …`.
        Dialect::Jvm => earlier.status == TestStatus::Failed && !next.titles().any(|title| title.starts_with('[')),
        // TestNG reports a retried attempt as skipped.
        Dialect::TestNg => earlier.status == TestStatus::Skipped,
        _ => earlier.outside_test && next.outside_test,
    }
}

fn merge(earlier: &mut TestResult, next: TestResult, dialect: Dialect) {
    match (earlier.status, next.status) {
        (_, TestStatus::Skipped) | (TestStatus::Failed, TestStatus::Failed) => {}
        // Go's cases are sorted by status, and `-count` repeats passes too.
        (TestStatus::Passed, TestStatus::Passed) if dialect == Dialect::Go => {}
        (TestStatus::Passed, TestStatus::Failed) if dialect == Dialect::Go => {
            *earlier = TestResult { status: TestStatus::Passed, passed_on_retry: true, ..next };
        }
        // pytest-rerunfailures writes a failed attempt as an empty case, which looks like a pass.
        (_, TestStatus::Failed) => *earlier = next,
        (TestStatus::Skipped, TestStatus::Passed) if dialect != Dialect::TestNg => *earlier = next,
        (_, TestStatus::Passed) => {
            (earlier.status, earlier.passed_on_retry, earlier.outside_test) = (TestStatus::Passed, true, false);
            earlier.duration_ms = next.duration_ms;
        }
    }
}
