//! What a failing test threw, and how it compares with another run's or with the text of a log.

use std::fmt;

use regex::regex;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::frame::{Frame, is_same_name};
use super::{mask, strip_colour};
use crate::model::secrets;

/// Of a masked first line. Logs and the quarantine cut a long one, so the rest cannot count.
const COMPARED_CHARS: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Thrown {
    pub name: String,
    #[serde(deserialize_with = "without_secrets")]
    #[cfg_attr(test, ts(as = "String"))]
    pub message: String,
    /// The first frame in the project's own code.
    pub position: Option<Position>,
}

/// At once, so that nothing that quotes a part of it has one.
fn without_secrets<'de, D: serde::Deserializer<'de>>(source: D) -> Result<String, D::Error> {
    String::deserialize(source).map(|message| secrets::mask_message(&message))
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Position {
    pub file: String,
    pub line: u32,
}

impl Position {
    /// By the file's name alone.
    pub fn is_in(&self, file: &str) -> bool {
        is_same_name(&self.file, file)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

/// Equal for two runs that failed the same way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    name: String,
    position: Option<Position>,
    /// None for an assertion, since one fault gives many diffs.
    message: Option<String>,
}

impl Thrown {
    /// For a failure that threw nothing, such as a crash.
    pub fn new(name: &str, message: String) -> Self {
        Self { name: name.to_owned(), message, position: None }
    }

    /// Whether its words may tell of a wait that gave up. The engine's errors, and quoted words, only name something.
    pub fn mentions_timeout(&self) -> bool {
        let timeout = regex!("(?i)timed? ?out");
        let unquoted = regex!(r#"'[^']*'|"[^"]*"|`[^`]*`"#).replace_all(self.first_line(), "");
        timeout.is_match(&self.name) || (!self.is_assertion() && !self.is_engine_error() && timeout.is_match(&unquoted))
    }

    pub fn is_engine_error(&self) -> bool {
        matches!(&*self.name, "TypeError" | "ReferenceError" | "RangeError" | "SyntaxError")
    }

    /// Whether an assertion or an action on a page gave up.
    pub fn tells_of_a_wait(&self) -> bool {
        regex!(r"(?i)time(?:d out|out(?: of|:)?)\s+\d+ms").is_match(&self.message)
    }

    pub fn first_line(&self) -> &str {
        self.message.trim_start().lines().next().unwrap_or_default()
    }

    pub fn is_assertion(&self) -> bool {
        self.name.contains("Assertion")
            || ["expect(", "Property failed after "].iter().any(|it| self.message.starts_with(it))
    }

    pub fn signature(&self) -> Signature {
        let is_told_by_place = self.is_assertion() && self.position.is_some();
        let message = (!is_told_by_place).then(|| self.comparable_start(self.first_line()));
        Signature { name: self.name.clone(), position: self.position.clone(), message }
    }

    /// Whether `text`, from a log or a report, describes this failure.
    pub fn is_described_by(&self, text: &str) -> bool {
        let text = strip_colour(text);
        match (Frame::first_own(&text), &self.position) {
            (Some(frame), Some(position)) => {
                let is_same_place =
                    frame.line == position.line && (self.is_assertion() || self.shares_message_with(&text));
                frame.is_in(&position.file) && (is_same_place || self.has_moved_from(&text))
            }
            _ => self.shares_message_with(&text),
        }
    }

    /// A log that quotes no source cannot show that a line has moved, so a telling message, word for word, stands in.
    fn has_moved_from(&self, text: &str) -> bool {
        let words = |text: &str| {
            Vec::from_iter(secrets::comparable(text).split_whitespace()).join(" ").nfc().collect::<String>()
        };
        let is_telling = self.message.contains("evaluated to a falsy value")
            || !regex!(r"\b(?:true|false|truthy|falsy|null|undefined)\b").is_match(&self.message);
        let message = words(&self.message);
        is_telling
            && !message.is_empty()
            && !regex!(r"(?m)^[\s>]*\d+ ?\|").is_match(text)
            && words(text).contains(&message)
    }

    /// Whether it is the same kind of error, from the same line, whatever values its message holds.
    pub fn is_from_same_place(&self, other: &Self) -> bool {
        (&self.name, &self.position) == (&other.name, &other.position)
    }

    /// The text may be a whole log, or a few words of the message.
    fn shares_message_with(&self, text: &str) -> bool {
        let holds = |whole: &str, part: &str| !part.is_empty() && self.comparable(whole).contains(part);
        let own = format!("{}: {}", self.name, self.message);
        let opening = self.comparable_start(self.first_line().split(" (").next().unwrap_or_default());
        holds(&own, &self.comparable(text)) || text.lines().any(|line| holds(line, &opening))
    }

    fn comparable_start(&self, line: &str) -> String {
        self.comparable(line).chars().take(COMPARED_CHARS).collect()
    }

    fn comparable(&self, text: &str) -> String {
        let masked =
            mask(&secrets::comparable(text).nfc().collect::<String>()).split_whitespace().collect::<Vec<_>>().join(" ");
        if self.is_assertion() { regex!(r"\d+(\.\d+)?").replace_all(&masked, "<n>").into_owned() } else { masked }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn thrown(name: &str, message: &str, line: u32) -> Thrown {
        let position = Some(Position { file: "test/cart.test.js".into(), line });
        Thrown { position, ..Thrown::new(name, message.into()) }
    }

    #[test]
    fn an_assertion_is_known_by_its_place_alone() {
        let signature = |message, line| thrown("AssertionError", message, line).signature();
        assert_eq!(signature("1 !== 5", 7), signature("[] differs from [1]", 7));
        assert_ne!(signature("1 !== 5", 7), signature("1 !== 5", 8));
    }

    #[test]
    fn another_error_is_known_by_its_masked_message_too() {
        let signature = |message| thrown("Error", message, 7).signature();
        assert_eq!(signature("ECONNREFUSED 127.0.0.1:40123"), signature("ECONNREFUSED 127.0.0.1:51000"));
        assert_ne!(signature("got 500"), signature("got 404"));
    }

    #[test]
    fn a_log_with_a_stack_must_name_the_same_line_or_have_the_very_message() {
        let log = "AssertionError: 2 !== 1\r\n    at equal (node:assert:5:3)\r\n    at x (/ci/node_modules/a/i.js:1:1)\r\n    \
                   at Object.<anonymous> (/home/ci/my shop/test/cart.test.js:7:12)";
        assert!(thrown("AssertionError", "9 !== 1", 7).is_described_by(log));
        assert!(!thrown("AssertionError", "3 !== 1", 9).is_described_by(log));
        assert!(thrown("AssertionError", "2 !== 1", 9).is_described_by(log));
        assert!(!thrown("AssertionError", "2 !== 1", 9).is_described_by(&format!("{log}\n> 7 | equal(a, 1)")));
        assert!(
            !thrown("AssertionError", "false !== true", 9).is_described_by(&log.replace("2 !== 1", "false !== true"))
        );
        assert!(thrown("AssertionError", "x", 7).is_described_by(" \x1b[36m❯ test/cart.test.js:7:3\x1b[39m"));
        assert!(!thrown("TypeError", "cart is null", 7).is_described_by(log));
    }

    #[test]
    fn text_with_no_stack_is_matched_by_its_words() {
        let failure = thrown("AssertionError", "expected 3 to be 0", 7);
        assert!(failure.is_described_by("FAIL cart\nAssertionError: expected 1 to be 0\n"));
        assert!(failure.is_described_by("to be 0"));
        assert!(!failure.is_described_by("connection refused"));
        assert!(!thrown("Error", "got 404", 7).is_described_by("got 500"));
    }

    #[test]
    fn an_assertion_that_mentions_a_timeout_is_not_one() {
        assert!(thrown("Error", "Exceeded timeout of 5000 ms for a test.", 1).mentions_timeout());
        assert!(thrown("TimeoutError", "The operation was aborted", 1).mentions_timeout());
        assert!(!thrown("AssertionError", "expected timeout to be 5", 1).mentions_timeout());
        assert!(!thrown("TypeError", "limits.timeout is not a function", 1).mentions_timeout());
        assert!(!thrown("Error", "no setting 'timeout'", 1).mentions_timeout());
    }
}
