//! One test's result in one run.

use std::borrow::Cow;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::dialect::{Dialect, is_script};
use super::document::{Role, TestCase};
use super::identity::{Identity, NODE_TEST_KEY};
use super::message::FailureText;
use super::text::milliseconds;
use crate::model::TITLE_SEPARATOR;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum TestStatus {
    #[default]
    Passed,
    Failed,
    Skipped,
}

/// One test's result in one run. Only `id` and `status` are needed to analyse it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct TestResult {
    /// For display, such as `checkout › charges the card`.
    pub id: String,
    pub status: TestStatus,
    /// Matches the test across runs; `file` and `id` do when it is absent. Opaque, and may change between releases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// As the report gives it: absolute, or from the runner's own root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Why it failed or, if `passedOnRetry`, why its first attempt did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// That failure's full text, with its stack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<String>,
    /// The first frame of that stack in the project's own code, as `cart.test.js:12`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<f64>,
    /// It failed, and then passed when the runner retried it.
    #[serde(default, skip_serializing_if = "Not::not")]
    #[cfg_attr(test, ts(as = "Option<bool>"))]
    pub passed_on_retry: bool,
    /// Not a test, but a hook or a file that failed. Runners list these only when they fail.
    #[serde(default, skip_serializing_if = "Not::not")]
    #[cfg_attr(test, ts(as = "Option<bool>"))]
    pub outside_test: bool,
    /// It failed only because one of its subtests did.
    #[serde(default, skip_serializing_if = "Not::not")]
    #[cfg_attr(test, ts(as = "Option<bool>"))]
    pub failed_by_subtest: bool,
}

impl TestResult {
    /// Its titles, outermost first. Jest, Mocha and RSpec join titles with spaces, so one of these may hold several.
    pub(super) fn titles(&self) -> impl Iterator<Item = &str> {
        self.id.split(TITLE_SEPARATOR)
    }

    /// What matches it with the same test in another run.
    pub fn match_key(&self) -> Cow<'_, str> {
        match (&self.key, &self.file) {
            (Some(key), _) => key.into(),
            (None, Some(file)) => format!("{file}\n{}", self.id).into(),
            (None, None) => (&self.id).into(),
        }
    }

    /// Whether it looks like a test of a JavaScript runner that flakerad can drive.
    pub fn can_be_watched(&self) -> bool {
        let key = self.key.as_deref().unwrap_or_default();
        let site_file = || Some(self.site.as_ref()?.rsplit_once(':')?.0);
        key.starts_with(NODE_TEST_KEY) || self.file.as_deref().or_else(site_file).is_some_and(is_script)
    }

    pub(super) fn of(case: &TestCase, identity: &Identity, dialect: Dialect) -> Self {
        let mut key = String::new();
        identity.write_key(&mut key);
        let status = status(case);
        let passed_on_retry = status == TestStatus::Passed && !simply_passed(case);
        let failure = match status {
            TestStatus::Failed => FailureText::of(case, Role::Failure, dialect),
            _ if passed_on_retry => FailureText::of(case, Role::Attempt, dialect),
            _ => FailureText::default(),
        };
        Self {
            id: identity.id(),
            status,
            key: Some(key),
            file: identity.file(),
            message: failure.message,
            details: failure.details,
            site: failure.site,
            duration_ms: milliseconds(case.time),
            passed_on_retry,
            outside_test: status == TestStatus::Failed && identity.is_stand_in(case),
            failed_by_subtest: false,
        }
    }
}

pub(super) fn simply_passed(case: &TestCase) -> bool {
    status(case) == TestStatus::Passed && case.children(Role::Attempt).next().is_none()
}

fn status(case: &TestCase) -> TestStatus {
    let has = |role| case.children(role).next().is_some();
    let says = |words: &[&str]| words.iter().any(|word| case.status.eq_ignore_ascii_case(word));
    // node:test runs a todo, and does not hold its failure against the suite.
    if case.children(Role::Skipped).any(|skipped| skipped.kind == "todo") {
        TestStatus::Skipped
    } else if has(Role::Failure) || says(&["fail", "failed", "failure", "error"]) {
        TestStatus::Failed
    } else if has(Role::Skipped) || says(&["skipped", "disabled", "notrun", "ignored", "pending"]) {
        TestStatus::Skipped
    } else {
        TestStatus::Passed
    }
}
