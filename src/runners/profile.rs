//! What flakerad needs to know about a runner.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::flags::Table;
use super::{Launch, Workers};
use crate::model::{Runner, Thrown};

pub struct Profile {
    pub runner: Runner,
    pub name: &'static str,
    /// None for the runner that is built into Node, which has no globals, no configuration and no compiler.
    pub npm: Option<Npm>,
    /// What a script may call to start it, separated by spaces. The first is its package's own program.
    pub programs: &'static str,
    /// The modules that a test file may import its `test` from, separated by spaces.
    pub module: &'static str,
    /// Other runners' tests borrow from that module, so only an import of `test` or its like tells the runner.
    pub is_module_borrowed: bool,
    /// Runs the whole suite once.
    pub command: &'static [&'static str],
    pub flags: Table,
    /// Whether the launch takes a file in. None leaves it to the runner's configuration.
    pub selects: fn(&Launch, &Candidate) -> Option<bool>,
    /// Its hook, in `npm/hooks`.
    pub hook: &'static str,
    /// Gives Node the arguments and variables that start it with that hook.
    pub start: fn(&Start, &mut Command) -> std::io::Result<()>,
    pub isolation: Isolation,
    pub workers: Workers,
    /// A test may declare more tests while it runs.
    pub has_subtests: bool,
    /// How it words the failure of a test, a hook or a poll of its own that took too long.
    pub timeouts: &'static [&'static str],
    pub idioms: Idioms,
}

pub struct Npm {
    pub package: &'static str,
    /// Other packages that have its program, separated by spaces.
    pub aliases: &'static str,
    /// The major versions that `.ci/versions` spans. Any other is tried, with a note.
    pub tested: RangeInclusive<u32>,
    /// How the names of its configuration files begin.
    pub config: &'static str,
}

/// Where each plan's fresh state comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// A new sandbox in one warm process, which serves only the files that it was started with.
    Sandbox,
    /// A new child of one warm process.
    Child,
    /// A new process, which would load every file of the suite and then run their tests.
    SuiteProcess,
    /// A new process, started for one file.
    FileProcess,
    /// A new browser context, on the stage that one warm process has set for the files that it was started with. A second
    /// worker joins that stage.
    Staged,
}

impl Isolation {
    /// Whether one process serves many plans, and so runs the project's global set-up and teardown once.
    pub fn is_warm(self) -> bool {
        matches!(self, Self::Sandbox | Self::Child | Self::Staged)
    }

    /// Whether a worker serves only the files that it was started with, and exits if it has none.
    pub fn is_bound(self) -> bool {
        matches!(self, Self::Sandbox | Self::Staged)
    }
}

/// How advice is put for this runner.
pub struct Idioms {
    pub fake_clock: &'static str,
    pub fake_timers: &'static str,
    pub mock_random: &'static str,
    pub poll: &'static str,
    /// The function of its own that repeats a callback until it passes, if every version has one.
    pub wait_for: Option<&'static str>,
    /// The object that makes its mocks.
    pub mocks: &'static str,
}

/// A file that a launch may take in, and what a profile may ask about it.
pub struct Candidate<'a> {
    /// With forward slashes, from the launch's folder.
    pub file: &'a str,
    /// Whether it is, or is under, this path.
    pub is_under: &'a dyn Fn(&str) -> bool,
    pub matches_glob: &'a dyn Fn(&str) -> bool,
    /// The values under a key, in the first of these configuration files that is found and in package.json.
    pub setting: &'a dyn Fn(&str, &str) -> Vec<String>,
}

/// What a worker is started for.
pub struct Start<'a> {
    pub launch: &'a Launch,
    /// From the root.
    pub files: &'a [String],
    /// The folder `npm/hooks`.
    pub hooks: &'a Path,
    /// Writes a script that calls `start` in this file of the hooks.
    pub preload: &'a dyn Fn(&str) -> std::io::Result<PathBuf>,
}

impl Profile {
    pub fn packages(&self) -> impl Iterator<Item = &'static str> {
        self.npm.iter().flat_map(|npm| [npm.package].into_iter().chain(npm.aliases.split_whitespace()))
    }

    /// Whether the path leads into one of its packages.
    pub fn is_in(&self, path: &str) -> bool {
        self.packages().any(|name| path.contains(&format!("node_modules/{name}/")))
    }

    /// Its tests drive a page, and import their `test`.
    pub fn has_browser(&self) -> bool {
        self.isolation == Isolation::Staged
    }

    /// One web server serves every test, so each of them touches it.
    pub fn shares_a_web_server(&self) -> bool {
        self.isolation == Isolation::Staged
    }

    /// Whether the runner, Node or flakerad stopped waiting. A message that merely speaks of a timeout is none.
    pub fn is_timeout(&self, error: &Thrown) -> bool {
        matches!(&*error.name, "Timeout" | "TimeoutError")
            || self.timeouts.iter().any(|words| !error.is_assertion() && error.first_line().contains(words))
    }
}

impl Candidate<'_> {
    /// Whether one of the launch's selectors takes it in, as a path or by `matches`. None if there are none.
    pub(super) fn is_selected_by(&self, launch: &Launch, matches: impl Fn(&str) -> bool) -> Option<bool> {
        (!launch.specs.is_empty()).then(|| launch.specs.iter().any(|spec| (self.is_under)(spec) || matches(spec)))
    }
}

impl Start<'_> {
    pub(super) fn hook(&self) -> std::io::Result<OsString> {
        (self.preload)(self.launch.runner.profile().hook).map(Into::into)
    }

    /// Starts the program that has the runner in its own process, as the script did.
    pub(super) fn wrapper(&self, node: &mut Command) -> std::io::Result<()> {
        node.arg("--require").arg(self.hook()?).args(&self.launch.node_args).args(&self.launch.wrapper);
        Ok(())
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().map(|file| self.launch.root.join(file))
    }
}
