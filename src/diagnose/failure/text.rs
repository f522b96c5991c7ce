//! Takes a failure apart, as a runner printed it or as a person retold it.

use std::time::Duration;

use regex::regex;

use crate::model::{Frame, Position, secrets, shorten};

const MOST_MESSAGE_LINES: usize = 12;
const LONGEST_LINE: usize = 500;
/// Each failure of a diagnosis is compared with this much text.
const KEPT_BYTES: usize = 32 << 10;

/// The error's type, if the text names one, and its message.
pub fn error_in(text: &str) -> (Option<String>, String) {
    let named = regex!(r"^((?:[A-Z]\w*)?(?:Error|Exception))(?: \[\w+\])?:\s*(.*)");
    let is_heading = |line: &&str| {
        regex!(r"^(?:FAIL\s|[●✖×✕] |test at |\d+\) |Message:$|\S+\.[cm]?[jt]sx?:\d+(?::\d+)?$)").is_match(line)
    };
    let is_past =
        |line: &&str| regex!(r"^(?:(?:at|❯) .*:\d+|at .*\.[cm]?[jt]sx?\)?$|>? ?\d+ ?\||Stack:$)").is_match(line);
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !is_heading(line));
    let lines = Vec::from_iter(lines.skip_while(is_past).take_while(|line| !is_past(line)));
    // What an expectation quotes is no error of its own.
    let start = lines
        .iter()
        .position(|line| named.is_match(line) || ["expect(", "Test timeout of "].iter().any(|it| line.starts_with(it)))
        .unwrap_or(0);
    let mut lines = Vec::from_iter(lines.into_iter().skip(start).take(MOST_MESSAGE_LINES));
    let parts = lines.first().and_then(|first| named.captures(first));
    if let Some(rest) = parts.as_ref().and_then(|parts| parts.get(2)) {
        lines[0] = rest.as_str();
    }
    let message = secrets::mask_message(lines.join("\n").trim());
    let message = Vec::from_iter(message.lines().map(|line| shorten(line, LONGEST_LINE))).join("\n");
    (parts.map(|parts| parts[1].to_owned()), message)
}

/// All of a text, or of a long one what surrounds `line`.
pub fn around<'a>(text: &'a str, line: &str) -> &'a str {
    let start = if text.len() > KEPT_BYTES { text.find(line).unwrap_or(0).saturating_sub(KEPT_BYTES / 4) } else { 0 };
    let boundary = |at: usize| (0..=at.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    &text[boundary(start)..boundary(start + KEPT_BYTES)]
}

/// The first frame in the project's code or, with no stack, a bare `file:line`.
pub fn place_in(text: &str) -> Option<Position> {
    if let Some(frame) = Frame::first_own(text) {
        return Some(Position { file: frame.path.to_owned(), line: frame.line });
    }
    let bare = regex!(r"(test at )?([\w@./\\-]+\.[cm]?[jt]sx?)(?::|,? line )(\d+)(:\d+ ›)?");
    // node:test and Playwright say where the test is declared in the same way.
    let is_place =
        |parts: &regex::Captures| parts.get(1).or(parts.get(4)).is_none() && !parts[2].contains("node_modules");
    let parts = bare.captures_iter(text).find(is_place)?;
    Some(Position { file: parts[2].to_owned(), line: parts[3].parse().ok()? })
}

/// The first length of time in a message.
pub fn limit_in(message: &str) -> Option<Duration> {
    let parts = regex!(r"(\d[\d,]*) ?(ms|s|sec|seconds)\b").captures(message.lines().next()?)?;
    let number = parts[1].replace(',', "").parse().ok()?;
    Some(if &parts[2] == "ms" { Duration::from_millis(number) } else { Duration::from_secs(number) })
}

/// How long the test took, as the line that marks it failed has it.
pub fn duration_in(log: &str, title: &str) -> Option<Duration> {
    let marked = regex!(r"(?m)^\s*[✖×✕✘] (.*?) \(?(\d+(?:\.\d+)?) ?(ms|s)\)?\s*$");
    let parts = marked.captures_iter(log).find(|parts| parts[1].ends_with(title))?;
    Duration::try_from_secs_f64(parts[2].parse::<f64>().ok()? / if &parts[3] == "ms" { 1000.0 } else { 1.0 }).ok()
}

/// Whether the runner says that it shuffled the tests.
pub fn names_a_shuffle(log: &str) -> bool {
    regex!(r#"(?m)Randomi[sz]ed with seed|(?:^|\s)Seed:\s+-?\d+\s*$|Running tests with seed|--randomize\b|sequence\.(?:shuffle|seed)"#)
        .is_match(log)
}
