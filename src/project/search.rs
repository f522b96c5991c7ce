//! Ranks files by how likely their text makes it that they hold a test, so that few need loading.

use std::path::Path;

use rayon::prelude::*;

use super::files;
use super::pattern::Pattern;
use super::source::{self, Literal};

/// How a file's text accounts for the pattern, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// Whole titles spell it out.
    Titles,
    /// Strings spell it out, some of them only in part.
    Strings,
    /// Some of it is there, and the rest may be generated.
    Fragments,
    None,
}

#[derive(Debug)]
pub struct Candidate {
    pub file: String,
    pub evidence: Evidence,
    /// The share of the pattern that its strings account for, in percent.
    pub share: usize,
}

/// Shorter fragments turn up by chance.
const MIN_FRAGMENT: usize = 3;

/// The test files under `root`, likeliest first.
pub fn candidates(pattern: &Pattern, root: &Path) -> Vec<Candidate> {
    let mut found: Vec<_> = files::scripts_under(root)
        .par_iter()
        .filter_map(|path| {
            let (file, text) = (files::relative(path, root), files::read_text(path)?);
            source::is_test_file(&file, &text).then(|| assess(pattern, file, &text))
        })
        .collect();
    found.sort_by_key(|candidate| (candidate.evidence, std::cmp::Reverse(candidate.share)));
    found
}

pub fn assess(pattern: &Pattern, file: String, text: &str) -> Candidate {
    let literals = source::literals(text);
    let by_reading = pattern.readings.iter().filter(|reading| reading.allows(&file)).map(|reading| {
        let (evidence, share) = account_for(&reading.flat, &literals);
        (if reading.path.is_some() { evidence.min(Evidence::Strings) } else { evidence }, share)
    });
    let by_regex = pattern.regex.iter().map(|regex| {
        if literals.iter().any(|literal| regex.is_match(&literal.text)) {
            return (Evidence::Strings, 100);
        }
        let words: Vec<_> =
            regex.as_str().split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1).collect();
        let present = words.iter().filter(|word| literals.iter().any(|literal| literal.text.contains(**word))).count();
        (if present == 0 { Evidence::None } else { Evidence::Fragments }, 100 * present / words.len().max(1))
    });
    let best = by_reading.chain(by_regex).min_by_key(|(evidence, share)| (*evidence, std::cmp::Reverse(*share)));
    let (evidence, share) = best.unwrap_or((Evidence::None, 0));
    Candidate { file, evidence, share }
}

fn account_for(name: &str, literals: &[Literal]) -> (Evidence, usize) {
    let blank: Vec<_> = name.bytes().map(|byte| byte == b' ').collect();
    let words = blank.iter().filter(|is_blank| !**is_blank).count();
    let share =
        |covered: &[bool]| 100 - (100 * covered.iter().filter(|is_covered| !**is_covered).count()).div_ceil(words);
    let is_edge = |at: usize| at == 0 || at == name.len() || blank[at] || blank[at - 1];

    let mut covered = blank.clone();
    for title in literals.iter().filter(|literal| literal.call_line.is_some()) {
        for (at, text) in name.match_indices(&title.text).filter(|(at, text)| is_edge(*at) && is_edge(at + text.len()))
        {
            covered[at..at + text.len()].fill(true);
        }
    }
    if share(&covered) == 100 {
        return (Evidence::Titles, 100);
    }

    let lower = name.to_lowercase();
    for literal in literals {
        if literal.text.len() >= name.len() && literal.text.to_lowercase().contains(&lower) {
            return (Evidence::Strings, 100);
        }
        for fragment in literal.fragments().into_iter().filter(|fragment| fragment.len() >= MIN_FRAGMENT) {
            name.match_indices(fragment).for_each(|(at, text)| covered[at..at + text.len()].fill(true));
        }
    }
    // A part of a name may begin in one title and end in another.
    let mut with_ends = covered.clone();
    for (space, _) in name.match_indices(' ') {
        let titles = || literals.iter().filter(|literal| literal.call_line.is_some());
        if titles().any(|title| title.text.ends_with(&name[..space])) {
            with_ends[..space].fill(true);
        }
        if titles().any(|title| title.text.starts_with(&name[space + 1..])) {
            with_ends[space..].fill(true);
        }
    }
    match (share(&with_ends), share(&covered)) {
        (100, _) => (Evidence::Strings, 100),
        (_, 0) => (Evidence::None, 0),
        (_, share) => (Evidence::Fragments, share),
    }
}
