//! A copy of the project as it is now, in a temporary folder, in which a change can be tried.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ignore::WalkBuilder;
use rayon::prelude::*;

use super::copying::{self, Roots};
use super::files;
use crate::model::{Context, Error, Result, is_listed};
use crate::process::Scratch;

/// Of what git does not ignore.
const MOST_FILES: usize = 200_000;
const MOST_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packages {
    /// Far quicker. No step of the test script may then be run in the copy, since it could write through a link.
    Linked,
    /// For a tool that treats packages outside its folder as the project's own code.
    Copied,
}

pub struct WorkingCopy {
    pub root: PathBuf,
    /// An empty folder that goes with the copy.
    pub temp: PathBuf,
    _scratch: Scratch,
}

impl WorkingCopy {
    pub fn of(project: &Path, packages: Packages, should_stop: &(dyn Fn() -> bool + Sync)) -> Result<Self> {
        let attempt = "cannot copy the project";
        let (scratch, checkout) = (Scratch::new().context(attempt)?, files::real_path(project));
        let root =
            files::real_path(scratch.path()).join("copy").join(checkout.file_name().unwrap_or("project".as_ref()));
        let mut walk = WalkBuilder::new(&checkout);
        walk.hidden(false).require_git(false).parents(false);
        walk.filter_entry(|it| !is_listed("node_modules .git .flakerad", &it.file_name().to_string_lossy()));
        let entries = Vec::from_iter(walk.build().flatten().take(MOST_FILES));
        if entries.len() == MOST_FILES
            || entries.iter().filter_map(|it| it.metadata().ok()).map(|it| it.len()).sum::<u64>() > MOST_BYTES
        {
            return Err(Error::new("the project has over 200,000 files or 1 GiB, too much to copy"));
        }
        let roots = Roots::new(&checkout, &root);
        copying::copy_entries(&entries, &checkout, &root, &roots, should_stop).context(attempt)?;
        let copied = HashSet::<&Path>::from_iter(entries.iter().map(|it| it.path()));
        let folders = entries.iter().filter(|it| it.file_type().is_some_and(|it| it.is_dir()));
        let children =
            folders.flat_map(|it| fs::read_dir(it.path()).into_iter().flatten().flatten().map(|it| it.path()));
        let ignored = Vec::from_iter(
            children.filter(|it| !copied.contains(&**it) && !it.ends_with(".git") && !it.ends_with(".flakerad")),
        );
        let bring = |path: &PathBuf| {
            let path = path.strip_prefix(&checkout).unwrap_or(path);
            if packages == Packages::Linked && path.ends_with("node_modules") {
                link_packages(path, &roots)
            } else {
                copying::bring(path, &roots, should_stop)
            }
        };
        ignored.par_iter().try_for_each(bring).and_then(|()| copying::make_repository(&root)).context(attempt)?;
        let temp = scratch.path().join("tmp");
        fs::create_dir(&temp).context(attempt)?;
        Ok(Self { root, temp, _scratch: scratch })
    }

    /// Never through a link, which may lead to the user's own file.
    pub fn write(&self, file: &str, text: &str) -> Result<()> {
        let path =
            files::inside(&self.root, file).ok_or_else(|| Error::new(format!("{file} is outside the project")))?;
        fs::write(path, text).context("cannot write to the project's copy")
    }
}

/// One by one, so that a package of the workspace leads into the copy, and a new cache stays there.
fn link_packages(folder: &Path, roots: &Roots) -> io::Result<()> {
    let Ok(entries) = fs::read_dir(roots.checkout.join(folder)) else { return Ok(()) };
    fs::create_dir_all(roots.copy.join(folder))?;
    for entry in entries.flatten() {
        let (name, real) = (entry.file_name().to_string_lossy().into_owned(), files::real_path(&entry.path()));
        let own = real.strip_prefix(roots.checkout).ok().filter(|it| it.iter().all(|part| part != "node_modules"));
        if name.starts_with('@') {
            link_packages(&folder.join(name), roots)?;
        } else if !is_listed(copying::CACHES, &name) {
            let target = own.map_or(real.clone(), |it| roots.copy.join(it));
            copying::symlink(&target, &roots.copy.join(folder).join(name), real.is_dir())?;
        }
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn nothing_that_is_written_to_the_copy_reaches_the_project() {
        let (project, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let at = |file: &str| project.path().join(file);
        for (file, text) in
            [(".gitignore", ".env"), (".env", "A=1"), ("lib/a.js", "old"), ("node_modules/x/i.js", "old")]
        {
            fs::create_dir_all(at(file).parent().unwrap()).and_then(|()| fs::write(at(file), text)).unwrap();
        }
        fs::write(outside.path().join("b.js"), "old").unwrap();
        symlink(at("lib"), at("node_modules/lib")).and_then(|()| symlink(outside.path(), at("shared"))).unwrap();

        let copy = WorkingCopy::of(project.path(), Packages::Linked, &|| false).unwrap();
        let written = ["lib/a.js", "shared/b.js", "node_modules/x/i.js"].map(|file| copy.write(file, "new").is_ok());
        assert_eq!(written, [true, false, false]);
        let in_copy = [".env", "node_modules/lib/a.js"].map(|file| fs::read_to_string(copy.root.join(file)).unwrap());
        assert_eq!(in_copy, ["A=1", "new"]);
        drop(copy);
        assert_eq!(
            ["lib/a.js", "shared/b.js", "node_modules/x/i.js"].map(|file| fs::read_to_string(at(file)).unwrap()),
            ["old"; 3]
        );
    }
}
