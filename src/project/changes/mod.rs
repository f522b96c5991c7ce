//! What a branch has changed, with its uncommitted and untracked files, and the tests that this reaches.

mod base;
mod edits;
mod git;
mod imports;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use crate::model::{Error, Result, TestId};
use edits::Edit;
use git::git;

#[derive(Debug)]
pub struct Changes {
    /// The files that are new, edited or deleted, from the root.
    edits: BTreeMap<String, Edit>,
    /// For each script that the changes reach, how many imports away they are.
    distances: HashMap<String, u32>,
    pub note: Option<String>,
}

impl Changes {
    /// `base` is a branch or a commit. Without one, it is the pull request's target or the default branch.
    pub fn since(base: Option<&str>, root: &Path) -> Result<Self> {
        if !root.join(".git").exists() {
            return Err(Error::new(
                "--changed needs a git repository, and this folder is in none. Name the files instead.",
            ));
        }
        let (commit, note) = base::fork_point(base, root)?;
        let list =
            |args: &[&str]| git(root, args)?.map_err(|said| Error::new(format!("git {} failed: {said}", args[0])));
        let statuses = list(&["diff", "--name-status", "--no-renames", "-z", &commit, "--"])?;
        let untracked = list(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        let mut edits =
            BTreeMap::from_iter(untracked.split_terminator('\0').map(|file| (file.to_owned(), Edit::Whole)));
        for pair in Vec::from_iter(statuses.split_terminator('\0')).chunks_exact(2) {
            let (is_modified, file) = (pair[0] == "M", pair[1]);
            let text = super::files::read_searchable(&root.join(file))
                .filter(|it| is_modified && super::source::declares_tests(it));
            let diff =
                || list(&["diff", "--no-ext-diff", "--no-color", "-U0", "--ignore-cr-at-eol", &commit, "--", file]);
            edits.insert(file.to_owned(), text.map_or(Ok(Edit::Whole), |text| diff().map(|it| Edit::of(&it, &text)))?);
        }
        edits.retain(|file, _| !file.split('/').any(|part| part == "node_modules"));
        let distances = if edits.is_empty() { HashMap::new() } else { imports::distances(edits.keys(), root) };
        Ok(Self { edits, distances, note })
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// 0 for a file that was edited, 1 for one that imports such a file, and so on.
    pub fn distance(&self, file: &str) -> Option<u32> {
        self.distances.get(file).copied()
    }

    /// False only for a test whose file changed in nothing but its other tests.
    pub fn reach(&self, test: &TestId, line: Option<u32>, root: &Path) -> bool {
        let Some(Edit::Tests(spans)) = self.edits.get(&test.file) else { return true };
        let imports_a_change = || imports::of_file(&test.file, root, self.distances.keys());
        line.is_none_or(|line| spans.iter().any(|span| span.contains(&line))) || imports_a_change()
    }
}
