//! The words of a command, and quoting them so that they can be copied whole.

use std::fmt::Write;

use crate::model::is_hidden;

/// A word after expansion.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    pub text: String,
    /// It has a wildcard outside quotes.
    pub is_glob: bool,
    /// Part of it is missing from `text`, because only running a command would tell.
    pub is_computed: bool,
}

impl Field {
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }
}

/// The words as this platform's shell would take them.
pub fn command<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let quote = if cfg!(windows) { quote_windows } else { quote_posix };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// `npx flakerad` with these arguments.
pub fn flakerad<S: AsRef<str>>(args: impl IntoIterator<Item = S>) -> String {
    format!("npx flakerad {}", command(args))
}

fn is_bare(word: &str, punctuation: &str) -> bool {
    !word.is_empty() && !word.starts_with('=') && word.chars().all(|c| c.is_alphanumeric() || punctuation.contains(c))
}

/// Unlike `shell_words::quote`, this guards `!` and braces, and never prints a control character.
fn quote_posix(word: &str) -> String {
    if is_bare(word, "-_./:=+,@%") {
        return word.to_owned();
    }
    if !word.contains(is_hidden) {
        return format!("'{}'", word.replace('\'', r"'\''"));
    }
    let mut quoted = String::from("$'");
    for c in word.chars() {
        match c {
            '\n' => quoted.push_str(r"\n"),
            c if is_hidden(c) || matches!(c, '\'' | '\\' | '!') => {
                for byte in c.encode_utf8(&mut [0; 4]).bytes() {
                    let _ = write!(quoted, "\\{byte:03o}");
                }
            }
            c => quoted.push(c),
        }
    }
    quoted + "'"
}

/// For PowerShell. cmd.exe reads it alike unless something had to be escaped, and even then stays inside the quotes.
fn quote_windows(word: &str) -> String {
    if is_bare(word, "-_./:=+\\") {
        return word.to_owned();
    }
    let names_a_variable = word.matches('%').count() > 1;
    let mut quoted = String::from('"');
    for c in word.chars() {
        match c {
            '$' | '`' => quoted.extend(['`', c]),
            c if is_hidden(c) || matches!(c, '"' | '“' | '”' | '„') || (c == '%' && names_a_variable) => {
                let _ = write!(quoted, "$([char]{})", u32::from(c));
            }
            c => quoted.push(c),
        }
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_words_stay_bare() {
        assert_eq!(flakerad(["replay", "--file", "test/a.test.js"]), "npx flakerad replay --file test/a.test.js");
    }

    #[cfg(unix)]
    #[test]
    fn bash_reads_back_every_word() {
        let words = ["", "a › b", "it's $(echo x) `y` \"z\"", "{a,b}", "!!", "~", "*", "#", "a\n'b'\\\x1b[0m1\u{202e}"];
        let line = command(words);
        assert!(!line.contains(is_hidden));
        let output = std::process::Command::new("bash").args(["-c", &format!(r"printf '%s\0' {line}")]).output();
        assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), words.join("\0") + "\0");
    }

    #[test]
    fn windows_words_never_leave_their_quotes() {
        assert_eq!(quote_windows("cart › 5% & more"), "\"cart › 5% & more\"");
        assert_eq!(quote_windows("$a \"b\n"), "\"`$a $([char]34)b$([char]10)\"");
        assert_eq!(quote_windows("%PATH%"), "\"$([char]37)PATH$([char]37)\"");
    }
}
