//! Tests on text, which masking and printing both need.

/// Whether `name` is one of a list of words, or begins with one that ends in `*`.
pub fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|entry| entry.strip_suffix('*').map_or(entry == name, |start| name.starts_with(start)))
}

/// For an expression that is written in our source.
pub fn regex(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid expression")
}

/// Characters that move the cursor, start an escape sequence or reorder the text around them.
pub fn is_hidden(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
