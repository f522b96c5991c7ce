//! The results of `replay` and `verify` in a terminal.

use super::diagnosis::{terminal, words};
use super::viewport::Viewport;
use crate::model::{Conclusion, Replay, Verification, labelled, one_line, printable};

pub fn render(replay: &Replay, viewport: Viewport) -> String {
    let mark = match replay.failure {
        Some(_) => viewport.style().red().bold().apply_to("FAILED"),
        None => viewport.style().green().bold().apply_to("PASSED"),
    };
    let mut lines = vec![format!("{mark} {} ({})", one_line(&replay.test.id.name), words::place(&replay.test))];
    if let Some(failure) = &replay.failure {
        let text = printable(&format!("{}: {}", failure.error, failure.message.trim_end()));
        lines.extend(text.lines().map(|line| format!("  {line}").trim_end().to_owned()));
        lines.extend(failure.at.iter().map(|at| format!("  at {}", one_line(at))));
    }
    lines.extend(replay.notes.iter().flat_map(|note| labelled("Note: ", &printable(note), viewport.columns)));
    lines.join("\n")
}

pub fn verification(verification: &Verification, viewport: Viewport) -> String {
    let replay = verification.replay.iter().map(|replay| {
        format!(
            "The last {}:\n{}",
            if verification.witnessed { "witness" } else { "reproduction" },
            render(replay, viewport)
        )
    });
    let diagnosis = verification.diagnosis.iter().map(|diagnosis| match verification.conclusion {
        Conclusion::Passes => terminal::without_verdict(diagnosis, viewport),
        _ => terminal::render(diagnosis, viewport),
    });
    let conclusion = match verification.conclusion {
        Conclusion::Passes if verification.witnessed => {
            viewport.style().green().apply_to("Verified: the witness now passes, and nothing else made it fail.")
        }
        Conclusion::Passes if verification.replay.is_some() => viewport
            .style()
            .yellow()
            .apply_to("No witness: what reproduced it now passes, but with no proved cause that does not show a fix."),
        Conclusion::Passes => viewport
            .style()
            .yellow()
            .apply_to("No witness: its failure was never reproduced here, so this does not show that it is fixed."),
        Conclusion::StillFails => viewport.style().red().apply_to("Not fixed: it still fails."),
        Conclusion::Unfinished => viewport.style().yellow().apply_to("Not verified: the search did not finish."),
    };
    replay.chain(diagnosis).chain([conclusion.bold().to_string()]).collect::<Vec<_>>().join("\n\n")
}
