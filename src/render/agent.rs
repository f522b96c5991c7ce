//! Whether a coding agent is reading the output, by the signs that Jest and Vitest go by.

use std::io::IsTerminal;
use std::sync::LazyLock;

const VARIABLES: &str = "AI_AGENT AUGMENT_AGENT CLAUDE_CODE CLAUDECODE CODEX_SANDBOX CODEX_THREAD_ID COPILOT_AGENT COPILOT_CLI \
                         CURSOR_AGENT GEMINI_CLI GOOSE_PROVIDER JUNIE_DATA JUNIE_SHIM_PATH OPENCODE REPL_ID";

pub fn is_reading() -> bool {
    static ANSWER: LazyLock<bool> =
        LazyLock::new(|| is_shown_by(|name| std::env::var(name).unwrap_or_default(), std::io::stdout().is_terminal()));
    *ANSWER
}

/// An agent's last line.
pub fn next(command: &str) -> String {
    format!("Next: {command}")
}

/// What to add to output that has no next step of its own.
pub fn ending(command: Option<String>) -> String {
    command.filter(|_| is_reading()).map(|it| format!("\n{}", next(&it))).unwrap_or_default()
}

fn is_shown_by(variable: impl Fn(&str) -> String, is_terminal: bool) -> bool {
    VARIABLES.split(' ').any(|name| !variable(name).is_empty())
        || variable("PATH").replace('\\', "/").contains(".pi/agent")
        || variable("EDITOR").contains("devin")
        // A person may use that editor's terminal too.
        || variable("TERM_PROGRAM").contains("kiro") && !is_terminal
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_known_by_a_variable_that_is_not_empty() {
        let with = |set: &str, value: &str, is_terminal| {
            is_shown_by(|name| if name == set { value } else { "" }.to_owned(), is_terminal)
        };
        assert!(
            with("AI_AGENT", "any", true) && with("CURSOR_AGENT", "1", true) && with("TERM_PROGRAM", "kiro", false)
        );
        assert!(!with("AI_AGENT", "", false) && !with("TERM_PROGRAM", "kiro", true) && !with("EDITOR", "vim", false));
    }
}
