//! Finds what a failure says. Every runner keeps that somewhere else.

use std::sync::LazyLock;

use regex::Regex;

use super::dialect::Dialect;
use super::document::{Child, Role, TestCase};
use super::text::{content, shortened, unescape};
use crate::model::{regex, strip_colour};

const MAX_MESSAGE_CHARS: usize = 2000;
/// What runners write for every failure alike.
const PLACEHOLDERS: [&str; 9] =
    ["", "failed", "failure", "error", "fail", "test failed", "test failure", "assertion failed", "collection failure"];
/// Parts of a frame that put it in a runner, a library or the language's own code.
const FOREIGN_FRAMES: [&str; 20] = [
    "node_modules",
    "node:",
    "site-packages",
    "/lib/python",
    "/gems/",
    "/lib/ruby/",
    "/vendor/",
    "/rustc/",
    "/.cargo/",
    "/pkg/mod/",
    "/hostedtoolcache/",
    "/lib/go",
    "/local/go/",
    "/src/testing/",
    "/src/runtime/",
    "at java.",
    "at org.junit.",
    "at org.testng.",
    "at org.assertj.",
    "at org.hamcrest.",
];

/// A line of a stack in JavaScript, Java, .NET, Vitest, Ruby, PHP, Go or Rust, or of Playwright's source excerpt.
static STACK_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)^[\x20\t]* (?:
          at\x20.*(?:\)|:[0-9]+|\)\x20\{)$ | ❯\x20 | [^\x20]+:[0-9]+(?::in\x20.*)?$ | goroutine\x20[0-9]+\x20\[
        | stack\x20backtrace: | note:\x20run\x20with | >?\x20*[0-9]+\x20\| | Error\x20Context: | Retry\x20\#[0-9] )";
    regex(pattern)
});

#[derive(Default)]
pub struct FailureText {
    pub message: Option<String>,
    pub details: Option<String>,
    pub site: Option<String>,
}

impl FailureText {
    /// From the first of the case's children in that role that says something, or else from the case's output.
    pub fn of(case: &TestCase, role: Role, dialect: Dialect) -> Self {
        let mut placeholder = Self::default();
        for child in case.children(role) {
            let failure = Self::of_child(child, dialect);
            if failure.message.as_deref().is_some_and(|message| !says_nothing(message)) {
                return failure;
            }
            if placeholder.message.is_none() {
                placeholder = failure;
            }
        }
        let logs = case.children(Role::Stderr).chain(case.children(Role::Stdout));
        match logs.map(|log| clean(content(log.content))).find(|log| !log.is_empty()) {
            Some(log) if placeholder.details.is_none() => Self::new(&log.clone(), log),
            _ => placeholder,
        }
    }

    fn of_child(child: &Child, dialect: Dialect) -> Self {
        let details = clean(content(child.content));
        let mut attribute = clean(unescape(child.message).into_owned());
        if dialect == Dialect::NodeTest {
            attribute = attribute.replace("&quot;", "\"");
        }
        // Playwright's has no values, and nextest's only a place.
        let is_partial = dialect == Dialect::Playwright || is_panic_heading(&attribute) && !attribute.contains('\n');
        if !is_partial && !says_nothing(&attribute) {
            return Self::new(&attribute, details);
        }
        let text = if dialect == Dialect::NodeTest { String::new() } else { before_stack(&details, dialect) };
        let kind = if child.kind == "testCodeFailure" { "".into() } else { unescape(child.kind) };
        let message = [&*text, &attribute, &kind].into_iter().find(|candidate| !says_nothing(candidate));
        Self::new(message.unwrap_or(if text.is_empty() { &attribute } else { &text }), details)
    }

    fn new(message: &str, details: String) -> Self {
        Self {
            message: (!message.is_empty()).then(|| shortened(message, MAX_MESSAGE_CHARS).to_owned()),
            site: site(&details),
            details: (!details.is_empty()).then_some(details),
        }
    }
}

/// Whether a message is one that its runner gives to any failure, and so is no use for comparing two.
pub fn says_nothing(message: &str) -> bool {
    PLACEHOLDERS.iter().any(|placeholder| message.eq_ignore_ascii_case(placeholder))
        || message.starts_with("exited with error code")
        || message.starts_with("test failure with exit code")
        || message == "RSpec::Expectations::MultipleExpectationsNotMetError"
}

fn clean(text: String) -> String {
    let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text };
    strip_colour(&text).trim().to_owned()
}

fn is_panic_heading(line: &str) -> bool {
    line.starts_with("thread '") && line.contains(" panicked at ") && !line.contains(" panicked at '")
}

/// The lines of a failure's text that are its message.
fn before_stack(details: &str, dialect: Dialect) -> String {
    let raised: Vec<&str> = details.lines().filter_map(|line| line.strip_prefix("E   ")).collect();
    if !raised.is_empty() {
        return raised.join("\n");
    }
    let is_go_progress =
        |line: &str| ["=== ", "--- FAIL", "--- PASS", "--- SKIP"].iter().any(|it| line.starts_with(it));
    let mut lines = details.lines().filter(|line| !is_go_progress(line.trim_start())).peekable();
    // nextest, Playwright and PHPUnit start with the test's own name.
    let is_php_heading = |line: &str| {
        details.contains(".php:")
            && line.split(' ').next().is_some_and(|word| word.contains("::") && !word.ends_with(':'))
    };
    lines.next_if(|line| {
        is_panic_heading(line) || is_php_heading(line) || (dialect == Dialect::Playwright && line.contains(" › "))
    });
    let Some(first) = lines.find(|line| !line.trim().is_empty()) else { return String::new() };
    // Mocha adds a diff, and then the message again after the error's type.
    let repeats_first =
        |line: &str| line.strip_suffix(first).is_some_and(|kind| kind.ends_with(": ") && kind.contains("Error"));
    let rest = lines
        .take_while(|line| !STACK_LINE.is_match(line) && *line != "      + expected - actual" && !repeats_first(line));
    let message: Vec<&str> = std::iter::once(first).chain(rest).collect();
    let indent = &first[..first.len() - first.trim_start().len()];
    let unindented: Vec<&str> = message.iter().map(|line| line.strip_prefix(indent).unwrap_or(line)).collect();
    unindented.join("\n").trim().to_owned()
}

/// Only the file's name is kept: its folder differs between machines.
fn site(details: &str) -> Option<String> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        let extensions = "[cm]?[jt]sx?|vue|svelte|py|rb|go|rs|php|java|kt|scala|groovy|exs?|swift|c|cc|cpp";
        regex(&format!(r"\.(?:{extensions}):[0-9]{{1,7}}"))
    });
    details.lines().filter(|line| !line.contains(" › ")).find_map(|line| {
        let place = PLACE.find(line).filter(|_| !FOREIGN_FRAMES.iter().any(|part| line.contains(part)))?;
        let name = line[..place.start()].rsplit(['/', '\\', ' ', '\t', '(']).next()?;
        Some([shortened(name, 200), place.as_str()].concat())
    })
}
