//! Compares two messages by their shape and their words, leaving out the values that change from run to run.

use std::collections::HashSet;

use regex::regex;
use unicode_normalization::UnicodeNormalization;

use crate::model::{is_listed, mask, secrets};

/// These are in nearly every message, and tell none from another.
const COMMON: &str = "a an the to be is was were are it of in on at and or but not no with for from that this again \
    expect expected received actual value values strictly equal equals deep deeply error test failed";
/// Of the telling words of a retold message, the share that the real one must have.
const SHARED_WORDS: f64 = 0.6;
const FEWEST_OPENING_WORDS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shapes {
    Identical,
    DifferInValues,
    /// They open with the same formula, such as `Expected values to be equal:`, and then compare different things.
    Conflict,
    Unrelated,
}

fn plain(text: &str) -> String {
    mask(&secrets::comparable(text).nfc().collect::<String>())
}

fn shape(line: &str) -> String {
    regex!(r#""[^"]*"|'[^']*'|`[^`]*`|<.*>|\[.*\]|\{.*\}|-?\d+(?:\.\d+)?"#).replace_all(line, "_").into_owned()
}

/// The first line and, after a formula, the line that has the values. A diff's lines vary too much.
fn opening(message: &str) -> (String, Option<String>) {
    let mut lines = message.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    let is_formula = first.ends_with(':') || first.starts_with("expect(");
    (plain(first), lines.next().filter(|second| is_formula && !second.starts_with(['+', '-'])).map(plain))
}

/// People cut a message short, and runners of other versions add to it. A word or two could start anything.
fn is_start_of(shape: &str, other: &str) -> bool {
    let [mut short, mut long] =
        [shape, other].map(|it| Vec::from_iter(it.trim_end_matches(['…', '.', ' ']).split_whitespace()));
    if short.len() > long.len() {
        std::mem::swap(&mut short, &mut long);
    }
    long.starts_with(&short) && short.len() >= long.len().clamp(1, FEWEST_OPENING_WORDS)
}

pub fn compare_shapes(message: &str, other: &str) -> Shapes {
    let ((first, second), (other_first, other_second)) = (opening(message), opening(other));
    let seconds = second.zip(other_second);
    if !is_start_of(&shape(&first), &shape(&other_first)) {
        Shapes::Unrelated
    } else if seconds.as_ref().is_some_and(|(a, b)| shape(a) != shape(b)) {
        Shapes::Conflict
    } else if first == other_first && seconds.is_none_or(|(a, b)| a == b) {
        Shapes::Identical
    } else {
        Shapes::DifferInValues
    }
}

/// Without their endings, so that "skipped" is "skips".
pub fn telling_words(text: &str) -> HashSet<String> {
    let text = plain(text).to_lowercase();
    let text = regex!("<[a-z]+>").replace_all(&text, " ");
    let words = text.split(|letter: char| !letter.is_alphabetic()).filter(|it| it.len() > 1 && !is_listed(COMMON, it));
    words.map(|word| regex!("(?:p?p|t?t)?(?:ing|ed|e?s|e)?$").replace(word, "").into_owned()).collect()
}

pub fn is_retold_in(real: &str, retold: &str) -> bool {
    let wanted = telling_words(retold);
    let shared = wanted.intersection(&telling_words(real)).count();
    shared >= 2 && shared as f64 >= SHARED_WORDS * wanted.len() as f64
}
