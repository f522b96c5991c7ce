//! The one place that masks secrets. All that is printed or stored passes through here: text by way of
//! `one_line` and `printable`, and data by way of [`json`].

mod known;
mod shapes;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use regex::regex;
use serde_json::Value;

use crate::model::{is_listed, shell};
pub use known::{learn, learn_file, learn_own, reveal};
use shapes::MASK;

/// The variables that steer Node and the runners. Any other may be a secret, whatever its name.
const SHOWN: &str =
    "NODE_* UV_* JEST_* VITEST_* MOCHA_* TS_NODE_* TSX_* BABEL_ENV FLAKERAD_WITHOUT CI TZ LANG LC_* PATH TMPDIR";
/// The keys whose text comes from a failure, a command or a source file, rather than naming something.
const MESSAGE_KEYS: &str = "message command reason detail details evidence notes hints warnings text source examples";

/// For a name or a path, which must stay the same wherever it is read. Only what cannot be a word is masked.
pub fn mask(text: &str) -> Cow<'_, str> {
    known::replace(text, false)
}

/// Also masks what has the shape of a credential.
pub fn mask_message(text: &str) -> String {
    shapes::replace(&known::replace(text, true), |_, _| MASK.to_owned())
}

/// For a command that is to run again: each mask names the variable from which [`reveal`] fills it in.
pub fn mask_words(words: &[String]) -> Vec<String> {
    let flags = std::iter::once("").chain(words.iter().map(String::as_str));
    let masked = words.iter().zip(flags).map(|(word, before)| {
        let flag =
            if before.starts_with("--") && !before.contains([' ', '=']) { format!("{before} ") } else { String::new() };
        shapes::replace_typed(&format!("{flag}{}", mask(word)), known::typed)[flag.len()..].to_owned()
    });
    masked.collect()
}

/// For text that leaves the machine. It loses much that is no secret.
pub fn mask_strictly(text: &str) -> String {
    shapes::replace_anything_like(&without_names(&mask_message(text)))
}

/// Two runs of one failure give the same text, whatever the secret's value and wherever it was masked.
pub fn comparable(text: &str) -> String {
    // GitHub Actions has its own mask.
    without_names(&mask_message(text)).replace("***", MASK)
}

fn without_names(text: &str) -> Cow<'_, str> {
    regex!(r"\[masked:[A-Za-z0-9_]+\]").replace_all(text, MASK)
}

/// As `NAME=value`, or `NAME=…`.
pub fn variable(name: &str, value: &str) -> String {
    let is_shown = is_listed(SHOWN, name) && !shapes::is_secret_name(name);
    format!("{name}={}", if is_shown { shell::command([mask_message(value)]) } else { "…".to_owned() })
}

pub fn json(data: &impl serde::Serialize) -> serde_json::Result<Value> {
    let mut value = serde_json::to_value(data)?;
    mask_value(&mut value, "");
    Ok(value)
}

/// A line of JSON that an earlier release stored.
pub fn stored_json(line: &str) -> Cow<'_, str> {
    let may_hold_one = shapes::may_be_in(line) || known::replace(line, true) != line;
    let Some(stored) = may_hold_one.then(|| serde_json::from_str::<Value>(line).ok()).flatten() else {
        return line.into();
    };
    json(&stored).ok().filter(|masked| *masked != stored).map_or(line.into(), |masked| masked.to_string().into())
}

fn mask_value(value: &mut Value, key: &str) {
    match value {
        Value::String(text) if is_listed(MESSAGE_KEYS, key) => *text = mask_message(text),
        Value::String(text) => *text = mask(text).into_owned(),
        Value::Array(items) if key == "replay" || key == "next" => {
            let words = Vec::from_iter(items.iter().filter_map(|it| it.as_str().map(String::from)));
            *items = mask_replay(&words).into_iter().map(Value::from).collect();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask_value(item, key)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| mask_value(field, key)),
        _ => {}
    }
}

/// The user's own commands come last in a replay command, after the names of tests.
pub fn mask_replay(words: &[String]) -> Vec<String> {
    let start = words.iter().position(|word| word == "--" || word.starts_with("--before-each-run"));
    let (names, commands) = words.split_at(start.unwrap_or(words.len()));
    names.iter().map(|word| mask(word).into_owned()).chain(mask_words(commands)).collect()
}
