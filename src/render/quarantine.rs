//! The quarantine in a terminal.

use crate::model::{Checked, Quarantined, Review, Standing, TestId, one_line, printable, shell};
use crate::store::quarantine::{Entry, FILE_NAME};

const EMPTY: &str = "The quarantine is empty.";

/// Such as `cart › adds (test/cart.test.js), until 2030-01-31: a reason`.
pub fn outline(Quarantined { test, reason, until }: &Quarantined) -> String {
    let until = until.map(|day| format!(", until {day}")).unwrap_or_default();
    let reason = reason.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
    one_line(&format!("{} ({}){until}{reason}", test.name, test.file))
}

fn command(verb: &[&str], TestId { name, file, .. }: &TestId) -> String {
    shell::flakerad(verb.iter().copied().chain([name, "--file", file]))
}

pub fn added(entry: &Entry) -> String {
    let watch = command(&["watch"], &entry.test);
    let terms = match (entry.failures.first(), &entry.witness) {
        _ if entry.is_expired() => "That day has passed, so nothing is excused.".to_owned(),
        (None, _) => format!(
            "It did not fail here, so no failure is excused yet. Add it again with --failure, or after:\n  {watch}"
        ),
        (_, Some(_)) => {
            "Its known failure is excused for as long as it passes on the passing half of its witness.".to_owned()
        }
        (_, None) => format!(
            "Its known failure is excused if it passes on a rerun. For a witness, add it again after:\n  {watch}"
        ),
    };
    format!(
        "Quarantined {}\n{terms}\nCommit {FILE_NAME}, and run the tests with: npx flakerad ci --quarantine",
        outline(&entry.outline())
    )
}

pub fn removed(entry: &Entry) -> String {
    format!("Removed {}", outline(&entry.outline()))
}

pub fn list(entries: &[Entry]) -> String {
    let line = |entry: &Entry| {
        let marks = [
            (entry.is_expired(), " [expired]"),
            (entry.failures.is_empty(), " [no known failure]"),
            (entry.witness.is_none(), " [no witness]"),
        ];
        outline(&entry.outline()) + &String::from_iter(marks.iter().filter(|(is_so, _)| *is_so).map(|(_, mark)| *mark))
    };
    if entries.is_empty() { EMPTY.to_owned() } else { Vec::from_iter(entries.iter().map(line)).join("\n") }
}

pub fn review(review: &Review) -> String {
    let block = |Checked { entry, status, detail }: &Checked| {
        let word = match status {
            Standing::Needed => "✓ STILL NEEDED",
            Standing::Unchecked => "? NOT CHECKED",
            Standing::Fixed => "✗ FIXED",
            Standing::Expired => "✗ EXPIRED",
            Standing::Gone => "✗ GONE",
        };
        let removal =
            (*status > Standing::Unchecked).then(|| format!("\n{}", command(&["quarantine", "remove"], &entry.test)));
        format!("{word} {}\n{}{}", outline(entry), printable(detail), removal.unwrap_or_default())
            .replace('\n', "\n    ")
    };
    if review.tests.is_empty() { EMPTY.to_owned() } else { Vec::from_iter(review.tests.iter().map(block)).join("\n") }
}
