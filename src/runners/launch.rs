//! How to start a project's runner.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{Runner, relative, secrets, shell, shorten};
use crate::process::{Script, Started};

/// Names a file with the launch that a diagnosis hands to its own replay command, since its script is running already.
pub const LAUNCH_VARIABLE: &str = "FLAKERAD_LAUNCH";
const MOST_VARIABLES_SHOWN: usize = 8;
/// A wrapper may pass a whole configuration as one word.
const LONGEST_WORD_SHOWN: usize = 200;

/// How to start the runner alone: `node <node_args> <entry> <args>` in `cwd`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub runner: Runner,
    /// What test files are named from: the repository or, outside one, the current folder.
    pub root: PathBuf,
    pub cwd: PathBuf,
    /// How the runner's variables differ from our own. One with no value is unset.
    pub env: Vec<(String, Option<String>)>,
    /// The script's Node, unless that is the one that runs us.
    pub node: Option<PathBuf>,
    /// For node:test, without `--test` and the flags that only the parent process takes.
    pub node_args: Vec<String>,
    /// The runner's script. None for node:test.
    pub entry: Option<PathBuf>,
    /// The script and arguments of a program that has the runner in its own process, and so is started in its place.
    pub wrapper: Vec<String>,
    /// Which of the runner's projects runs a file that is in several. By default, the first.
    pub project: Option<String>,
    /// The runner's major version, where it can be told.
    pub major: Option<u32>,
    /// The runner's options, without file selectors, Vitest's subcommand, or flags for watching, coverage, bail,
    /// retries, reporters, shuffling, sharding, worker counts and snapshot updates.
    pub args: Vec<String>,
    /// The file selectors that the command had, with shell globs expanded.
    pub specs: Vec<String>,
    /// The project's own command has several files going at once.
    pub is_parallel: bool,
    /// None for one that was handed over.
    #[serde(skip)]
    pub origin: Option<Arc<Origin>>,
}

/// Where in which test script a launch was taken.
#[derive(Debug, PartialEq)]
pub struct Origin {
    pub script: Script,
    /// The runners that the script starts, up to this one.
    pub starts: Vec<Started>,
    /// Something runs before the runner, and may reset what its tests leave.
    pub has_earlier_steps: bool,
    /// A command after the runner, which no trial runs.
    pub later_step: Option<String>,
}

impl Launch {
    /// A variable as the runner will have it.
    pub fn variable(&self, name: &str) -> Option<String> {
        let changed = self.env.iter().find(|(key, _)| key == name);
        changed.map_or_else(|| std::env::var(name).ok(), |(_, value)| value.clone())
    }

    /// The same in a copy of the project, with no test script behind it.
    pub fn moved_to(&self, root: &Path) -> Self {
        let path = |path: &PathBuf| {
            path.strip_prefix(&self.root)
                .map_or(path.clone(), |rest| root.components().chain(rest.components()).collect())
        };
        let own_root =
            crate::model::regex(&format!(r#"{}([/\\"':;\s]|$)"#, regex::escape(&self.root.to_string_lossy())));
        let word = |word: &String| {
            own_root.replace_all(word, |it: &regex::Captures| format!("{}{}", root.display(), &it[1])).into_owned()
        };
        let words = |words: &[String]| Vec::from_iter(words.iter().map(word));
        Self {
            root: root.to_owned(),
            cwd: path(&self.cwd),
            env: self.env.iter().map(|(name, value)| (name.clone(), value.as_ref().map(word))).collect(),
            node_args: words(&self.node_args),
            entry: self.entry.as_ref().map(path),
            wrapper: words(&self.wrapper),
            args: words(&self.args),
            specs: words(&self.specs),
            origin: None,
            ..self.clone()
        }
    }

    /// The command, for a person. What a shell or a package manager sets for any script is left out.
    pub fn display(&self) -> String {
        let mut parts = Vec::new();
        if self.cwd != self.root {
            parts.push(format!("cd {} &&", shell::command([relative(&self.cwd, &self.root)])));
        }
        let usual = regex::regex!(
            r"(?i)^(?:npm_|pnpm_|yarn_|berry_|corepack_|turbo_)|^(?:PATH|PWD|OLDPWD|INIT_CWD|PROJECT_CWD|SHLVL|_|NODE|NODE_PATH|COLOR|EDITOR)$"
        );
        let own = self.env.iter().filter(|(name, _)| !usual.is_match(name));
        let mut variables = own.filter_map(|(name, value)| Some(secrets::variable(name, value.as_ref()?)));
        parts.extend(variables.by_ref().take(MOST_VARIABLES_SHOWN));
        parts.extend(variables.next().map(|_| "…".to_owned()));
        let mut words = vec![self.node.as_deref().map_or_else(|| "node".to_owned(), |node| node.display().to_string())];
        words.extend(self.node_args.iter().cloned());
        if self.wrapper.is_empty() {
            words.extend(self.entry.iter().map(|entry| relative(entry, &self.cwd)));
            words.extend(self.runner.profile().command[1..].iter().map(|&word| word.to_owned()));
            words.extend(self.args.iter().cloned());
        }
        words.extend(self.wrapper.iter().cloned());
        parts.push(shell::command(secrets::mask_words(&words).iter().map(|word| shorten(word, LONGEST_WORD_SHOWN))));
        parts.join(" ")
    }
}
