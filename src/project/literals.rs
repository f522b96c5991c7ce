//! The strings in a test file, which is where titles are written.

use regex::regex;

use super::pattern::flatten;
use crate::model::{ListedTest, TITLE_SEPARATOR};

/// Stands for `${…}` in a literal's text.
const HOLE: char = '\0';

/// A string in the source.
#[derive(Debug)]
pub struct Literal {
    /// Flattened like a name.
    pub text: String,
    /// The line of the call that it is the first argument of, as a title is.
    pub call_line: Option<u32>,
}

impl Literal {
    /// The parts that reach a test's name unchanged.
    pub fn fragments(&self) -> Vec<&str> {
        if !self.text.contains([HOLE, '%', '$']) {
            return vec![&self.text];
        }
        // What each-tables fill in.
        let placeholder = regex!(r"(?-u)%[psdifjoOc#$]|\$[\w#][\w.]*");
        placeholder.split(&self.text).flat_map(|part| part.split(HOLE)).map(str::trim).collect()
    }

    /// Whether filling it in can give `title`.
    fn generates(&self, title: &str) -> bool {
        let fragments = self.fragments();
        let in_order = fragments.iter().try_fold(title, |rest, fragment| Some(rest.split_once(fragment)?.1)).is_some();
        fragments.len() > 1
            && in_order
            && title.starts_with(fragments[0])
            && title.ends_with(fragments[fragments.len() - 1])
    }
}

/// A source's strings, in order. A quote in a regular expression or in JSX spoils no more than its line.
pub fn of(text: &str) -> Vec<Literal> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    let (mut at, mut line, mut counted) = (0, 1, 0);
    while let Some(&byte) = bytes.get(at) {
        let starts_word = at == 0 || bytes[at - 1].is_ascii_whitespace();
        at += match (byte, bytes.get(at + 1)) {
            (b'/', Some(b'/')) if starts_word => text[at..].find('\n').unwrap_or(text.len()),
            (b'/', Some(b'*')) if starts_word => text[at..].find("*/").unwrap_or(2),
            (b'\\', _) => 2,
            (b'\'' | b'"' | b'`', _) => match string(&text[at..]) {
                Some((mut value, length)) => {
                    let (before, after) = (text[..at].trim_end(), text[at + length..].trim_start());
                    if after.starts_with('+') {
                        value.push(HOLE);
                    }
                    let call_line = (before.ends_with('(') && after.starts_with([',', '+'])).then(|| {
                        line += text[counted..before.len()].matches('\n').count() as u32;
                        counted = before.len();
                        line
                    });
                    found.push(Literal { text: flatten(&value), call_line });
                    length
                }
                None => 1,
            },
            _ => 1,
        };
    }
    found.retain(|literal| !literal.text.is_empty());
    found
}

/// The value and length of the string that `text` begins with, if it ends.
fn string(text: &str) -> Option<(String, usize)> {
    let mut chars = text.char_indices().peekable();
    let (_, quote) = chars.next()?;
    let mut value = String::new();
    loop {
        match chars.next()? {
            (at, c) if c == quote => return Some((value, at + 1)),
            (_, '\n') if quote != '`' => return None,
            (_, '\\') => value.push(match chars.next()?.1 {
                'n' | 'r' | 't' => ' ',
                'u' | 'x' => HOLE,
                other => other,
            }),
            (_, '$') if quote == '`' && chars.next_if(|(_, c)| *c == '{').is_some() => {
                let mut depth = 1;
                while depth > 0 {
                    let c = chars.next()?.1;
                    depth += i32::from(c == '{') - i32::from(c == '}');
                }
                value.push(HOLE);
            }
            (_, c) => value.push(c),
        }
    }
}

/// Where `target` is declared. `tests` are its file's, in declared order.
pub fn line_of(text: &str, target: &ListedTest, tests: &[ListedTest]) -> Option<u32> {
    let own_title = |test: &ListedTest| test.id.name.rsplit(TITLE_SEPARATOR).next().map(flatten).unwrap_or_default();
    let title = own_title(target);
    let mut calls = of(text);
    calls.retain(|literal| literal.call_line.is_some());
    let written: Vec<_> = calls.iter().filter(|call| call.text == title).collect();
    let namesakes: Vec<_> = tests.iter().filter(|test| own_title(test) == title).collect();
    if written.len() == namesakes.len() {
        return written[namesakes.iter().position(|test| test.id == target.id)?].call_line;
    }
    let mut rest = &calls[..];
    for outer in target.id.name.rsplit(TITLE_SEPARATOR).skip(1).collect::<Vec<_>>().into_iter().rev().map(flatten) {
        rest = rest.iter().position(|call| call.text == outer).map_or(rest, |at| &rest[at + 1..]);
    }
    let generator = || {
        let templates = rest.iter().rev().filter(|call| call.generates(&title));
        templates.max_by_key(|call| call.fragments().concat().len())
    };
    rest.iter().find(|call| call.text == title).or(written.first().copied()).or_else(generator)?.call_line
}
