//! The failure that is sought, and whether another is the same one.

use std::time::Duration;

use regex::regex;

use super::text;
use super::words::{Shapes, compare_shapes, is_retold_in, telling_words};
use crate::model::{FailureClass, Position, Reported, Runner, TITLE_SEPARATOR, TestId, Thrown, strip_colour};

/// One statement may span this many lines, and runners differ in which of them they name.
const NEAR_LINES: u32 = 3;

#[derive(Clone, Debug)]
pub struct Sought {
    /// Its name is empty if the text gave none.
    pub error: Thrown,
    pub class: FailureClass,
    /// How long the test took when it failed.
    pub took: Option<Duration>,
    pub was_shuffled: bool,
    /// As it was given, or the part of a long text that has the error. Empty for a failure that was seen here.
    text: String,
    runner: Runner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Same,
    /// A person would take it for the same failure, with some doubt.
    Near,
    Different,
}

impl Sought {
    /// `text` is the part of `log` that is about the test.
    pub fn read(text: &str, log: &str, test: &TestId, runner: Runner) -> Self {
        let (text, log) = (strip_colour(text).into_owned(), strip_colour(log));
        let (name, message) = text::error_in(&text);
        let here = |at: Position| if at.is_in(&test.file) { Position { file: test.file.clone(), ..at } } else { at };
        let error = Thrown { name: name.unwrap_or_default(), message, position: text::place_in(&text).map(here) };
        let text = text::around(&text, error.first_line()).to_owned();
        let title = test.name.rsplit(TITLE_SEPARATOR).next().unwrap_or_default();
        let class = if is_only_about_time(&error) { FailureClass::Timeout } else { class_of(&error, runner) };
        Self {
            error,
            class,
            took: text::duration_in(&log, title),
            was_shuffled: text::names_a_shuffle(&log),
            text,
            runner,
        }
    }

    pub fn seen(error: &Thrown, runner: Runner) -> Self {
        let class = class_of(error, runner);
        Self { error: error.clone(), class, took: None, was_shuffled: false, text: String::new(), runner }
    }

    pub fn reported(&self) -> Reported {
        let Thrown { name, message, position } = self.error.clone();
        let error = Some(name).filter(|name| !name.is_empty());
        Reported { message, error, at: position.map(|at| at.to_string()), class: self.class }
    }

    /// The limit that a timeout names.
    pub fn limit(&self) -> Option<Duration> {
        text::limit_in(&self.error.message).filter(|_| self.class == FailureClass::Timeout)
    }

    /// Whether it speaks of a port, a path or a lock that something else had.
    pub fn is_about_a_resource(&self) -> bool {
        regex!(r"\bE(?:ADDRINUSE|NOENT|EXIST|BUSY|NOTEMPTY)\b|(?i)\b(?:is locked|deadlock|duplicate key)")
            .is_match(&self.error.message)
    }

    /// Whether it came, or may have come, once the test was over.
    pub fn is_after_the_test(&self) -> bool {
        let words = regex!(
            r"(?i)torn down|after (?:the )?tests? (?:ended|are done)|unhandled|uncaught|(?:window|document) is not defined"
        );
        self.class == FailureClass::Crash || words.is_match(&self.error.message) || words.is_match(&self.text)
    }

    pub fn compare(&self, other: &Thrown) -> Likeness {
        if self.error == *other {
            return Likeness::Same;
        }
        let class = class_of(other, self.runner);
        // Where a limit runs out depends on the machine.
        match [self.class, class].map(|it| it == FailureClass::Timeout) {
            [true, true] if is_of_a_hook(&self.error).zip(is_of_a_hook(other)).is_some_and(|(a, b)| a != b) => {
                return Likeness::Different;
            }
            [true, true] => return Likeness::Same,
            [false, false] if !self.has_another_type_than(other) => {}
            // A whole log may show some other error first.
            _ => return if self.is_quoted(other) { Likeness::Near } else { Likeness::Different },
        }
        let by_words = self.compare_words(other);
        let (Some(at), Some(other_at)) = (&self.error.position, &other.position) else { return by_words };
        let (is_in_file, distance) = (at.is_in(&other_at.file), at.line.abs_diff(other_at.line));
        let is_one_wait = distance <= NEAR_LINES && [self.class, class] == [FailureClass::Poll; 2];
        match by_words {
            Likeness::Different if is_in_file && distance == 0 => Likeness::Near,
            _ if is_in_file && distance == 0 => Likeness::Same,
            _ if self.is_quoted(other) || is_in_file && is_one_wait => Likeness::Near,
            // A helper's frame may be missing from one of the stacks.
            Likeness::Same if !is_in_file && !self.text.is_empty() && !other.is_assertion() => Likeness::Near,
            _ => Likeness::Different,
        }
    }

    fn is_quoted(&self, other: &Thrown) -> bool {
        !self.text.is_empty() && other.is_described_by(&self.text)
    }

    /// A plain `Error` is what people and runners call nearly anything.
    fn has_another_type_than(&self, other: &Thrown) -> bool {
        let own = &self.error;
        match (&*own.name, &*other.name) {
            ("", _) => self.class == FailureClass::Assertion && other.is_engine_error(),
            ("Error", _) | (_, "Error") => own.is_engine_error() || other.is_engine_error(),
            (name, other) => name != other && !(name.contains("Assert") && other.contains("Assert")),
        }
    }

    fn compare_words(&self, other: &Thrown) -> Likeness {
        match compare_shapes(&self.error.message, &other.message) {
            Shapes::Identical => Likeness::Same,
            // One fault gives an assertion many values.
            Shapes::DifferInValues if self.class == FailureClass::Assertion => Likeness::Same,
            Shapes::DifferInValues => Likeness::Near,
            Shapes::Conflict => Likeness::Different,
            Shapes::Unrelated if self.is_quoted(&Thrown { position: None, ..other.clone() }) => Likeness::Same,
            Shapes::Unrelated if is_retold_in(&other.message, self.error.first_line()) => Likeness::Near,
            Shapes::Unrelated => Likeness::Different,
        }
    }
}

fn class_of(error: &Thrown, runner: Runner) -> FailureClass {
    let is_assertion =
        error.is_assertion() || error.name.contains("Assert") || regex!("^[Ee]xpected ").is_match(error.first_line());
    let polls = regex!(
        r"(?i)^Unable to find|timed out in wait|waitFor\b|Matcher did not succeed|\bwait\w* (?:ran out|timed out|gave up)|never (?:came|appeared|showed)"
    );
    if polls.is_match(error.first_line()) && !error.first_line().contains("Test timeout")
        || error.name == "TimeoutError"
    {
        FailureClass::Poll
    } else if !is_assertion && runner.profile().is_timeout(error) {
        FailureClass::Timeout
    } else if error.tells_of_a_wait() && error.message.contains("expect(") {
        FailureClass::Poll
    } else if is_assertion {
        FailureClass::Assertion
    } else if error.name == "Crash"
        || regex!(r"(?i)SIG(?:SEGV|ABRT|KILL)|out of memory|(?:worker|process) (?:exited|crashed)")
            .is_match(error.first_line())
    {
        FailureClass::Crash
    } else {
        FailureClass::Error
    }
}

/// Rather than of a test. Not every runner's timeout says.
fn is_of_a_hook(timeout: &Thrown) -> Option<bool> {
    let words = regex!(r"(?:\b(Hook)|Test) timed out in \d|ms for a (?:(hook)|test)").captures(timeout.first_line())?;
    Some(words.get(1).or(words.get(2)).is_some())
}

/// As in "it timed out on CI again". "The request timed out" is some other timeout than the runner's.
fn is_only_about_time(error: &Thrown) -> bool {
    let idle = telling_words("timed out timeout exceeded hook after ms seconds sometimes ci just keeps timing");
    error.position.is_none()
        && error.mentions_timeout()
        && error.name != "TimeoutError"
        && telling_words(error.first_line()).is_subset(&idle)
}
