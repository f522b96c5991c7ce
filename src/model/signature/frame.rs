//! A frame of a printed stack.

use std::ops::Range;

use regex::regex;
use unicode_normalization::UnicodeNormalization;

pub struct Frame<'a> {
    /// As printed, perhaps on another machine.
    pub path: &'a str,
    pub line: u32,
    pub column: usize,
    /// Where the line and the column are in the text.
    pub numbers: Range<usize>,
}

impl<'a> Frame<'a> {
    /// Those in the project's own code, as Node (`at …`) or Vitest (`❯ …`) prints them.
    pub fn all_own(text: &'a str) -> impl Iterator<Item = Self> {
        let any = regex!(r"(?m)(?:^|\s)(test )?(?:at|❯) (?:[^\n(]*\()?([^\n]*?\.[cm]?[jt]sx?)(:(\d+):(\d+))");
        any.captures_iter(text).filter_map(|parts| {
            // node:test says where the test is declared in the same way.
            let path = parts.get(2).filter(|_| parts.get(1).is_none())?.as_str();
            let (line, column, numbers) = (parts[4].parse().ok()?, parts[5].parse().ok()?, parts.get(3)?.range());
            (!path.contains("node_modules") && !path.contains("node:")).then_some(Self { path, line, column, numbers })
        })
    }

    pub fn first_own(text: &'a str) -> Option<Self> {
        Self::all_own(text).next()
    }

    pub fn is_in(&self, file: &str) -> bool {
        is_same_name(self.path, file)
    }
}

/// The folders above a file differ between machines.
pub(super) fn is_same_name(path: &str, other: &str) -> bool {
    let name = |path: &str| path.rsplit(['/', '\\', ' ']).next().unwrap_or_default().nfc().collect::<String>();
    name(path) == name(other)
}
