//! The results of `replay` and `verify` in a terminal.

use super::diagnosis::{terminal, words};
use super::screen::Screen;
use super::text::{labelled, one_line, printable};
use crate::replay::Replay;
use crate::verify::{Conclusion, Verification};

pub fn render(replay: &Replay, screen: Screen) -> String {
    let mark = match replay.failure {
        Some(_) => screen.style().red().bold().apply_to("FAILED"),
        None => screen.style().green().bold().apply_to("PASSED"),
    };
    let mut lines = vec![format!("{mark} {} ({})", one_line(&replay.test.id.name), words::place(&replay.test))];
    if let Some(failure) = &replay.failure {
        let text = printable(&format!("{}: {}", failure.error, failure.message.trim_end()));
        lines.extend(text.lines().map(|line| format!("  {line}").trim_end().to_owned()));
        lines.extend(failure.at.iter().map(|at| format!("  at {}", one_line(at))));
    }
    lines.extend(replay.notes.iter().flat_map(|note| labelled("Note: ", &printable(note), screen.columns)));
    lines.join("\n")
}

pub fn verification(verification: &Verification, screen: Screen) -> String {
    let replay = verification.replay.iter().map(|replay| format!("The last witness:\n{}", render(replay, screen)));
    let diagnosis = verification.diagnosis.iter().map(|diagnosis| terminal::render(diagnosis, screen));
    let conclusion = match verification.conclusion {
        Conclusion::Passes => screen.style().green().apply_to("Verified: nothing made it fail."),
        Conclusion::StillFails => screen.style().red().apply_to("Not fixed: it still fails."),
        Conclusion::Unfinished => screen.style().yellow().apply_to("Not verified: the search did not finish."),
    };
    replay.chain(diagnosis).chain([conclusion.bold().to_string()]).collect::<Vec<_>>().join("\n\n")
}
