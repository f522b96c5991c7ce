//! Notices tracked files that change while the tests run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::process;
use crate::project;

const MOST_NAMED: usize = 10;

pub struct Worktree {
    root: PathBuf,
    before: Modified,
}

/// The tracked files that differ from git's index, each with when it was last written.
type Modified = BTreeMap<String, Option<SystemTime>>;

impl Worktree {
    pub fn snapshot(cwd: &Path) -> Self {
        let root = project::root(cwd).to_owned();
        Self { before: modified(&root), root }
    }

    /// A note for the user, if there is anything to say.
    pub fn changes(&self) -> Option<String> {
        let after = modified(&self.root);
        let files: BTreeSet<_> = self.before.keys().chain(after.keys()).map(String::as_str).collect();
        let mut changed: Vec<_> = files.into_iter().filter(|&file| self.before.get(file) != after.get(file)).collect();
        let more = if changed.len() > MOST_NAMED { ", …" } else { "" };
        changed.truncate(MOST_NAMED);
        (!changed.is_empty())
            .then(|| format!("Tracked files changed while the tests ran: {}{more}", changed.join(", ")))
    }
}

/// Empty outside a repository, or without git.
fn modified(root: &Path) -> Modified {
    if !root.join(".git").exists() {
        return Modified::new();
    }
    let listing = process::program("git").args(["ls-files", "--modified", "-z"]).current_dir(root).output();
    let names = listing.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let written = |name: &str| root.join(name).metadata().and_then(|file| file.modified()).ok();
    names.split_terminator('\0').map(|name| (name.to_owned(), written(name))).collect()
}
