//! What terminals, CI services and task runners add to a runner's lines.

use std::borrow::Cow;

use regex::regex;

use crate::model::strip_colour;

/// `gh` prints the escape character as `^[`, and a page that a log was copied from has spaces that do not break.
pub fn plain(line: &str) -> Cow<'_, str> {
    if line.contains("^[[") || line.contains('\u{a0}') {
        return strip_colour(&line.replace("^[[", "\x1b[").replace('\u{a0}', " ")).into_owned().into();
    }
    strip_colour(line)
}

/// The package that turbo or pnpm names before a line, or nothing, and the runner's own part of it.
pub fn split(line: &str) -> (&str, &str) {
    let stamp = regex!(
        r"^(?:[^\t]*\t[^\t]*\t)?\u{feff}?\[?[0-9]{4}-[0-9][0-9]-[0-9][0-9]T[0-9:.]+Z\]? ?(?:[0-9][0-9][OE][ +])?"
    );
    let line = after(stamp, line).1;
    let line = after(regex!(r"^##\[[a-z]+\]"), line).1;
    let (prefix, line) = after(regex!(r"^[@\w./-]+[: ]test[\w:-]*:(?: |$)"), line);
    (prefix.split([':', ' ']).next().unwrap_or_default(), line)
}

fn after<'a>(prefix: &regex::Regex, line: &'a str) -> (&'a str, &'a str) {
    line.split_at(prefix.find(line).map_or(0, |found| found.end()))
}
