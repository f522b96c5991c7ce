//! How each runner is started with its hook.

mod jest;
mod mocha;
mod node;
mod vitest;

use std::ffi::OsString;
use std::path::Path;

use crate::project::{Launch, Runner};

const PRELOAD: &str = "preload.cjs";

pub struct Adapter {
    /// The scripts to write in the worker's folder, each with the file of `hooks/runners` that it starts.
    pub hooks: &'static [(&'static str, &'static str)],
    /// One process serves many plans. Otherwise each gets its own, started ahead of time.
    pub stays_warm: bool,
    /// That process starts another for each plan.
    pub forks: bool,
    /// A process serves only the files that it was started with.
    pub is_bound_to_files: bool,
    /// One process loads every file, and then runs their tests.
    pub loads_whole_suite: bool,
    /// Node's arguments.
    pub arguments: fn(&Start) -> Vec<OsString>,
}

pub struct Start<'a> {
    pub launch: &'a Launch,
    /// The worker's.
    pub folder: &'a Path,
    pub hooks: &'a Path,
    /// From the root.
    pub files: &'a [String],
}

pub fn adapter(runner: Runner) -> &'static Adapter {
    match runner {
        Runner::Jest => &jest::ADAPTER,
        Runner::Vitest => &vitest::ADAPTER,
        Runner::Mocha => &mocha::ADAPTER,
        Runner::Node => &node::ADAPTER,
    }
}

impl Start<'_> {
    fn preload(&self) -> OsString {
        self.folder.join(PRELOAD).into()
    }

    fn paths(&self) -> Vec<OsString> {
        self.files.iter().map(|file| self.launch.root.join(file).into()).collect()
    }

    /// Node's options, then the runner's script.
    fn entry(&self) -> Vec<OsString> {
        words(&self.launch.node_args).into_iter().chain(self.launch.entry.iter().map(Into::into)).collect()
    }
}

fn words(words: &[impl AsRef<str>]) -> Vec<OsString> {
    words.iter().map(|word| word.as_ref().into()).collect()
}
