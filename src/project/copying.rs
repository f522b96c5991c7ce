//! Brings files into a copy of the project, so that no link in it leads back to the checkout.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fs, io};

use ignore::{DirEntry, WalkBuilder};
use rayon::prelude::*;

use crate::model::is_listed;
use crate::project::files;

/// Other than `node_modules`, a larger folder is data or a cache, and is left out.
const MOST_BYTES: u64 = 200 << 20;
const MOST_BYTES_IN_ALL: u64 = 1 << 30;
const MOST_FILES: usize = 20_000;
pub const CACHES: &str = ".cache .vite .vitest .vite-temp";

pub struct Roots<'a> {
    pub checkout: &'a Path,
    pub copy: &'a Path,
    bytes_left: AtomicU64,
}

impl<'a> Roots<'a> {
    pub fn new(checkout: &'a Path, copy: &'a Path) -> Self {
        Self { checkout, copy, bytes_left: MOST_BYTES_IN_ALL.into() }
    }

    /// False if there is none for them.
    fn take_room(&self, bytes: u64) -> bool {
        bytes <= MOST_BYTES && self.bytes_left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).is_ok()
    }
}

/// For what git ignores. `path` is from either root.
pub fn bring(path: &Path, roots: &Roots, should_stop: &(dyn Fn() -> bool + Sync)) -> io::Result<()> {
    let (source, place) = (files::real_path(&roots.checkout.join(path)), roots.copy.join(path));
    let is_packages = path.ends_with("node_modules");
    let mut walk = WalkBuilder::new(&source);
    walk.standard_filters(false).filter_entry(|entry| !is_listed(CACHES, &entry.file_name().to_string_lossy()));
    let entries = Vec::from_iter(walk.build().flatten().take(if is_packages { usize::MAX } else { MOST_FILES }));
    let bytes = || entries.iter().filter_map(|it| it.metadata().ok()).map(|it| it.len()).sum::<u64>();
    if !is_packages && (entries.len() == MOST_FILES || !roots.take_room(bytes())) {
        return Ok(());
    }
    copy_entries(&entries, &source, &place, roots, should_stop)
}

/// Those of a walk of `source`.
pub fn copy_entries(
    entries: &[DirEntry],
    source: &Path,
    place: &Path,
    roots: &Roots,
    should_stop: &(dyn Fn() -> bool + Sync),
) -> io::Result<()> {
    let moved = |path: &Path| {
        path.strip_prefix(source).ok().map(|rest| PathBuf::from_iter(place.components().chain(rest.components())))
    };
    let (folders, others): (Vec<_>, Vec<_>) =
        entries.iter().partition(|it| it.file_type().is_some_and(|it| it.is_dir()));
    place.parent().map_or(Ok(()), fs::create_dir_all)?;
    folders.iter().filter_map(|it| moved(it.path())).try_for_each(fs::create_dir_all)?;
    others.par_iter().try_for_each(|entry: &&DirEntry| {
        let Some(copy) = moved(entry.path()) else { return Ok(()) };
        match entry.file_type() {
            _ if should_stop() => Err(io::ErrorKind::Interrupted.into()),
            // A link to a package of the workspace must lead to the copy's.
            Some(it) if it.is_symlink() => {
                let real = files::real_path(entry.path());
                let own = || real.strip_prefix(roots.checkout).ok().map(|rest| roots.copy.join(rest));
                symlink(&moved(&real).or_else(own).unwrap_or(real.clone()), &copy, real.is_dir())
            }
            Some(it) if it.is_file() => fs::copy(entry.path(), copy).map(drop).or_else(unless_unreadable),
            _ => Ok(()),
        }
    })
}

/// An empty one, which marks the root.
pub fn make_repository(root: &Path) -> io::Result<()> {
    ["objects", "refs"].iter().try_for_each(|name| fs::create_dir_all(root.join(".git").join(name)))?;
    fs::write(root.join(".git/HEAD"), "ref: refs/heads/main\n")
}

/// A cache may lose a file meanwhile, and a database's files may be another user's.
fn unless_unreadable(error: io::Error) -> io::Result<()> {
    if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) { Ok(()) } else { Err(error) }
}

#[cfg(unix)]
pub fn symlink(target: &Path, link: &Path, _is_folder: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
pub fn symlink(target: &Path, link: &Path, is_folder: bool) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if is_folder { symlink_dir(target, link) } else { symlink_file(target, link) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ignored_files_share_one_limit_and_small_ones_still_fit() {
        let roots = Roots::new(Path::new("a"), Path::new("b"));
        assert!(!roots.take_room(MOST_BYTES + 1));
        assert_eq!((0..100).filter(|_| roots.take_room(150 << 20)).count(), 6);
        assert!(roots.take_room(100));
    }
}
