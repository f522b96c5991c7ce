//! Tells the user why a pattern gave no one test, and what to type instead.

use std::path::Path;

use super::Selection;
use super::pattern::Pattern;
use super::refusal::{other_runners, refusal};
use super::route::Route;
use crate::model::{Error, ListedTest, count, one_line, printable, shell, shorten, value_name};

const MAX_LISTED: usize = 10;
const MAX_SUGGESTED: usize = 5;
const MAX_ERROR_CHARS: usize = 3000;
/// Likenesses at which a name is worth suggesting, and at which it is almost surely the one meant.
const NEAR: f64 = 0.6;
const MISSPELT: f64 = 0.85;

/// Indented, each on a new line.
pub fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().checked_sub(MAX_LISTED).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    items.take(MAX_LISTED).chain(more).map(|item| format!("\n  {item}")).collect()
}

/// The command that picks each of `tests` out of `all`.
fn commands(tests: &[&ListedTest], all: &[ListedTest], selection: &Selection) -> String {
    list(tests.iter().map(|test| {
        let id = &test.id;
        // A leading dash would make the name an option.
        let name = if id.name.starts_with('-') { format!(" {}", id.name) } else { id.name.clone() };
        let mut words = vec!["watch".to_owned(), name, "--file".to_owned(), id.file.clone()];
        if all.iter().any(|other| other.id.name == id.name && other.id.file == id.file && other.id.occurrence > 0) {
            words.extend(["--occurrence".to_owned(), id.occurrence.to_string()]);
        }
        words.extend(selection.runner.into_iter().flat_map(|runner| ["--runner".to_owned(), value_name(runner)]));
        if !selection.command.is_empty() {
            words.push("--".to_owned());
            words.extend(selection.command.iter().cloned());
        }
        shell::flakerad(words)
    }))
}

pub fn several(found: &[&ListedTest], all: &[ListedTest], selection: &Selection, unloaded: usize) -> Error {
    let least = if unloaded > 0 { "at least " } else { "" };
    Error::new(format!("{least}{} tests match. Pick one:{}", found.len(), commands(found, all, selection)))
}

pub fn no_occurrence(wanted: u32, found: &[&ListedTest], all: &[ListedTest], selection: &Selection) -> Error {
    let commands = commands(found, all, selection);
    Error::new(format!("no test of that name has --occurrence {wanted}, which counts from 0. There is:{commands}"))
}

pub fn skipped(test: &ListedTest) -> Error {
    Error::Skipped(format!(
        "\"{}\" in {} is skipped, so it cannot run. Remove its skip or todo mark, the file's `.only`, or the test script's \
         name filter.",
        one_line(&test.id.name),
        one_line(&test.id.file)
    ))
}

pub fn looks_misspelt(pattern: &Pattern, tests: &[ListedTest]) -> bool {
    tests.iter().any(|test| pattern.likeness(&test.id.name) >= MISSPELT)
}

pub fn no_match(pattern: &Pattern, tests: &[ListedTest], selection: &Selection, unloaded: usize) -> Error {
    let place = selection.file.as_ref().map(|file| format!(" in {}", one_line(&file.to_string_lossy())));
    let shown = shorten(&one_line(pattern.text.trim()), 200);
    let mut message = format!("no test{} matches \"{shown}\".", place.as_deref().unwrap_or_default());
    let mut near: Vec<_> = tests.iter().map(|test| (pattern.likeness(&test.id.name), test)).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let floor = near.first().map_or(NEAR, |(best, _)| NEAR.max(best - 0.15));
    let near: Vec<_> =
        near.iter().take(MAX_SUGGESTED).filter(|(likeness, _)| *likeness >= floor).map(|(_, test)| *test).collect();
    if !near.is_empty() {
        message += &format!(" Did you mean:{}", commands(&near, tests, selection));
    } else if place.is_some() {
        message += &format!(" Its tests are:{}", commands(&tests.iter().collect::<Vec<_>>(), tests, selection));
    } else {
        message += " Give its name as the runner prints it, a part of that, or a /regex/.";
    }
    if let Some(Err(error)) = &pattern.regex {
        message += &format!("\nThe pattern was taken as plain text, because of this {}", printable(&error.to_string()));
    }
    if unloaded > 0 {
        let files = count(unloaded, "file");
        message += &format!("\nNot loaded: {files} with computed names. If the test is in one, give it with --file.");
    }
    Error::new(message)
}

pub fn no_test_files(root: &Path) -> Error {
    let root = root.display();
    refusal(format!(
        "found no JavaScript or TypeScript tests under {root}. If git ignores the test's file, give it with --file."
    ))
}

/// Why a file gave no tests: `error` kept it from loading, or its runner passed it over.
pub fn no_tests_in(route: &Route, error: Option<&str>) -> String {
    let (file, runner) = (one_line(&route.file), route.launch.runner);
    let mut lines = vec![match error {
        Some(error) => {
            let error = shorten(&printable(error.trim()), MAX_ERROR_CHARS).replace('\n', "\n  ");
            format!("{file} does not load:\n  {error}")
        }
        None => format!("{runner} finds no tests in {file}. Its configuration may leave the file out."),
    }];
    lines.push(format!("The command was: {}", route.launch.display()));
    lines.extend(route.notes.clone());
    lines.push("If the project runs this file another way, give that command after `--`.".to_owned());
    lines.extend(error.is_none().then(other_runners));
    lines.join("\n")
}
