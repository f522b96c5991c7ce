//! A finished diagnosis in a terminal: the bars, the verdict box, the code and the replay command.

use console::measure_text_width;

use super::bar::Bar;
use super::words::{self, Fact};
use crate::model::{Diagnosis, Site, Verdict, labelled, one_line, printable, wrap};
use crate::render::viewport::Viewport;

const LABEL_COLUMNS: usize = 13;
/// A box's two borders, and a space inside each.
const BORDER_COLUMNS: usize = 4;

pub fn render(diagnosis: &Diagnosis, viewport: Viewport) -> String {
    let mut blocks = vec![heading(diagnosis, viewport), bars(diagnosis, viewport), verdict_box(diagnosis, viewport)];
    blocks.extend(words::timeline(diagnosis).into_iter().map(|(heading, events)| {
        let lines =
            events.iter().zip(1..).flat_map(|(event, n)| labelled(&format!("  {n}. "), event, viewport.columns));
        std::iter::once(viewport.style().bold().apply_to(heading).to_string()).chain(lines).collect()
    }));
    blocks.extend(diagnosis.sites.iter().map(|site| code_frame(site, viewport)));
    blocks.push(notes(diagnosis, viewport));
    // Never wrapped or boxed, so that it can be copied whole.
    blocks.extend(
        words::replay(diagnosis).map(|command| {
            vec!["Replay the failure:".to_owned(), viewport.style().bold().apply_to(command).to_string()]
        }),
    );
    join(&blocks)
}

/// What a search that found nothing has covered, for a reader who hoped that it would.
pub fn without_verdict(diagnosis: &Diagnosis, viewport: Viewport) -> String {
    let facts = words::facts(diagnosis)
        .into_iter()
        .filter(|it| matches!(it.label, "Confidence" | "Evidence" | "Margin" | "Rules out"));
    let lines =
        facts.flat_map(|Fact { label, text }| labelled(&format!("{label:LABEL_COLUMNS$}"), &text, viewport.columns));
    join(&[heading(diagnosis, viewport), bars(diagnosis, viewport), lines.collect(), notes(diagnosis, viewport)])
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
    vec![
        viewport.style().bold().apply_to(one_line(&diagnosis.test.id.name)).to_string(),
        viewport.style().dim().apply_to(about).to_string(),
    ]
}

fn bars(diagnosis: &Diagnosis, viewport: Viewport) -> Vec<String> {
    let bars = diagnosis.conditions.iter().map(|condition| {
        let runs = condition.tally.runs;
        Bar { name: condition.name, runs, failed: condition.tally.failed, planned: runs }
    });
    bars.map(|bar| bar.render(&viewport.style())).collect()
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
    for Fact { label, text } in words::facts(diagnosis) {
        let label = viewport.style().bold().apply_to(format!("{label:LABEL_COLUMNS$}"));
        lines.extend(labelled(&label.to_string(), &text, inner).into_iter().map(row));
    }
    lines.push(rule('╰', '╯'));
    lines
}

fn code_frame(site: &Site, viewport: Viewport) -> Vec<String> {
    let lines = words::frame(site).into_iter().map(|(is_site, line)| {
        let style = if is_site { viewport.style() } else { viewport.style().dim() };
        style.apply_to(console::truncate_str(&line, viewport.columns, "…")).to_string()
    });
    std::iter::once(viewport.style().bold().apply_to(words::site(site)).to_string()).chain(lines).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{SuggestedCause, Suggestion, is_hidden, samples};

    const PLAIN: Viewport = Viewport { columns: 80, colour: false };

    #[cfg(unix)]
    #[test]
    fn a_cause_has_its_code_and_replay_command() {
        insta::assert_snapshot!(render(&samples::random(), PLAIN));
    }

    #[cfg(unix)]
    #[test]
    fn a_latent_finding_in_fast_mode_says_both() {
        insta::assert_snapshot!(render(&samples::polluter(), PLAIN));
    }

    #[test]
    fn a_race_has_its_timeline() {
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
            let viewport = Viewport { columns, colour: false };
            assert!(verdict_box(&diagnosis, viewport).iter().all(|line| measure_text_width(line) == columns));
            assert!(!render(&diagnosis, viewport).replace('\n', "").contains(is_hidden));
        }
    }
}
