//! The result of `replay` in a terminal.

use super::diagnosis::words;
use super::viewport::Viewport;
use crate::model::{Replay, labelled, one_line, printable};

/// An error may have a whole page in it.
const BRIEF_LINES: usize = 12;

pub fn render(replay: &Replay, viewport: Viewport) -> String {
    let mark = match replay.failure {
        Some(_) => viewport.style().red().bold().apply_to("FAILED"),
        None => viewport.style().green().bold().apply_to("PASSED"),
    };
    let mut lines = vec![format!("{mark} {} ({})", one_line(&replay.test.id.name), words::place(&replay.test))];
    if let Some(failure) = &replay.failure {
        let text = printable(&format!("{}: {}", failure.error, failure.message.trim_end()));
        let most = if viewport.is_brief { BRIEF_LINES } else { usize::MAX };
        lines.extend(text.lines().take(most).map(|line| format!("  {line}").trim_end().to_owned()));
        lines.extend(failure.at.iter().map(|at| format!("  at {}", one_line(at))));
    }
    lines.extend(replay.notes.iter().flat_map(|note| labelled("Note: ", &printable(note), viewport.columns)));
    lines.join("\n")
}
