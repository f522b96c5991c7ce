//! Edits to one file, in its own style, and the diff that they make.

use regex::regex;
use similar::{ChangeTag, TextDiff};

use crate::code::{Code, Span, Test};
use crate::model::{Diagnosis, Site};

/// The test to change, and its file.
pub struct Source<'a> {
    pub file: &'a str,
    pub code: Code,
    pub test: Test,
    pub diagnosis: &'a Diagnosis,
    pub read: &'a dyn Fn(&str) -> Option<Code>,
}

/// The new text has plain line breaks.
pub type Edit = (Span, String);

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub file: String,
    pub before: String,
    pub after: String,
    /// The file with no wait at all. If the test passes so, a poll would pass before the work has begun.
    pub must_fail: Option<String>,
}

pub fn insert(at: usize, text: impl Into<String>) -> Edit {
    (at..at, text.into())
}

impl Source<'_> {
    pub fn text(&self, span: &Span) -> &str {
        &self.code.text[span.clone()]
    }

    pub fn bare(&self, span: &Span) -> &str {
        &self.code.bare[span.clone()]
    }

    /// The line at which the test failed, if that is in this file.
    pub fn failing_line(&self) -> Option<u32> {
        self.diagnosis.failure.as_ref()?.line_in(self.file)
    }

    pub fn own_sites(&self) -> impl Iterator<Item = &Site> {
        self.diagnosis.sites.iter().filter(|site| site.file == self.file)
    }

    /// Whether a place is in the test's own function, and not in a callback, where an `await` would not hold the test up.
    pub fn is_direct(&self, at: usize) -> bool {
        let is_plain_block = |inside: Span| {
            !self.code.is_block(&inside)
                || regex!(r"^\s*(?:\}\s*)?(?:(?:if|else|for|try|finally)\b.*)?\{$")
                    .is_match(self.code.header_of(&inside))
        };
        let mut around = self.code.around(at).take_while(|it| it.start > self.test.body.start);
        self.has_braces() && self.test.body.contains(&at) && around.all(is_plain_block)
    }

    pub fn has_braces(&self) -> bool {
        self.code.is_block(&self.test.body)
    }

    pub fn making_it_async(&self) -> Option<Edit> {
        (!self.code.bare[self.test.function..].starts_with("async")).then(|| insert(self.test.function, "async "))
    }

    pub fn indent_at(&self, at: usize) -> &str {
        let line = self.text(&self.code.line(self.code.line_of(at)).unwrap_or_default());
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// One level of indentation.
    pub fn step(&self) -> &str {
        let inner = self.code.statements(self.test.body.clone()).first().map_or("", |it| self.indent_at(it.start));
        inner.strip_prefix(self.indent_at(self.test.span.start)).filter(|it| !it.is_empty()).unwrap_or("  ")
    }

    /// What ends a statement here.
    pub fn semicolon(&self) -> &'static str {
        if self.bare(&self.test.span).ends_with(';') { ";" } else { "" }
    }

    /// After a statement and any comment on its line.
    pub fn end_of(&self, statement: &Span) -> usize {
        let rest = &self.code.bare[statement.end..];
        let line = &rest[..rest.find('\n').unwrap_or(rest.len())];
        let length = self.code.text.get(statement.end..statement.end + line.len()).map_or(0, |it| it.trim_end().len());
        statement.end + if line.trim().is_empty() { length } else { 0 }
    }

    /// A new statement on the line after another.
    pub fn after(&self, statement: &Span, text: &str) -> Edit {
        insert(self.end_of(statement), format!("\n{}{text}{}", self.indent_at(statement.start), self.semicolon()))
    }

    pub fn with_its_comment(&self, statement: &Span) -> Span {
        statement.start..self.end_of(statement)
    }

    /// Takes a statement's comment with it, and its lines if it has them to itself.
    pub fn without(&self, statement: &Span) -> Edit {
        let statement = &self.with_its_comment(statement);
        let [first, last] =
            [statement.start, statement.end].map(|at| self.code.line(self.code.line_of(at)).unwrap_or_default());
        let is_alone = self.text(&(first.start..last.end)).trim() == self.text(statement);
        (if is_alone { first.start..last.end } else { statement.clone() }, String::new())
    }

    /// A hook with one statement, in front of `statement` and its comments.
    pub fn hook_before(&self, statement: &Span, hook: &str, call: &str) -> Edit {
        let (indent, step, end) = (self.indent_at(statement.start), self.step(), self.semicolon());
        let gap = self.code.bare[..statement.start].trim_end().len();
        let between = &self.code.text[gap..statement.start];
        let first_line = between.find('\n').filter(|_| gap > 0).unwrap_or(0);
        let at = statement.start
            - between[first_line..].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').len();
        insert(at, format!("{hook}(() => {{\n{indent}{step}{call}{end}\n{indent}}}){end}\n\n{indent}"))
    }

    /// The edits must not overlap.
    pub fn changed(&self, edits: impl IntoIterator<Item = Edit>) -> Change {
        let (before, mut edits) = (self.code.text.clone(), Vec::from_iter(edits));
        let line_break = if before.contains("\r\n") { "\r\n" } else { "\n" };
        edits.sort_by_key(|(span, _)| span.start);
        let mut after = before.clone();
        for (span, text) in edits.into_iter().rev() {
            after.replace_range(span, &text.replace("\r\n", "\n").replace('\n', line_break));
        }
        Change { file: self.file.to_owned(), before, after, must_fail: None }
    }
}

impl Change {
    /// For `git apply`, with this many lines around each change.
    pub fn diff(&self, context: usize) -> String {
        // Only a line feed ends a line for git.
        let [before, after] = [&self.before, &self.after].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let diff = TextDiff::from_slices(&before, &after);
        let [a, b] = ["a", "b"].map(|side| quoted(&format!("{side}/{}", self.file)));
        let mut text = format!("diff --git {a} {b}\n--- {a}\n+++ {b}\n");
        for hunk in diff.unified_diff().context_radius(context).iter_hunks() {
            text += &format!("{}\n", hunk.header());
            for line in hunk.iter_changes() {
                text.push(match line.tag() {
                    ChangeTag::Equal => ' ',
                    ChangeTag::Delete => '-',
                    ChangeTag::Insert => '+',
                });
                text += line.value();
                text += if line.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            }
        }
        text
    }
}

fn quoted(path: &str) -> String {
    if !path.contains([' ', '"', '\\', '\t', '\n']) {
        return path.to_owned();
    }
    format!("\"{}\"", path.replace('\\', r"\\").replace('"', "\\\"").replace('\t', r"\t").replace('\n', r"\n"))
}
