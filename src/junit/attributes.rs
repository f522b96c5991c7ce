//! An element's attributes, and what a suite takes from those of the suites around it.

use super::document::Suite;
use super::text::{find, shortened, unescape};
use crate::model::TITLE_SEPARATOR;

/// Every case copies from its suite, so a longer value would multiply the report's size.
const MAX_INHERITED_CHARS: usize = 1000;

/// The attributes that matter on any element.
#[derive(Default)]
pub struct Values<'a> {
    pub name: &'a str,
    pub classname: &'a str,
    pub file: &'a str,
    pub time: &'a str,
    pub status: &'a str,
    pub hostname: &'a str,
    pub message: &'a str,
    pub kind: &'a str,
    pub has_id: bool,
    pub has_stray_quote: bool,
}

impl<'a> Values<'a> {
    /// quick-xml's own iterator reads a value byte by byte, and values are most of a report.
    pub fn of(tag: &'a str, name_length: usize) -> Self {
        let mut values = Self::default();
        let mut rest = &tag[name_length..];
        while let Some(equals) = rest.bytes().position(|byte| byte == b'=') {
            // Only the last word: a value with no quotes, or the tail of one with too many, may come before it.
            let (before, after) = (rest[..equals].trim_ascii(), rest[equals + 1..].trim_ascii_start());
            let key = &before[before.bytes().rposition(|byte| byte.is_ascii_whitespace()).map_or(0, |at| at + 1)..];
            values.has_stray_quote |= key.len() < before.len();
            let Some((value, after)) = quoted(after) else {
                (values.has_stray_quote, rest) = (true, after);
                continue;
            };
            rest = after;
            match key {
                "name" => values.name = value,
                "classname" => values.classname = value,
                "file" | "filepath" => values.file = value,
                "time" => values.time = value,
                "status" => values.status = value,
                "hostname" => values.hostname = value,
                "message" => values.message = value,
                "type" => values.kind = value,
                "id" => values.has_id = true,
                _ => {}
            }
        }
        values.has_stray_quote |= !rest.trim_ascii().is_empty();
        values
    }
}

/// What is inside the quotes that `text` starts with, and what follows them.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.bytes().next().filter(|quote| matches!(quote, b'"' | b'\''))?;
    let length = find(&text[1..], quote)?;
    Some((&text[1..=length], &text[length + 2..]))
}

impl Suite {
    pub fn nested(&self, values: &Values) -> Self {
        let inherited = |text: &str| shortened(text, MAX_INHERITED_CHARS).to_owned();
        let name = inherited(unescape(values.name).trim());
        let separator = if self.path.is_empty() || name.is_empty() { "" } else { TITLE_SEPARATOR };
        Self {
            path: inherited(&[&self.path, separator, &name].concat()),
            file: if values.file.is_empty() { self.file.clone() } else { inherited(&unescape(values.file)) },
            hostname: inherited(&unescape(values.hostname)),
            name,
        }
    }
}
