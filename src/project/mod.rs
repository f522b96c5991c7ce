//! The user's project: which test they mean, and how its runner is launched.

mod catalogue;
mod compiled;
mod explain;
mod files;
mod flags;
mod globs;
mod launch;
mod literals;
mod locate;
mod package;
mod pattern;
mod plan;
mod resolve;
mod script;
mod search;
mod settings;
mod source;
mod suite;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::test_id::ListedTest;

pub use files::read_text;
pub use locate::locate;
pub use pattern::{Pattern, find};
pub use plan::{detect_runner, launch_for};
pub use resolve::resolve;
pub use suite::sibling_files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Runner {
    Jest,
    Vitest,
    Mocha,
    Node,
}

impl fmt::Display for Runner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Jest => "Jest",
            Self::Vitest => "Vitest",
            Self::Mocha => "Mocha",
            Self::Node => "node:test",
        })
    }
}

/// What the user said, besides the pattern, about which test they mean and how to run it.
#[derive(Clone, Debug)]
pub struct Selection {
    pub cwd: PathBuf,
    /// From `cwd` or from the repository's root.
    pub file: Option<PathBuf>,
    pub occurrence: Option<u32>,
    pub runner: Option<Runner>,
    /// Stands in for the package's test script. Empty when not given.
    pub command: Vec<String>,
}

impl Selection {
    /// The current folder and the root, with links followed as runners follow them.
    fn folders(&self) -> (PathBuf, PathBuf) {
        let cwd = files::real_path(&self.cwd);
        let root = root(&cwd).to_owned();
        (cwd, root)
    }
}

/// How to start the runner alone: `node <node_args> <entry> <args>` in `cwd`.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub runner: Runner,
    /// What test files are named from: see [`root`].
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
    /// The runner's options, without file selectors, Vitest's subcommand, or flags for watching, coverage, bail,
    /// retries, reporters, shuffling, sharding, worker counts and snapshot updates.
    pub args: Vec<String>,
    /// The file selectors that the command had, with shell globs expanded.
    pub specs: Vec<String>,
}

/// What loading some test files found.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// In declared order.
    pub tests: Vec<ListedTest>,
    /// Files that did not load, each with its error.
    pub unloadable: Vec<(String, String)>,
    /// Files that gave tests in place of one that was asked for.
    pub indexes: Vec<String>,
}

/// Loads test files to see their tests. Files are named as in [`crate::test_id::TestId`].
pub trait Lister {
    /// Runs no test. A file that the runner's configuration leaves out has no tests and no error.
    fn list(&mut self, launch: &Launch, files: &[String]) -> Result<Listing>;

    /// Runs the files' tests, to see the node:test subtests that only exist while their parent runs.
    fn list_by_running(&mut self, launch: &Launch, files: &[String]) -> Result<Listing>;
}

/// The one test that a pattern names.
#[derive(Clone, Debug)]
pub struct Resolved {
    pub launch: Launch,
    pub target: ListedTest,
    /// Every test in the target's file, the target included, in declared order.
    pub file_tests: Vec<ListedTest>,
    /// What the user should know, such as that the tests are compiled output.
    pub notes: Vec<String>,
}

/// Whether `npm test` has a script to run in `folder`.
pub fn has_test_script(folder: &Path) -> bool {
    let nearest = package::Package::enclosing(folder).ok().and_then(|packages| packages.into_iter().next());
    nearest.is_some_and(|package| package.script("test").is_some_and(|script| !script.contains("no test specified")))
}

/// The repository that `cwd` is in or, outside one, `cwd`.
pub fn root(cwd: &Path) -> &Path {
    cwd.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(cwd)
}

fn regex(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid expression")
}
