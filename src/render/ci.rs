//! What `ci` or `scan` found: for its log, its annotations and the job summary.

use std::collections::HashMap;

use super::diagnosis::{brief, facts, words};
use super::github::{Level, annotation, code_block, markdown};
use super::quarantine;
use crate::model::{
    Account, Diagnosed, Scanned, TestId, TestMargin, Toleration, Triage, Undiagnosed, count, one_line, printable,
};

const MOST_ALIKE: usize = 5;
const MOST_MARGINS: usize = 10;
/// One slow hook gives all the tests of its file one margin.
const MARGINS_A_FILE: usize = 3;
const STILL_FAILED: &str = "It failed in this build, so it still counts as a failure.";

/// Said as soon as it is known.
pub fn sorted(test: &TestId, triage: Triage) -> String {
    let (what, why) = match triage {
        Triage::Break => ("Real break", "fails in every rerun"),
        Triage::Flake => ("Flake", "passes when it is run again"),
    };
    one_line(&format!("{what}: \"{}\" ({}) {why}.", test.name, test.file))
}

/// A line for the build's real breaks, and one for its flakes.
fn triages(account: &Account) -> impl Iterator<Item = String> {
    let of = move |(label, wanted): (&str, Triage)| {
        let diagnosed = account.diagnoses.iter().map(|it| (&it.diagnosis.test.id.name, it.triage));
        let all = diagnosed.chain(account.undiagnosed.iter().map(|it| (&it.name, it.triage)));
        let names = Vec::from_iter(
            all.filter(|(_, it)| *it == Some(wanted)).map(|(name, _)| format!("\"{}\"", one_line(name))),
        );
        (!names.is_empty()).then(|| format!("{label} ({}): {}", names.len(), names.join(", ")))
    };
    [("Real breaks", Triage::Break), ("Flakes", Triage::Flake)].into_iter().filter_map(of)
}

/// The tests with the least room, under a heading.
pub fn tightest(account: &Account) -> Vec<String> {
    let mut of_file = HashMap::<&str, usize>::new();
    let shown = account
        .margins
        .iter()
        .filter(|it| *of_file.entry(&it.test.file).and_modify(|n| *n += 1).or_insert(1) <= MARGINS_A_FILE);
    let lines = shown.take(MOST_MARGINS).map(|TestMargin { test, margin, used_ms, limit_ms, timed_out }| {
        let how = match limit_ms.filter(|_| *timed_out) {
            Some(limit) => format!("times out (it uses {used_ms} of {limit} ms)"),
            None => "fails".to_owned(),
        };
        let factor = margin.fails_at.unwrap_or_default();
        one_line(&format!("  {factor} times slower, \"{}\" ({}) {how}", test.name, test.file))
    });
    let heading =
        (!account.margins.is_empty()).then(|| "Least room, by one run of each on a slower machine:".to_owned());
    heading.into_iter().chain(lines).collect()
}

fn tolerated(test: &Diagnosed) -> String {
    let why = match test.tolerated_as {
        Some(Toleration::AllowedKind) => "the configuration lets its kind pass",
        Some(Toleration::TooRare) => "it has failed too seldom to blame this branch",
        _ => "it fails on the base too",
    };
    let Diagnosed { diagnosis, .. } = test;
    let about = format!(
        "\"{}\" ({}): {}",
        one_line(&diagnosis.test.id.name),
        words::place(&diagnosis.test),
        words::verdict(diagnosis)
    );
    let more = alike(test).into_iter().chain(words::replay(diagnosis)).map(|line| format!("\n    {line}"));
    format!("Does not count, since {why}: {about}{}", String::from_iter(more))
}

/// The log's last lines, after each verdict.
pub fn terminal(account: &Account) -> String {
    let diagnosed = account.diagnoses.iter().map(|test| {
        let name = one_line(&test.diagnosis.test.id.name);
        let alike = alike(test).map(|others| format!("\n    {others}")).unwrap_or_default();
        format!("{} {name}: {}{alike}", sign(test), words::verdict(&test.diagnosis))
    });
    let undiagnosed = by_reason(account).map(|tests| {
        let names = String::from_iter(tests.iter().map(|test| format!("✗ {}: NOT DIAGNOSED\n", one_line(&test.name))));
        format!("{names}    {}", printable(&tests[0].reason).replace('\n', "\n    "))
    });
    let ending = asides(account).chain(triages(account)).chain([totals(account)]);
    Vec::from_iter(tightest(account).into_iter().chain(diagnosed).chain(undiagnosed).chain(ending)).join("\n")
}

/// The next step for the first test that has one.
pub fn next(account: &Account) -> Option<String> {
    let first = account.diagnoses.iter().find(|test| level(test).is_some())?;
    Some(brief::next(&first.diagnosis))
}

fn by_reason(account: &Account) -> impl Iterator<Item = &[Undiagnosed]> {
    account.undiagnosed.chunk_by(|a, b| a.reason == b.reason)
}

fn asides(account: &Account) -> impl Iterator<Item = String> {
    let label =
        if account.scanned.is_some() { "Failed, but is in the quarantine" } else { "Excused by the quarantine" };
    let quarantined = account.quarantined.iter().map(move |test| format!("{label}: {}", quarantine::outline(test)));
    quarantined
        .chain(account.tolerated.iter().map(tolerated))
        .chain(account.notes.iter().map(|note| format!("Note: {}", printable(note))))
}

pub fn alike(test: &Diagnosed) -> Option<String> {
    let names =
        Vec::from_iter(test.alike.iter().take(MOST_ALIKE).map(|other| format!("\"{}\"", one_line(&other.name))));
    let more = if test.alike.len() > MOST_ALIKE { ", …" } else { "" };
    (!names.is_empty())
        .then(|| format!("Also in {}: {}{more}", count(test.alike.len(), "other test"), names.join(", ")))
}

fn sign(test: &Diagnosed) -> char {
    match level(test) {
        Some(Level::Error) => '✗',
        Some(Level::Warning) => '!',
        None => '✓',
    }
}

fn level(test: &Diagnosed) -> Option<Level> {
    if test.failed_by_itself { Some(Level::Error) } else { test.diagnosis.latent.then_some(Level::Warning) }
}

pub fn totals(account: &Account) -> String {
    let (failed, latent, left) = (account.failed(), account.latent(), account.undiagnosed.len());
    let parts = [
        (failed > 0).then(|| format!("{} failed", count(failed, "test"))),
        (latent > 0).then(|| count(latent, "latent finding")),
        (!account.tolerated.is_empty()).then(|| format!("{} tolerated", count(account.tolerated.len(), "finding"))),
        (left > 0).then(|| format!("{left} not diagnosed")),
        (!account.quarantined.is_empty()).then(|| format!("{} quarantined", account.quarantined.len())),
    ];
    let said: Vec<_> = parts.into_iter().flatten().collect();
    let said = if said.is_empty() { "No test failed".to_owned() } else { said.join(", ") };
    let Some(Scanned { files, tests, trials }) = account.scanned else { return said + "." };
    let [tests, files, trials] =
        [(tests, "test"), (files, "file"), (trials, "run")].map(|(n, noun)| count(n as usize, noun));
    let (apart, so) =
        if account.diagnoses.is_empty() { ("", "") } else { (", not counting diagnoses", ", so the scan fails") };
    format!("Scanned {tests} of {files} in {trials}{apart}. {said}{so}.")
}

/// Said when the diagnosis alone would make the test look healthy.
fn caveat(test: &Diagnosed) -> Option<&'static str> {
    (test.failed_by_itself && !test.diagnosis.failed_by_itself()).then_some(STILL_FAILED)
}

/// Diagnoses come first: a step shows only ten annotations of a level.
pub fn annotations(account: &Account) -> Vec<String> {
    let diagnosed = account.diagnoses.iter().filter_map(|test| {
        let (diagnosis, target) = (&test.diagnosis, &test.diagnosis.test);
        // A long message is cut, so the replay command goes early.
        let mut lines = Vec::from_iter(caveat(test).map(String::from));
        lines.extend(words::replay(diagnosis).map(|command| format!("Replay: {command}")));
        lines.extend(facts::all(diagnosis).iter().map(|fact| format!("{}: {}", fact.label, fact.text)));
        lines.extend(alike(test));
        let title = format!("{}: {}", words::verdict(diagnosis), target.id.name);
        Some(annotation(level(test)?, Some(&target.id.file), target.line, &title, &lines.join("\n")))
    });
    let undiagnosed = account.undiagnosed.iter().map(|test| {
        annotation(Level::Error, test.file.as_deref(), None, &format!("NOT DIAGNOSED: {}", test.name), &test.reason)
    });
    diagnosed.chain(undiagnosed).collect()
}

/// Markdown sections.
pub fn summary(account: &Account) -> Vec<String> {
    let heading = format!("## flakerad\n\n{}", totals(account));
    let diagnosed = account.diagnoses.iter().map(diagnosed_section);
    let asides =
        triages(account).chain(asides(account)).map(|text| Vec::from_iter(text.lines().map(markdown)).join("<br>"));
    let margins = (!account.margins.is_empty()).then(|| code_block("text", &tightest(account).join("\n")));
    let undiagnosed = by_reason(account).map(undiagnosed_section);
    std::iter::once(heading).chain(asides).chain(diagnosed).chain(undiagnosed).chain(margins).collect()
}

fn diagnosed_section(test: &Diagnosed) -> String {
    let diagnosis = &test.diagnosis;
    let mut blocks = vec![
        format!("### {} {}", sign(test), markdown(&diagnosis.test.id.name)),
        format!("**{}** · {}", words::verdict(diagnosis), markdown(&words::place(&diagnosis.test))),
    ];
    blocks.extend(caveat(test).map(String::from));
    blocks.extend(alike(test).as_deref().map(markdown));
    let item = |label: &str, text: &str| {
        format!("- **{label}:** {}", text.lines().map(markdown).collect::<Vec<_>>().join("<br>"))
    };
    blocks.push(Vec::from_iter(facts::answer(diagnosis).iter().map(|fact| item(fact.label, &fact.text))).join("\n"));
    for site in &diagnosis.sites {
        let lines = words::frame(site).into_iter().map(|(_, line)| line);
        blocks
            .push(code_block("text", &std::iter::once(words::site(site)).chain(lines).collect::<Vec<_>>().join("\n")));
    }
    blocks.extend(words::diff(diagnosis).map(|diff| format!("{}\n\n{}", words::TRIED_DIFF, code_block("diff", &diff))));
    blocks.extend(
        words::replay(diagnosis).map(|command| format!("Replay the failure:\n\n{}", code_block("sh", &command))),
    );
    let mut items = Vec::from_iter(facts::evidence(diagnosis).iter().map(|fact| item(fact.label, &fact.text)));
    items.extend(words::timeline(diagnosis).iter().map(|(heading, events)| item(heading, &events.join("\n"))));
    items.extend(diagnosis.notes.iter().map(|note| item("Note", note)));
    blocks.push(items.join("\n"));
    let rows = diagnosis.conditions.iter();
    let rows: String =
        rows.map(|it| format!("\n| {} | {} | {} |", it.name.label(), it.tally.runs, it.tally.failed)).collect();
    blocks.push(format!("| Condition | Runs | Failed |\n|---|--:|--:|{rows}"));
    blocks.join("\n\n")
}

fn undiagnosed_section(tests: &[Undiagnosed]) -> String {
    let heading = |test: &Undiagnosed| {
        let file = test.file.as_ref().map(|file| format!(" · {}", markdown(file))).unwrap_or_default();
        format!("### ✗ {}\n\n**NOT DIAGNOSED**{file}\n\n", markdown(&test.name))
    };
    String::from_iter(tests.iter().map(heading)) + &code_block("text", &tests[0].reason)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::jobs::ci::tests::account;

    fn mixed() -> Account {
        account(&[("random", true), ("latent", false), ("stable", true), ("stable", false), ("<b>\n::gone", true)])
    }

    #[test]
    fn the_log_accounts_for_every_test() {
        insta::assert_snapshot!(terminal(&mixed()));
        assert_eq!(terminal(&account(&[])), "No test failed.");
    }

    #[test]
    fn failures_are_errors_and_latent_findings_are_warnings() {
        insta::assert_snapshot!(annotations(&mixed()).join("\n"));
    }

    #[test]
    fn the_summary_has_the_evidence_and_the_replay_command() {
        insta::assert_snapshot!(summary(&account(&[("random", true), ("<b>|", true)])).join("\n\n"));
    }
}
