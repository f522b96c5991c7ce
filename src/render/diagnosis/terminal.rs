//! A finished diagnosis in a terminal: the answer in a box, the code and the commands, and then the evidence.

use console::measure_text_width;

use super::bar::Bar;
use super::facts::{self, Fact};
use super::{brief, words};
use crate::model::{Diagnosis, Site, Verdict, labelled, one_line, printable, wrap};
use crate::render::viewport::Viewport;

/// A box's two borders, and a space inside each.
const BORDER_COLUMNS: usize = 4;

pub fn render(diagnosis: &Diagnosis, viewport: Viewport) -> String {
    if viewport.is_brief {
        return brief::render(diagnosis);
    }
    let mut blocks = vec![heading(diagnosis, viewport), verdict_box(diagnosis, viewport)];
    blocks.extend(diagnosis.sites.first().map(|site| code_frame(site, viewport)));
    blocks.extend(words::diff(diagnosis).map(|diff| coloured_diff(&diff, viewport)));
    blocks.push(commands(diagnosis, viewport));
    blocks.push(table(&facts::evidence(diagnosis), viewport.columns, viewport));
    blocks.push(bars(diagnosis, viewport));
    blocks.extend(words::timeline(diagnosis).into_iter().map(|(heading, events)| {
        let lines =
            events.iter().zip(1..).flat_map(|(event, n)| labelled(&format!("  {n}. "), event, viewport.columns));
        std::iter::once(viewport.style().bold().apply_to(heading).to_string()).chain(lines).collect()
    }));
    let others = diagnosis.sites.iter().skip(1);
    blocks.extend(others.map(|site| [wrap(&words::site(site), viewport.columns), code_frame(site, viewport)].concat()));
    blocks.push(notes(diagnosis, viewport));
    join(&blocks)
}

/// Never wrapped or boxed, so that each can be copied whole.
fn commands(diagnosis: &Diagnosis, viewport: Viewport) -> Vec<String> {
    let next = if diagnosis.failing_setting().is_some() { "Check your fix:" } else { "Search for longer:" };
    let all = [
        ("Apply it:", words::apply(diagnosis)),
        ("Replay the failure:", words::replay(diagnosis)),
        (next, words::next(diagnosis)),
    ];
    let lines = |(label, command): (&str, Option<String>)| {
        Some([label.to_owned(), viewport.style().bold().apply_to(command?).to_string()])
    };
    all.into_iter().filter_map(lines).flatten().collect()
}

fn coloured_diff(diff: &str, viewport: Viewport) -> Vec<String> {
    let lines = diff.lines().enumerate().map(|(n, line)| {
        let style = match line.as_bytes() {
            [b'+', ..] if n > 1 => viewport.style().green(),
            [b'-', ..] if n > 1 => viewport.style().red(),
            _ => viewport.style().dim(),
        };
        style.apply_to(line).to_string()
    });
    wrap(words::TRIED_DIFF, viewport.columns).into_iter().chain(lines).collect()
}

fn table(facts: &[Fact], columns: usize, viewport: Viewport) -> Vec<String> {
    let width = facts.iter().map(|it| it.label.len()).max().unwrap_or(0) + 2;
    let row = |Fact { label, text }: &Fact| {
        labelled(&viewport.style().bold().apply_to(format!("{label:width$}")).to_string(), text, columns)
    };
    facts.iter().flat_map(row).collect()
}

fn notes(diagnosis: &Diagnosis, viewport: Viewport) -> Vec<String> {
    diagnosis.notes.iter().flat_map(|note| labelled("Note: ", &printable(note), viewport.columns)).collect()
}

fn join(blocks: &[Vec<String>]) -> String {
    let blocks: Vec<_> = blocks.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n")).collect();
    blocks.join("\n\n")
}

fn heading(diagnosis: &Diagnosis, viewport: Viewport) -> Vec<String> {
    let about = format!("{} · {} · {}", words::place(&diagnosis.test), diagnosis.runner, words::effort(diagnosis));
    let lines = [(viewport.style().bold(), one_line(&diagnosis.test.id.name)), (viewport.style().dim(), about)];
    let styled = |(style, text): (console::Style, String)| {
        wrap(&text, viewport.columns).into_iter().map(move |it| style.apply_to(it).to_string())
    };
    lines.into_iter().flat_map(styled).collect()
}

fn bars(diagnosis: &Diagnosis, viewport: Viewport) -> Vec<String> {
    let bars = diagnosis.conditions.iter().map(|condition| {
        let runs = condition.tally.runs;
        Bar { name: condition.name, runs, failed: condition.tally.failed, planned: runs }
    });
    bars.map(|bar| bar.render(&viewport.style(), viewport.columns)).collect()
}

fn verdict_box(diagnosis: &Diagnosis, viewport: Viewport) -> Vec<String> {
    let ink = match diagnosis.verdict {
        Verdict::NotReproduced => viewport.style().green(),
        _ if diagnosis.failed_by_itself() => viewport.style().red(),
        _ => viewport.style().yellow(),
    };
    let inner = viewport.columns - BORDER_COLUMNS;
    let rule = |left, right| ink.apply_to(format!("{left}{}{right}", "─".repeat(inner + 2))).to_string();
    let row = |text: String| {
        let padding = " ".repeat(inner.saturating_sub(measure_text_width(&text)));
        format!("{side} {text}{padding} {side}", side = ink.apply_to('│'))
    };
    let title = wrap(&format!("DIAGNOSTIC VERDICT: {}", words::verdict(diagnosis)), inner);
    let mut lines = vec![rule('╭', '╮')];
    lines.extend(title.iter().map(|line| row(ink.clone().bold().apply_to(line).to_string())));
    lines.push(rule('├', '┤'));
    lines.extend(table(&facts::answer(diagnosis), inner, viewport).into_iter().map(row));
    lines.push(rule('╰', '╯'));
    lines
}

fn code_frame(site: &Site, viewport: Viewport) -> Vec<String> {
    let lines = words::frame(site).into_iter().map(|(is_site, line)| {
        let style = if is_site { viewport.style() } else { viewport.style().dim() };
        style.apply_to(console::truncate_str(&line, viewport.columns, "…")).to_string()
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{SuggestedCause, Suggestion, is_hidden, samples};

    const PLAIN: Viewport = Viewport { columns: 80, colour: false, is_brief: false };

    #[cfg(unix)]
    #[test]
    fn a_cause_has_its_code_and_replay_command() {
        insta::assert_snapshot!(render(&samples::random(), PLAIN));
    }

    #[cfg(unix)]
    #[test]
    fn a_latent_finding_says_so() {
        insta::assert_snapshot!(render(&samples::polluter(), PLAIN));
    }

    #[cfg(unix)]
    #[test]
    fn with_no_proof_the_given_failure_and_the_best_lead_come_first() {
        insta::assert_snapshot!(render(&samples::out_of_time(), PLAIN));
    }

    #[test]
    fn in_a_narrow_terminal_only_commands_and_diffs_overflow() {
        for diagnosis in
            [samples::random(), samples::race(), samples::timeout(), samples::environment(), samples::out_of_time()]
        {
            let text = render(&Diagnosis { patch: None, ..diagnosis }, Viewport { columns: 40, ..PLAIN });
            assert_eq!(text.lines().find(|line| measure_text_width(line) > 40 && !line.starts_with("npx ")), None);
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_race_has_its_diff_and_its_timeline() {
        insta::assert_snapshot!(render(&samples::race(), PLAIN));
    }

    #[test]
    fn a_timeout_has_its_margin_and_its_longest_parts() {
        insta::assert_snapshot!(render(&samples::timeout(), PLAIN));
    }

    #[test]
    fn an_abstention_has_hints_notes_and_the_models_guess() {
        let suggestion = Some(Suggestion { model: "small".into(), cause: Some(SuggestedCause::Network), reason: None });
        insta::assert_snapshot!(render(&Diagnosis { suggestion, ..samples::environment() }, PLAIN));
    }

    #[test]
    fn a_test_that_never_failed_says_what_that_rules_out() {
        insta::assert_snapshot!(render(&samples::not_reproduced(), Viewport { columns: 60, ..PLAIN }));
    }

    #[test]
    fn colour_changes_nothing_else() {
        let coloured = render(&samples::random(), Viewport { colour: true, ..PLAIN });
        assert!(coloured.contains('\x1b'));
        assert_eq!(console::strip_ansi_codes(&coloured), render(&samples::random(), PLAIN));
    }

    #[test]
    fn the_box_keeps_its_shape_whatever_the_text() {
        let hostile = format!("\x1b[2J\r日本語\t\u{202e}{}\n::error::x", "w".repeat(300));
        let mut diagnosis = samples::polluter();
        diagnosis.test.id.name.clone_from(&hostile);
        diagnosis.culprits[0] = diagnosis.test.id.clone().into();
        diagnosis.failure.as_mut().unwrap().message = hostile;
        for columns in [40, 80, 100] {
            let viewport = Viewport { columns, ..PLAIN };
            assert!(verdict_box(&diagnosis, viewport).iter().all(|line| measure_text_width(line) == columns));
            assert!(!render(&diagnosis, viewport).replace('\n', "").contains(is_hidden));
        }
    }
}
