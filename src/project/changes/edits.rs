//! Which of a file's tests a diff touches.

use std::ops::RangeInclusive;

use regex::regex;

use crate::model::TestId;
use crate::project::{literals, pattern};

#[derive(Debug, PartialEq)]
pub enum Edit {
    /// A new file, a change outside any test, or one to a test whose title is computed.
    Whole,
    /// The titles of the tests that changed.
    Tests(Vec<String>),
}

impl Edit {
    /// `diff` has no context lines, and `text` is the file as it is now.
    pub fn of(diff: &str, text: &str) -> Self {
        let lines = Vec::from_iter(text.lines());
        let spans = spans(&lines);
        let mut edited = Vec::new();
        for hunk in regex!(r"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@").captures_iter(diff) {
            let number = |at: usize| hunk.get(at).map_or(Some(1), |digits| digits.as_str().parse::<u32>().ok());
            let (Some(first), Some(count)) = (number(1), number(2)) else { return Self::Whole };
            let is_blank =
                |line: &u32| count > 0 && lines.get(*line as usize - 1).is_none_or(|it| it.trim().is_empty());
            // A deletion lies between two lines.
            for line in (first..first + if count == 0 { 2 } else { count }).filter(|line| !is_blank(line)) {
                let Some(span) = spans.iter().find(|span| span.contains(&line)) else { return Self::Whole };
                edited.push(span.clone());
            }
        }
        edited.dedup();
        let title = |span: RangeInclusive<u32>| {
            let first =
                literals::of(&lines[*span.start() as usize - 1..*span.end() as usize].join("\n")).into_iter().next()?;
            (first.call_line.is_some() && first.fragments().len() == 1).then_some(first.text)
        };
        edited.into_iter().map(title).collect::<Option<_>>().map_or(Self::Whole, Self::Tests)
    }

    pub fn touches(&self, test: &TestId) -> bool {
        let Self::Tests(titles) = self else { return true };
        titles.iter().any(|title| pattern::flatten(&test.name).contains(title))
    }
}

/// A test ends before the next line that is indented no deeper, or with that line if it closes a bracket.
fn spans(lines: &[&str]) -> Vec<RangeInclusive<u32>> {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let opening = regex!(r"^\s*(?:it|test|specify)(?:\.(?:only|skip|each|for|concurrent|fails?|failing))*\s*[(`]");
    let span = |(at, line): (usize, &&str)| {
        let is_outside = |next: &&str| !next.trim().is_empty() && depth(next) <= depth(line);
        let end = lines[at + 1..].iter().position(is_outside).map_or(lines.len(), |after| at + 1 + after);
        let closes =
            lines.get(end).is_some_and(|next| depth(next) == depth(line) && next.trim_start().starts_with(['}', ')']));
        at as u32 + 1..=end as u32 + u32::from(closes)
    };
    lines.iter().enumerate().filter(|(_, line)| opening.is_match(line)).map(span).collect()
}
