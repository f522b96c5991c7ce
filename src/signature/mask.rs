//! Removes the parts of a failure's message that change from run to run.

use std::sync::LazyLock;

use regex::Regex;

static LONG_NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d{4,}").expect("a valid pattern"));

pub fn mask(message: &str) -> String {
    LONG_NUMBER.replace_all(message, "#").into_owned()
}
