//! A source's blocks, statements, calls and tests.

use std::ops::Range;

use regex::regex;

use super::bare::{self, Bare};
use crate::model::{TITLE_SEPARATOR, TestId};

/// A larger file is a bundle.
const MOST_BYTES: usize = 2 << 20;
const MOST_DEPTH: usize = 200;

/// In bytes.
pub type Span = Range<usize>;

pub struct Code {
    pub text: String,
    /// The same without the insides of its comments and strings.
    pub bare: String,
    pairs: Vec<(usize, usize)>,
    line_starts: Vec<usize>,
}

/// A call that declares a test, a suite or a hook.
#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    /// The whole statement.
    pub span: Span,
    /// Where its function begins.
    pub function: usize,
    /// Inside the function's braces or, if it has none, its expression.
    pub body: Span,
}

impl Code {
    /// None if it cannot be read with certainty.
    pub fn read(text: String) -> Option<Self> {
        let Bare { text: bare, pairs } = bare::of(Some(&text).filter(|it| it.len() <= MOST_BYTES)?)?;
        let mut ends = Vec::new();
        for &(open, close) in &pairs {
            ends.truncate(ends.partition_point(|&end| end > open));
            (ends.len() < MOST_DEPTH).then(|| ends.push(close))?;
        }
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Some(Self { text, bare, pairs, line_starts })
    }

    pub fn whole(&self) -> Span {
        0..self.text.len()
    }

    /// Counted from 1.
    pub fn line_of(&self, at: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= at) as u32
    }

    pub fn line(&self, number: u32) -> Option<Span> {
        let start = *self.line_starts.get(number.checked_sub(1)? as usize)?;
        Some(start..self.line_starts.get(number as usize).copied().unwrap_or(self.text.len()))
    }

    /// Where the bracket that opens here closes.
    pub fn close_of(&self, open: usize) -> Option<usize> {
        self.pairs.binary_search_by_key(&open, |pair| pair.0).ok().map(|index| self.pairs[index].1)
    }

    /// The insides of the brackets around a place, innermost first.
    pub fn around(&self, at: usize) -> impl Iterator<Item = Span> {
        let before = &self.pairs[..self.pairs.partition_point(|pair| pair.0 < at)];
        before.iter().rev().filter(move |pair| pair.1 >= at).map(|pair| pair.0 + 1..pair.1)
    }

    /// Where an expression such as `within(row).getByText` begins, that ends here.
    pub fn start_of_chain(&self, mut end: usize) -> usize {
        loop {
            let before = self.bare[..end].trim_end_matches(|c: char| c.is_alphanumeric() || "_$.?!".contains(c));
            let is_continued = self.bare[before.len()..].starts_with(['.', '?']);
            let last = if is_continued { before.trim_end() } else { before };
            match self.pairs.iter().find(|pair| last.ends_with([')', ']']) && pair.1 + 1 == last.len()) {
                Some(&(open, _)) => end = open,
                None if last.len() < before.len() => end = last.len(),
                None => return before.len(),
            }
        }
    }

    /// What is called with the arguments in these brackets, such as `vi.waitFor`.
    pub fn callee(&self, arguments: &Span) -> &str {
        let before = self.bare[..arguments.start].strip_suffix('(').unwrap_or_default();
        &before[before.trim_end_matches(|c: char| c.is_alphanumeric() || "_$.".contains(c)).len()..]
    }

    /// Each argument, without the space around it.
    pub fn arguments(&self, inside: Span) -> Vec<Span> {
        self.split(inside, |_, at| (self.bare.as_bytes()[at] == b',').then_some(at))
    }

    /// Rather than an object, a list or arguments.
    pub fn is_block(&self, inside: &Span) -> bool {
        let Some(before) = self.bare[..inside.start].strip_suffix('{').map(str::trim_end) else { return false };
        let last_line = &before[before.rfind('\n').unwrap_or(0)..];
        !regex!(r"(?:[(\[,=?|&.]|\b(?:return|import|export|const|let|var|type)|^\s*[\w\x22 ]*:)$").is_match(last_line)
            || regex!(r"\b(?:case .*|default):$").is_match(last_line)
    }

    /// Those directly in a block, or in the whole file.
    pub fn statements(&self, block: Span) -> Vec<Span> {
        self.split(block, |start, at| match self.bare.as_bytes()[at] {
            b';' => Some(at + 1),
            b'\n' => self.ends_a_statement(start, at).then_some(at),
            _ => None,
        })
    }

    /// Those of a block and of the blocks in it, in order.
    pub fn all_statements(&self, block: Span) -> Vec<Span> {
        let inner = self.pairs.iter().filter(|pair| block.contains(&pair.0)).map(|pair| pair.0 + 1..pair.1);
        let blocks = inner.filter(|it| self.is_block(it)).chain([block.clone()]);
        let mut all = Vec::from_iter(blocks.flat_map(|it| self.statements(it)));
        all.sort_by_key(|it| it.start);
        all
    }

    /// The block that a place is directly in.
    pub fn block_around(&self, at: usize) -> Span {
        self.around(at).find(|it| self.is_block(it)).unwrap_or(self.whole())
    }

    /// The line that a bracket is on, up to its inside.
    pub fn header_of(&self, inside: &Span) -> &str {
        &self.bare[self.line(self.line_of(inside.start)).map_or(inside.start, |line| line.start)..inside.start]
    }

    pub fn is_in_a_loop(&self, at: usize, test: &Test) -> bool {
        let mut blocks = self.around(at).take_while(|it| it.start > test.body.start);
        blocks.any(|it| regex!(r"\b(?:for|while|do)\b.*\{$").is_match(self.header_of(&it)))
    }

    pub fn statement_around(&self, at: usize) -> Option<Span> {
        self.statements(self.block_around(at)).into_iter().find(|it| it.contains(&at))
    }

    /// The innermost that has the first code of that line.
    pub fn statement_at(&self, line: u32) -> Option<Span> {
        let line = self.line(line)?;
        self.statement_around(line.start + self.bare[line].find(|c: char| !c.is_whitespace() && c != '}')?)
    }

    /// The call that is given a function, if these are its arguments.
    pub fn declared_by(&self, arguments: Span) -> Option<Test> {
        self.bare[..arguments.start].strip_suffix('(')?;
        let function = regex!(r"^(?:async\b\s*)?(?:function\b|(?:\([^()]*\)(?::[^=]+)?|[\w$]+)\s*=>\s*)");
        let is_function = |it: Span| Some((function.find(&self.bare[it.clone()])?.end(), it));
        let (head, argument) = self.arguments(arguments.clone()).into_iter().find_map(is_function)?;
        let braces = self.around(argument.end - 1).next().filter(|it| it.start > argument.start && self.is_block(it));
        let body = braces.unwrap_or(argument.start + head..argument.end);
        Some(Test { span: self.statement_around(arguments.start - 1)?, function: argument.start, body })
    }

    /// Every call of a function such as `it` or `beforeEach`, whose name fits.
    pub fn declarations(&self, name: &regex::Regex) -> Vec<Test> {
        let all = self.calls().filter(|it| name.is_match(self.callee(it)));
        all.filter_map(|it| self.declared_by(it)).collect()
    }

    /// By its title or, where that is generated, by its line.
    pub fn test(&self, id: &TestId, line: Option<u32>) -> Option<Test> {
        let title = id.name.rsplit(TITLE_SEPARATOR).next()?;
        let has_title = |arguments: &Span| {
            let text = self.text[arguments.clone()].trim_start();
            text.get(1..).and_then(|it| it.strip_prefix(title)).is_some_and(|it| it.starts_with(['\'', '"', '`']))
        };
        let distance = |it: &Test| line.map(|line| self.line_of(it.span.start).abs_diff(line));
        let by_title = self.calls().filter(has_title).filter_map(|it| self.declared_by(it)).min_by_key(distance);
        by_title.or_else(|| {
            let statement = self.statement_at(line?)?;
            let own = self.calls().filter(|it| statement.contains(&it.start));
            own.filter_map(|it| self.declared_by(it)).find(|it| it.span == statement)
        })
    }

    /// The arguments of every call.
    pub fn calls(&self) -> impl Iterator<Item = Span> {
        let round = self.pairs.iter().filter(|pair| self.bare.as_bytes()[pair.0] == b'(');
        round.map(|pair| pair.0 + 1..pair.1)
    }

    /// Cuts a span outside its brackets. `end_at` says where the part ends that has come to a byte, if it does.
    fn split(&self, span: Span, end_at: impl Fn(usize, usize) -> Option<usize>) -> Vec<Span> {
        let (mut parts, mut start, mut at) = (Vec::new(), None, span.start);
        while at < span.end {
            if start.is_none() && !self.bare.as_bytes()[at].is_ascii_whitespace() {
                start = Some(at);
            }
            if let Some(part) = start.and_then(|start| Some(start..end_at(start, at)?)) {
                parts.push(part);
                start = None;
            }
            at = self.close_of(at).unwrap_or(at) + 1;
        }
        parts.extend(start.map(|start| start..span.end));
        let trimmed = parts.into_iter().map(|it| it.start..it.start + self.bare[it].trim_end().len());
        trimmed.filter(|it| !matches!(&self.bare[it.clone()], "" | ";")).collect()
    }

    /// Where JavaScript would put a semicolon in.
    fn ends_a_statement(&self, start: usize, at: usize) -> bool {
        let (before, after) = (self.bare[start..at].trim_end(), self.bare[at..].trim_start());
        let header = regex!(r"^(?:else\s+)?(?:if|for|while)\s*(?:await\s*)?\(").find(before);
        let is_header = header.and_then(|it| self.close_of(start + it.end() - 1)) == Some(start + before.len() - 1);
        let last_line = &before[before.rfind('\n').unwrap_or(0)..];
        let goes_on = regex!(r"(?:[=,.+*/%&|?:(<-]|=>|\b(?:await|new|else|do|const|let|var|async))$")
            .is_match(last_line)
            && !regex!(r"(?:\+\+|--)$").is_match(last_line);
        let is_continued =
            regex!(r"^(?:[^\w$\x22{;]|(?:else|catch|finally|as|satisfies|instanceof|in)\b)").is_match(after);
        !is_header && !goes_on && !is_continued
    }
}
