//! A log may be older than the source, so the line that it names may have moved.

use std::path::Path;

use regex::regex;

use crate::model::Frame;
use crate::project::read_text;

/// The failure with its first frame at today's line or, where that cannot be told, with no lines at all.
pub fn relocated(failure: &str, test_file: &str, root: &Path) -> String {
    let Some(frame) = Frame::first_own(failure) else { return failure.to_owned() };
    let Some(source) = source_of(&frame, test_file, root) else { return failure.to_owned() };
    let mut text = failure.to_owned();
    match line_today(&frame, failure, &source) {
        Some(line) => text.replace_range(frame.numbers, &format!(":{line}:{}", frame.column)),
        None => {
            Vec::from_iter(Frame::all_own(failure)).into_iter().rev().for_each(|it| text.replace_range(it.numbers, ""))
        }
    }
    text
}

/// The file here that has the longest end of the frame's path, from any folder that holds the test.
fn source_of(frame: &Frame, test_file: &str, root: &Path) -> Option<String> {
    let (path, test) = (frame.path.replace('\\', "/"), root.join(test_file));
    if frame.is_in(test_file) {
        return read_text(&test);
    }
    let mut ends = std::iter::once(&*path).chain(path.match_indices(['/', ' ']).map(|(at, _)| &path[at + 1..]));
    let folders = || test.ancestors().take_while(|folder| folder.starts_with(root));
    ends.find_map(|end| folders().find_map(|folder| read_text(&folder.join(end.trim_start_matches('/')))))
}

fn line_today(frame: &Frame, failure: &str, source: &str) -> Option<u32> {
    let lines = || (1u32..).zip(source.lines());
    let mut code = regex!(r"(?m)^[\s>]*(\d+) ?\|(.*)$").captures_iter(failure);
    // Jest and Vitest quote the line, and may cut it short.
    if let Some(quoted) = code.find(|parts| parts[1].parse() == Ok(frame.line) && !parts[2].trim().is_empty()) {
        let start = quoted[2].trim().trim_end_matches('…');
        let same = lines().filter(|(_, text)| text.trim().starts_with(start));
        return same.map(|(line, _)| line).min_by_key(|line| line.abs_diff(frame.line));
    }
    // A frame points at the start of a call, so anything else there is another line.
    let (_, text) = lines().find(|(line, _)| *line == frame.line)?;
    let at = text.char_indices().nth(frame.column.checked_sub(1)?)?.0;
    let is_in_a_word =
        text[..at].ends_with(|c: char| c.is_alphanumeric()) && text[at..].starts_with(char::is_alphanumeric);
    (!is_in_a_word && regex!(r"^[\w$(]").is_match(&text[at..])).then_some(frame.line)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn today(failure: &str) -> String {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(root.path().join("web/src")).unwrap();
        let source = "// New.\n\ntest('adds', () => {\n  expect(items).toBe(1);\n  expect(total).toBe(2);\n});";
        ["web/a.test.js", "web/src/cart.js"]
            .iter()
            .for_each(|file| std::fs::write(root.path().join(file), source).unwrap());
        relocated(failure, "web/a.test.js", root.path())
    }

    #[test]
    fn a_quoted_line_is_found_where_it_is_now() {
        assert!(today("> 4 |   expect(total).toBe(2);\n at x (/ci/web/a.test.js:4:17)").ends_with("a.test.js:5:17)"));
        assert!(today(" ❯ add src/cart.js:2:17\n  2|   expect(items).toBe(1);").starts_with(" ❯ add src/cart.js:4:17"));
    }

    #[test]
    fn a_place_that_holds_no_call_any_more_is_dropped() {
        assert_eq!(today("no\n at a.test.js:4:17"), "no\n at a.test.js:4:17");
        for stale in ["2:17", "4:14", "40:1"] {
            assert_eq!(today(&format!("no\n at a.test.js:{stale}\n at b.js:1:1")), "no\n at a.test.js\n at b.js");
        }
    }
}
