//! How to start a project's runner.

use std::path::PathBuf;

use crate::model::{Runner, relative, shell};

/// How to start the runner alone: `node <node_args> <entry> <args>` in `cwd`.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub runner: Runner,
    /// What test files are named from: the repository or, outside one, the current folder.
    pub root: PathBuf,
    pub cwd: PathBuf,
    /// Set on top of our own environment.
    pub env: Vec<(String, String)>,
    /// A Node that the command names by path; otherwise the one that runs us.
    pub node: Option<PathBuf>,
    /// For node:test, without `--test` and the flags that only the parent process takes.
    pub node_args: Vec<String>,
    /// The script of the runner, or of a wrapper such as react-scripts. None for node:test.
    pub entry: Option<PathBuf>,
    /// The runner's major version, where it can be told.
    pub major: Option<u32>,
    /// The runner's options, without file selectors, Vitest's subcommand, or flags for watching, coverage, bail,
    /// retries, reporters, shuffling, sharding, worker counts and snapshot updates.
    pub args: Vec<String>,
    /// The file selectors that the command had, with shell globs expanded.
    pub specs: Vec<String>,
    /// The project's own command has several files going at once.
    pub is_parallel: bool,
}

impl Launch {
    /// A variable as the runner will have it.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.env
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.clone())
            .or_else(|| std::env::var(name).ok())
    }

    /// The command, as a shell in the root would take it. What a package manager sets for any script is left out.
    pub fn display(&self) -> String {
        let mut parts = Vec::new();
        if self.cwd != self.root {
            parts.push(format!("cd {} &&", shell::command([relative(&self.cwd, &self.root)])));
        }
        for (name, value) in self.env.iter().filter(|(name, _)| name != "PATH" && !name.starts_with("npm_")) {
            // A script may pass on a secret from the environment, and this line ends up in logs.
            let is_secret = ["TOKEN", "SECRET", "PASS", "KEY"].iter().any(|word| name.to_uppercase().contains(word));
            parts.push(format!("{name}={}", if is_secret { "…".to_owned() } else { shell::command([value]) }));
        }
        let mut words = vec![self.node.as_deref().map_or_else(|| "node".to_owned(), |node| node.display().to_string())];
        words.extend(self.node_args.iter().cloned());
        words.extend(self.entry.iter().map(|entry| relative(entry, &self.cwd)));
        words.extend(self.runner.profile().command[1..].iter().map(|&word| word.to_owned()));
        words.extend(self.args.iter().cloned());
        parts.push(shell::command(words));
        parts.join(" ")
    }
}
