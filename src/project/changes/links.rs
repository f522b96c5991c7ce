//! Brings what git ignores into a copy of the project: packages as links, and the rest as copies.

use std::path::{Path, PathBuf};
use std::{fs, io};

use ignore::WalkBuilder;

use crate::model::{is_listed, shell};
use crate::project::files;

/// A larger folder is data or a cache, and is left out.
const MOST_BYTES: u64 = 200 << 20;
const MOST_FILES: usize = 20_000;

/// `path` is from `from`, the checkout's root, and from `to`, the copy's.
pub fn bring(path: &Path, from: &Path, to: &Path) -> io::Result<()> {
    let (source, place) = (from.join(path), to.join(path));
    if path.ends_with("node_modules") {
        return link_packages(&source, &place, from, to);
    }
    let walk = WalkBuilder::new(&source).standard_filters(false).build().flatten();
    let entries = Vec::from_iter(walk.take(MOST_FILES).map(ignore::DirEntry::into_path));
    let bytes: u64 = entries.iter().filter_map(|it| it.symlink_metadata().ok()).map(|it| it.len()).sum();
    if entries.len() == MOST_FILES || bytes > MOST_BYTES {
        return Ok(());
    }
    for entry in entries {
        let copy = to.join(entry.strip_prefix(from).map_err(io::Error::other)?);
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        // A link to a folder is left out, since the tests would write through it.
        match entry.symlink_metadata() {
            Ok(it) if it.is_dir() => fs::create_dir_all(copy)?,
            _ if entry.is_file() && !copy.exists() => _ = fs::copy(entry, copy),
            _ => {}
        }
    }
    Ok(())
}

/// One by one, so that an installer or a cache in the copy writes nothing into the checkout.
fn link_packages(source: &Path, place: &Path, from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(place)?;
    for entry in fs::read_dir(source).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let link = place.join(&name);
        match (name.chars().next(), path.is_dir()) {
            (Some('@'), true) => link_packages(&path, &link, from, to)?,
            (Some('.'), true) if name == ".bin" => link_packages(&path, &link, from, to)?,
            (Some('.'), _) if !is_listed(".prisma .yarn-state.yml", &name) => {}
            (_, false) if !path.is_symlink() => copy_program(&path, &link)?,
            _ => symlink(&target(&path, from, to), &link)?,
        }
    }
    Ok(())
}

/// A package of the workspace must be the base's.
fn target(path: &Path, from: &Path, to: &Path) -> PathBuf {
    let real = files::real_path(path);
    let own = real.strip_prefix(from).ok().filter(|it| !it.iter().any(|part| part == "node_modules"));
    own.map(|it| to.join(it)).unwrap_or(real)
}

/// pnpm's are shell scripts that find their package from their own place.
fn copy_program(path: &Path, copy: &Path) -> io::Result<()> {
    fs::copy(path, copy)?;
    if cfg!(unix) && files::read_searchable(path).is_some_and(|text| text.starts_with("#!/bin/sh")) {
        fs::write(copy, format!("#!/bin/sh\nexec {} \"$@\"\n", shell::command([path.to_string_lossy()])))?;
    }
    Ok(())
}

fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(target, link);
}
