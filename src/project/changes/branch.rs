//! A branch's changes, as git tells them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::edits::Edit;
use super::reach::{Reach, is_in};
use super::{base, imports, settings};
use crate::model::{Error, Result, TITLE_SEPARATOR, TestId, one_line};
use crate::project::git::{Index, git, output};
use crate::project::{compiled, files, source};

#[derive(Debug)]
pub struct Changes {
    pub root: PathBuf,
    /// The commit that they are counted from.
    pub base: String,
    /// The files that are new, edited or deleted, from the root.
    edits: BTreeMap<String, Edit>,
    /// For each file that was renamed, its name on the base.
    pub renames: HashMap<String, String>,
    /// What git ignores. A folder ends in a slash.
    pub(super) ignored: Vec<String>,
    reach: Reach,
    /// The submodules that the branch moved, and that are not checked out at their new commit.
    pub stale_submodules: Vec<String>,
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
        let (base, note) = base::fork_point(base, root)?;
        let ignored = listed(root, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
        let (edits, renames, reach) = Default::default();
        let stale_submodules = stale_submodules(root, &base)?;
        let mut changes = Self { root: root.to_owned(), base, edits, renames, ignored, reach, stale_submodules, note };
        changes.read_edits()?;
        if !changes.edits.is_empty() {
            changes.reach = Reach::of(changes.edits.keys(), root);
        }
        Ok(changes)
    }

    fn read_edits(&mut self) -> Result<()> {
        let (root, base) = (self.root.clone(), self.base.clone());
        let index = Index::copy_of(&root)?;
        let untracked = listed(&root, &["ls-files", "-z", "--others", "--exclude-standard"])?;
        self.edits.extend(untracked.into_iter().map(|file| (file, Edit::Whole)));
        let diff = ["diff", "--name-status", "--find-renames", "--ignore-submodules=none", "-z", &base, "--"];
        let statuses = index.output(&diff)?;
        let mut words = statuses.split_terminator('\0').map(String::from);
        while let (Some(status), Some(old)) = (words.next(), words.next()) {
            let new = if status.starts_with('R') { words.next().unwrap_or_default() } else { old.clone() };
            if root.join(&new).is_dir() {
                let inside = files::files_under(&root.join(&new), true, |_| true);
                self.edits.extend(inside.iter().map(|path| (files::relative(path, &root), Edit::Whole)));
            } else if let Some(edit) = self.edit_of(&status, &old, &new, &index)? {
                self.edits.insert(new.clone(), edit);
            }
            if old != new {
                self.edits.entry(old.clone()).or_insert(Edit::Whole);
                self.renames.insert(new, old);
            }
        }
        self.edits.retain(|file, _| !file.split('/').any(|part| part == "node_modules"));
        Ok(())
    }

    /// None if it can change no test.
    fn edit_of(&self, status: &str, old: &str, new: &str, index: &Index) -> Result<Option<Edit>> {
        let (root, text) = (&self.root, files::read_searchable(&self.root.join(new)).unwrap_or_default());
        if status == "M" && settings::name_of(new) == "package.json" {
            let before = output(root, &["show", &format!("{}:{old}", self.base)])?;
            return Ok((settings::telling_part(&before) != settings::telling_part(&text)).then_some(Edit::Whole));
        }
        if !status.starts_with(['M', 'R']) || !source::declares_tests(&text) {
            return Ok(Some(Edit::Whole));
        }
        let flags = ["diff", "--no-ext-diff", "--no-color", "--find-renames", "-U0", "--ignore-cr-at-eol"];
        Ok(Some(Edit::of(&index.output(&[&flags[..], &[&self.base, "--", old, new]].concat())?, &text)))
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.stale_submodules.is_empty()
    }

    /// 0 for a file that was edited, 1 for one that imports such a file, and so on. None if it is not reached.
    pub fn distance(&self, file: &str) -> Option<u32> {
        self.reach.distance(file)
    }

    /// Whether the test itself is new or edited. `source` is its file, or what that was compiled from.
    pub fn has_edited(&self, test: &TestId, source: &str) -> bool {
        self.edits.get(source).is_some_and(|edit| edit.touches(test))
    }

    /// The files of the base that may have the test: its own, under its old name, and any that has lost its title.
    pub fn former_files(&self, test: &TestId, source: &str) -> Result<Vec<String>> {
        let own = self.renames.get(source).map_or(source, String::as_str);
        let is_in_submodule = self.root.join(own).parent().is_some_and(|folder| files::root(folder) != self.root);
        let is_there =
            is_in_submodule || git(&self.root, &["cat-file", "-e", &format!("{}:{own}", self.base)])?.is_ok();
        let title = test.name.rsplit(TITLE_SEPARATOR).next().unwrap_or_default();
        let having = git(&self.root, &["grep", "-z", "-l", "-F", "-e", title, &self.base])?.unwrap_or_default();
        let having = having.split_terminator('\0').filter_map(|it| Some(it.split_once(':')?.1));
        let has_lost_it = |file: &&str| {
            let text = || files::read_searchable(&self.root.join(file)).unwrap_or_default();
            let may_have_tests = files::is_script(Path::new(file)) && !imports::is_source(file);
            *file != own && may_have_tests && self.edits.contains_key(*file) && !text().contains(title)
        };
        Ok(is_there.then_some(own).into_iter().chain(having.filter(has_lost_it)).map(String::from).collect())
    }

    /// Each file that is new, edited or deleted.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.edits.keys()
    }

    /// Whether git ignores `path` as a build of sources that the branch has changed.
    pub(super) fn is_changed_build(&self, path: &str) -> bool {
        let path = path.trim_end_matches('/');
        let (folder, name) = folder_and_name(path);
        let is_output = compiled::is_output_folder(name) || name.ends_with(".tsbuildinfo");
        let is_beside = |file: &String| files::is_script(Path::new(file)) && imports::stem(file) == imports::stem(path);
        let is_built = |file: &String| {
            is_code_of_package(file) || !compiled::outputs(&self.root.join(file), &self.root.join(folder)).is_empty()
        };
        is_output && self.sources_in(folder).any(is_built) || self.files().any(is_beside)
    }

    fn sources_in(&self, folder: &str) -> impl Iterator<Item = &String> {
        self.files().filter(move |file| is_in(file, folder) && files::is_script(Path::new(file)))
    }

    /// Why a run of `file`, for the test file `source`, would miss the change. Ask once the test script has run.
    pub fn stale_build(&self, source: &str, file: &str) -> Option<String> {
        let own = (source != file).then(|| settings::folder_of(source, &self.root));
        let folder = own.as_deref().or(self.reach.built(source))?;
        let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let is_output = |path: &&String| {
            let (above, name) = folder_and_name(path.trim_end_matches('/'));
            above == folder && compiled::is_output_folder(name)
        };
        let outputs = self.ignored.iter().filter(is_output).map(|path| self.root.join(path));
        let inside = outputs.flat_map(|path| WalkBuilder::new(path).standard_filters(false).build().flatten());
        let ran = own.iter().map(|_| self.root.join(file));
        let built = inside.map(|it| it.into_path()).chain(ran).filter_map(|it| modified(&it)).max()?;
        let is_compiled = |it: &&String| is_code_of_package(it) || *it == source;
        let newer =
            self.sources_in(folder).filter(is_compiled).find(|it| modified(&self.root.join(it)) > Some(built))?;
        Some(format!("it runs compiled output that is older than {}. Build the project first.", one_line(newer)))
    }
}

/// Rather than a test or a tool's configuration.
fn is_code_of_package(file: &str) -> bool {
    imports::is_source(file) && !settings::name_of(file).contains(".config.")
}

fn folder_and_name(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn listed(root: &Path, args: &[&str]) -> Result<Vec<String>> {
    Ok(output(root, args)?.split_terminator('\0').map(String::from).collect())
}

fn stale_submodules(root: &Path, base: &str) -> Result<Vec<String>> {
    let staged = listed(
        root,
        &["diff", "--cached", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none", "-z", base, "--"],
    )?;
    let mut stale = Vec::new();
    for pair in staged.chunks_exact(2) {
        let ([_, "160000", _, commit, _], folder) = (&Vec::from_iter(pair[0].split(' '))[..], root.join(&pair[1]))
        else {
            continue;
        };
        if !folder.join(".git").exists() || git(&folder, &["rev-parse", "HEAD"])?.as_deref() != Ok(commit) {
            stale.push(pair[1].clone());
        }
    }
    Ok(stale)
}
