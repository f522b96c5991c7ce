//! Notices the files that the tests leave, change or remove, whether or not git tracks them.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;

use crate::model::{Error, Result, is_listed, one_line, relative};
use crate::project;

const MOST_NAMED: usize = 10;
/// Folders are taken level by level, until this many files and folders have been seen.
const MOST_ENTRIES: usize = 200_000;
/// The files that were written last are read too, since a build may write them again as they were.
const MOST_READ: usize = 5000;
const MOST_READ_BYTES: u64 = 32 << 20;
const UNWATCHED: &str = "node_modules .git .flakerad";

pub struct Worktree {
    root: PathBuf,
    before: Entries,
    hashes: HashMap<PathBuf, u64>,
    depth: usize,
}

/// A file's size and when it was last written. None for a folder.
type Entries = BTreeMap<PathBuf, Option<(u64, SystemTime)>>;

impl Worktree {
    /// Before any file is loaded.
    pub fn snapshot(cwd: &Path) -> Self {
        let root = project::root(cwd).to_owned();
        let (before, depth) = walk(&root, |entries, _| entries < MOST_ENTRIES);
        Self { root, hashes: hashes_of_latest(&before), before, depth }
    }

    /// A note for the user, if there is anything to say.
    pub fn changes(&self) -> Option<String> {
        let (after, _) = walk(&self.root, |_, depth| depth < self.depth);
        let before = &self.before;
        let written = before.iter().filter(|(path, was)| after.get(*path).is_some_and(|is| is != *was));
        let is_resized = |(path, was): &Entry| after[*path].map(|it| it.0) != was.map(|it| it.0);
        let (known, unread): (Vec<_>, Vec<_>) =
            written.partition(|it| is_resized(it) || self.hashes.contains_key(it.0));
        let changed = known.into_iter().filter(|it| is_resized(it) || hash_of(it.0).as_ref() != self.hashes.get(it.0));
        let kinds = [
            ("New", only_in(&after, before)),
            ("Changed", changed.collect()),
            ("Written again, at the same size", unread),
            ("Gone", only_in(before, &after)),
        ];
        let lists = kinds.into_iter().filter(|(_, entries)| !entries.is_empty()).map(|(kind, entries)| {
            let name =
                |(path, file): &Entry| one_line(&relative(path, &self.root)) + if file.is_none() { "/" } else { "" };
            let more = entries.len().checked_sub(MOST_NAMED).filter(|&more| more > 0).map(|n| format!(" and {n} more"));
            let names = Vec::from_iter(entries.iter().take(MOST_NAMED).map(name));
            format!(" {kind}: {}{}.", names.join(", "), more.unwrap_or_default())
        });
        let lists: String = lists.collect();
        (!lists.is_empty()).then(|| format!("Files changed while the tests ran, and are left as they are.{lists}"))
    }

    /// A job that ends in an error still says what it has changed.
    pub fn explain<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| match (&error, self.changes()) {
            (Error::Failed(cause) | Error::Refused(cause) | Error::Skipped(cause), Some(changes)) => {
                Error::new(format!("{cause}\n{changes}"))
            }
            _ => error,
        })
    }
}

type Entry<'a> = (&'a PathBuf, &'a Option<(u64, SystemTime)>);

fn hashes_of_latest(entries: &Entries) -> HashMap<PathBuf, u64> {
    let mut files = Vec::from_iter(entries.iter().filter_map(|(path, file)| Some((path, (*file)?))));
    files.sort_by_key(|(_, (_, time))| std::cmp::Reverse(*time));
    let mut room = MOST_READ_BYTES;
    files.retain(|(_, (size, _))| room.checked_sub(*size).inspect(|&left| room = left).is_some());
    files.truncate(MOST_READ);
    files.par_iter().filter_map(|(path, _)| Some(((*path).clone(), hash_of(path)?))).collect()
}

/// Only of a plain file: a pipe would never end.
fn hash_of(path: &Path) -> Option<u64> {
    let bytes = path.symlink_metadata().ok()?.is_file().then(|| fs::read(path).ok())??;
    Some(BuildHasherDefault::<DefaultHasher>::default().hash_one(bytes))
}

/// A folder stands for all that is in it.
fn only_in<'a>(one: &'a Entries, other: &Entries) -> Vec<Entry<'a>> {
    let is_own = |path: &Path| one.contains_key(path) && !other.contains_key(path);
    one.iter().filter(|(path, _)| is_own(path) && !path.parent().is_some_and(is_own)).collect()
}

/// Returns the entries, and how many levels they span. `goes_on` is given both so far.
fn walk(root: &Path, goes_on: impl Fn(usize, usize) -> bool) -> (Entries, usize) {
    let (mut entries, mut level, mut depth) = (Entries::new(), vec![root.to_owned()], 0);
    while !level.is_empty() && goes_on(entries.len(), depth) {
        let found: Vec<_> = level.par_iter().flat_map_iter(|folder| children(folder)).collect();
        level = found.iter().filter(|(_, file)| file.is_none()).map(|(path, _)| path.clone()).collect();
        entries.extend(found);
        depth += 1;
    }
    (entries, depth)
}

fn children(folder: &Path) -> impl Iterator<Item = (PathBuf, Option<(u64, SystemTime)>)> + use<> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    all.filter(|entry| !is_listed(UNWATCHED, &entry.file_name().to_string_lossy())).filter_map(|entry| {
        let about = entry.metadata().ok()?;
        Some((entry.path(), if about.is_dir() { None } else { Some((about.len(), about.modified().ok()?)) }))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_written_again_as_it_was_has_not_changed() {
        let root = tempfile::tempdir().unwrap();
        let write = |file: &str, text: &str, time| {
            fs::write(root.path().join(file), text).unwrap();
            fs::File::options().write(true).open(root.path().join(file)).unwrap().set_modified(time).unwrap();
        };
        ["same.js", "other.js"].iter().for_each(|file| write(file, "a", SystemTime::UNIX_EPOCH));
        let worktree = Worktree::snapshot(root.path());
        write("same.js", "a", SystemTime::now());
        assert_eq!(worktree.changes(), None);
        write("other.js", "b", SystemTime::now());
        assert!(worktree.changes().unwrap().ends_with(" are. Changed: other.js."));
    }

    #[test]
    fn what_is_new_changed_or_gone_is_listed_and_a_folder_only_once() {
        let root = tempfile::tempdir().unwrap();
        let write = |file: &str, text: &str| {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        };
        [".env", "src/log.txt", "src/same.js"].iter().for_each(|file| write(file, ""));
        let worktree = Worktree::snapshot(root.path());
        write("node_modules/.cache/a", "");
        assert_eq!(worktree.changes(), None);
        fs::rename(root.path().join(".env"), root.path().join(".env.bak")).unwrap();
        ["src/log.txt", "src/out-1/deep/a", "src/out-1/b"].iter().for_each(|file| write(file, "."));
        assert!(worktree.changes().unwrap().ends_with("New: .env.bak, src/out-1/. Changed: src/log.txt. Gone: .env."));
    }
}
