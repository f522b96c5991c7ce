//! Makes users' text safe to show, and fits it into sentences and columns.

use std::path::Path;

use crate::model::{is_hidden, secrets};

/// Keeps line breaks, drops colour codes, masks secrets, and spells out every other control character.
pub fn printable(text: &str) -> String {
    let text = secrets::mask_message(&console::strip_ansi_codes(text));
    let lines: Vec<String> = text.lines().map(|line| one_line(&line.replace('\t', "    "))).collect();
    lines.join("\n")
}

/// Like [`printable`], but line breaks are spelled out too. For names and paths.
pub fn one_line(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in secrets::mask(&console::strip_ansi_codes(text)).chars() {
        if is_hidden(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// At most `limit` characters, ending in `…` if some were cut.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// Breaks printable text into lines of at most `width` columns, between words where it can.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let columns = console::measure_text_width;
    let mut lines = Vec::new();
    for paragraph in text.split('\n') {
        let mut line = String::new();
        for word in paragraph.split_inclusive(' ') {
            if !line.trim().is_empty() && columns(&line) + columns(word.trim_end()) > width {
                lines.push(std::mem::take(&mut line).trim_end().to_owned());
            }
            for c in word.chars() {
                if c != ' ' && !line.is_empty() && columns(&line) + columns(c.encode_utf8(&mut [0; 4])) > width {
                    lines.push(std::mem::take(&mut line).trim_end().to_owned());
                }
                line.push(c);
            }
        }
        lines.push(line.trim_end().to_owned());
    }
    lines
}

/// Wraps text beside a label.
pub fn labelled(label: &str, text: &str, columns: usize) -> Vec<String> {
    let indent = " ".repeat(console::measure_text_width(label));
    let margins = std::iter::once(label).chain(std::iter::repeat(indent.as_str()));
    margins.zip(wrap(text, columns - indent.len())).map(|(margin, line)| format!("{margin}{line}")).collect()
}

/// `1 run`, `2 runs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `path` as seen from `base`, with forward slashes.
pub fn relative(path: &Path, base: &Path) -> String {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

/// As its flag takes it.
pub fn value_name(value: impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn colours_go_and_other_controls_are_spelled_out() {
        assert_eq!(printable("\x1b[31mred\x1b[0m\r\n\tnext\x07\rover"), "red\n    next\\u{7}\\rover");
        assert_eq!(one_line("a\nb\u{202e}c › é"), "a\\nb\\u{202e}c › é");
    }

    #[test]
    fn shortening_counts_characters() {
        assert_eq!(shorten("ééé", 3), "ééé");
        assert_eq!(shorten("éééé", 3), "éé…");
    }

    #[test]
    fn wrapping_keeps_words_indentation_and_blank_lines() {
        assert_eq!(wrap("one two three\n\n  four", 7), ["one two", "three", "", "  four"]);
        assert_eq!(wrap("日本語です", 4), ["日本", "語で", "す"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_control_character_survives(text in "[\\x00-\\x7f\\u{80}-\\u{a0}\\u{202e}]*") {
            prop_assert!(!one_line(&text).contains(is_hidden));
            prop_assert!(!printable(&text).replace('\n', "").contains(is_hidden));
        }

        #[test]
        fn wrapping_fits_and_loses_only_spaces(text in "[a-c 日\n]{0,80}", width in 2usize..20) {
            let lines = wrap(&text, width);
            prop_assert!(lines.iter().all(|line| console::measure_text_width(line) <= width));
            prop_assert_eq!(lines.concat().replace(' ', ""), text.replace([' ', '\n'], ""));
        }
    }
}
