//! A hunt's analysis and progress, for a terminal and for a GitHub job summary.

use std::time::Duration;

use super::github::{code_block, markdown};
use super::viewport::Viewport;
use crate::hunt::{Analysis, FailureCount, Flake, Run, hint};
use crate::model::{count, labelled, one_line, shell, shorten, wrap};

const INDENT: &str = "     ";
const MESSAGE_CHARS: usize = 200;
const MOST_WAYS: usize = 5;
const MOST_RUNS: usize = 20;

pub fn terminal(analysis: &Analysis, viewport: Viewport) -> String {
    let bold = viewport.style().bold();
    let paragraph = |text: &str| wrap(&one_line(text), viewport.columns).join("\n");
    let mut blocks = vec![bold.apply_to(headline(analysis)).to_string()];
    blocks.extend(caveat(analysis).as_deref().map(paragraph));
    let advised = |flake: &Flake| {
        let mut lines = entry(flake, viewport);
        lines.extend(labelled(&format!("{INDENT}→ "), &hint(flake), viewport.columns));
        // On one line, to be copied whole.
        lines.extend(flake.watch.iter().map(|words| format!("{INDENT}  {}", bold.apply_to(shell::flakerad(words)))));
        lines.join("\n")
    };
    blocks.extend(analysis.flakes.iter().map(advised));
    if !analysis.broken.is_empty() {
        blocks.push(bold.apply_to(broken_headline(analysis)).to_string());
        blocks.extend(analysis.broken.iter().map(advised));
    }
    blocks.extend(warnings(analysis).map(|warning| paragraph(&format!("Warning: {warning}"))));
    blocks.join("\n\n")
}

/// Markdown sections, the most important first.
pub fn summary(analysis: &Analysis) -> Vec<String> {
    let section = |flake: &Flake| {
        let file = flake.file.as_ref().map(|file| format!(" in {}", markdown(file))).unwrap_or_default();
        let ways: Vec<String> = ways(flake).map(|(times, way)| format!("- {times}{}", markdown(&way))).collect();
        let watch = flake.watch.as_ref().map(|words| code_block("sh", &shell::flakerad(words))).unwrap_or_default();
        let (rate, id, hint) = (percent(flake.rate), markdown(&flake.id), markdown(&hint(flake)));
        format!("#### {rate} {id}{file}\n\n{}\n\n{}\n\n{hint}\n\n{watch}", runs(flake), ways.join("\n"))
    };
    let mut sections = vec![format!("## flakehunter: {}", headline(analysis))];
    sections.extend(caveat(analysis));
    sections.extend(warnings(analysis).map(|warning| format!("> **Warning:** {}", markdown(&warning))));
    sections.extend(analysis.flakes.iter().map(section));
    if !analysis.broken.is_empty() {
        sections.push(format!("### {}", broken_headline(analysis)));
        sections.extend(analysis.broken.iter().map(section));
    }
    sections
}

/// One line of progress.
pub fn finished_run(run: &Run, planned: u64, took: Duration) -> String {
    let outcome = match (run.failures(), run.exit_code) {
        (_, Some(code)) if run.failed_without_a_test() => format!("none failed, but the exit code was {code}"),
        (0, _) => "none failed".to_owned(),
        (failed, _) => format!("{failed} failed"),
    };
    format!("run {}/{planned}: {}, {outcome} ({:.1} s)", run.run, count(run.results.len(), "test"), took.as_secs_f64())
}

fn headline(analysis: &Analysis) -> String {
    let runs = count(analysis.runs, "run");
    match analysis.flakes.len() {
        0 if analysis.broken.is_empty() => format!("No flaky tests surfaced in {runs}"),
        0 => format!("No flaky tests surfaced in {runs}, but the suite never passed"),
        flakes => format!("{} across {runs}", count(flakes, "flaky test")),
    }
}

/// What finding nothing is worth.
fn caveat(analysis: &Analysis) -> Option<String> {
    analysis.flakes.is_empty().then(|| match (analysis.tests, analysis.runs) {
        (0, _) => "No test passed or failed, so this shows nothing.".to_owned(),
        (_, 1) => "One run has nothing to be compared with, so almost any flake could have been missed.".to_owned(),
        (tests, _) => format!(
            "{} ran. One that fails up to {} of the time could have been missed; more runs lower that.",
            count(tests, "test"),
            percent(analysis.missable_rate)
        ),
    })
}

fn broken_headline(analysis: &Analysis) -> String {
    format!("{} failed every run", count(analysis.broken.len(), "test"))
}

fn warnings(analysis: &Analysis) -> impl Iterator<Item = String> {
    let left_out = &analysis.left_out_runs;
    let of_runs = format!("The rates leave out {} with no readable report: ", count(left_out.len(), "run"));
    (!left_out.is_empty()).then(|| format!("{of_runs}{}.", list(left_out))).into_iter().chain(analysis.warnings.clone())
}

fn entry(flake: &Flake, viewport: Viewport) -> Vec<String> {
    let file = flake.file.as_ref().filter(|file| **file != flake.id);
    let file = file.map(|file| format!("  {}", viewport.style().dim().apply_to(one_line(file)))).unwrap_or_default();
    let rate = viewport.style().red().apply_to(format!("{:<4}", percent(flake.rate)));
    let mut lines = vec![format!("{rate} {}{file}", viewport.style().bold().apply_to(one_line(&flake.id)))];
    lines.extend(labelled(INDENT, &runs(flake), viewport.columns));
    lines.extend(ways(flake).flat_map(|(times, way)| labelled(&format!("{INDENT}{times}"), &way, viewport.columns)));
    lines
}

fn runs(flake: &Flake) -> String {
    let failed = format!("failed {}/{} runs", flake.failed, flake.total);
    match &flake.retried_runs {
        _ if flake.is_broken() => failed,
        retried if retried.is_empty() => format!("{failed}, on {}", list(&flake.failed_runs)),
        retried => format!("{failed}, on {}; passed on retry on {}", list(&flake.failed_runs), list(retried)),
    }
}

/// How often, and how, it failed.
fn ways(flake: &Flake) -> impl Iterator<Item = (String, String)> {
    let describe = |FailureCount { message, site, .. }: &FailureCount| {
        let words = message.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = if words.is_empty() { "(no message)".to_owned() } else { shorten(&words, MESSAGE_CHARS) };
        let site = site.as_ref().filter(|site| !text.contains(*site));
        one_line(&site.map_or(text.clone(), |site| format!("{text} ({site})")))
    };
    let (shown, rest) = flake.failures.split_at(flake.failures.len().min(MOST_WAYS));
    let others = (rest.iter().map(|way| way.count).sum(), format!("in {}", count(rest.len(), "other way")));
    let all = shown.iter().map(move |way| (way.count, describe(way))).chain((!rest.is_empty()).then_some(others));
    all.map(|(times, way): (usize, _)| (format!("×{times} "), way))
}

fn list(runs: &[u64]) -> String {
    let shown = runs.iter().take(MOST_RUNS).map(u64::to_string).collect::<Vec<_>>().join(", ");
    if runs.len() > MOST_RUNS { format!("{shown} and {} more", runs.len() - MOST_RUNS) } else { shown }
}

/// Never rounds a flake to 0% or 100%.
fn percent(rate: f64) -> String {
    match rate * 100.0 {
        percent if percent < 0.1 => "<0.1%".to_owned(),
        percent if percent < 0.95 => format!("{percent:.1}%"),
        percent if percent < 100.0 => format!("{:.0}%", percent.min(99.0)),
        _ => "100%".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hunt::analyse;
    use crate::hunt::tests::runs;

    const PLAIN: Viewport = Viewport { columns: 80, colour: false, is_brief: false };

    fn findings() -> Analysis {
        let mut runs = runs(&[
            ("checkout › charges the card", "1..11...2."),
            ("cart › <b>starts</b>\x1b[2J\nempty", "...1111..."),
            ("prices", "1234567.89"),
            ("search", ".r........"),
            ("export", "??????????"),
        ]);
        for run in &mut runs {
            run.results[0].file = Some("test/checkout.test.js".into());
            run.results[0].duration_ms = Some(if run.run == 9 { 5003.0 } else { 41.0 });
        }
        Analysis { left_out_runs: vec![11], ..analyse(&runs) }
    }

    #[test]
    fn flakes_and_broken_tests_in_a_terminal() {
        insta::assert_snapshot!(terminal(&findings(), PLAIN));
    }

    #[test]
    fn flakes_and_broken_tests_in_a_job_summary() {
        insta::assert_snapshot!(summary(&findings()).join("\n\n"));
    }

    #[test]
    fn finding_nothing_says_what_could_have_been_missed() {
        let outputs = ["..........", ".", "ss", "11"].map(|it| terminal(&analyse(&runs(&[("a", it)])), PLAIN));
        insta::assert_snapshot!(outputs.join("\n\n----\n\n"));
    }

    #[test]
    fn a_flake_is_never_rounded_to_never_or_always() {
        assert_eq!([0.0004, 0.004, 0.4, 0.998, 1.0].map(percent), ["<0.1%", "0.4%", "40%", "99%", "100%"]);
    }
}
