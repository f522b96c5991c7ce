//! Reads the block of YAML in which node:test's TAP reporter describes a failure.

use regex::regex;

/// The error and its stack, as the other reporters print them. Any other text is left as it is.
pub fn as_error(text: &str) -> String {
    error_of(text).unwrap_or_else(|| text.to_owned())
}

fn error_of(text: &str) -> Option<String> {
    let indent = regex!(r"(?ms)\A\s*---$.*?^( *)failureType: '").captures(text)?.get(1)?.as_str();
    let value = |key: &str| {
        let start = format!("{indent}{key}: ");
        let mut lines = text.lines().skip_while(|line| !line.starts_with(&start));
        let inline = lines.next()?[start.len()..].trim();
        let inner = format!("{indent}  ");
        let block = lines.map_while(|line| line.strip_prefix(&inner).or(line.trim().is_empty().then_some("")));
        Some(if inline == "|-" { Vec::from_iter(block).join("\n") } else { unquoted(inline) })
    };
    let name = value("name").unwrap_or("Error".into());
    let stack = value("stack").unwrap_or_default();
    let frames = stack.lines().filter(|frame| !frame.is_empty()).map(|frame| format!("\n    at {frame}"));
    Some(format!("{name}: {}{}", value("error")?.trim_end(), String::from_iter(frames)))
}

/// Node writes a one-line string as `util.inspect` does, in whichever quotes it does not hold.
fn unquoted(value: &str) -> String {
    let inside = ['\'', '"', '`'].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
    inside.map_or(value.to_owned(), |text| regex!(r"\\([\\'])").replace_all(text, "$1").into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_gives_the_message_and_the_frames_alone() {
        let block = "  ---\n  duration_ms: 3.1\n  location: '/a/b.test.js:16:3'\n  failureType: 'testCodeFailure'\n  \
                     error: |-\n    Not equal:\n\n    name: 'x'\n    \n  code: 'ERR_ASSERTION'\n  name: 'AssertionError'\n  \
                     actual:\n    name: 'Ann'\n  stack: |-\n    check (/a/b.test.js:20:12)\n    async run (node:test:7:9)\n  ...";
        assert_eq!(
            as_error(block),
            "AssertionError: Not equal:\n\nname: 'x'\n    at check (/a/b.test.js:20:12)\n    at async run (node:test:7:9)"
        );
    }

    #[test]
    fn a_one_line_message_loses_its_quotes_and_other_text_is_kept() {
        assert_eq!(as_error("---\nfailureType: 'a'\nerror: \"can't open C:\\\\a\""), "Error: can't open C:\\a");
        let quoting = "Error: it printed\n---\nfailureType: 'a'\nerror: 'no'";
        assert_eq!(as_error(quoting), quoting);
    }
}
