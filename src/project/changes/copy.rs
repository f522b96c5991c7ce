//! A copy of the project as a branch's base has it, in a temporary folder. The user's checkout is only read.

use std::path::{Path, PathBuf};

use super::branch::Changes;
use super::settings;
use crate::model::{Context, Result};
use crate::process::Scratch;
use crate::project::copying::{self, Roots, make_repository};
use crate::project::files;
use crate::project::git::{Index, output};
use crate::project::manager::LOCK_FILES;

pub struct BaseCopy {
    pub root: PathBuf,
    /// The folders whose packages cannot be copied, mostly because the branch has changed their lock file.
    pub to_install: Vec<PathBuf>,
    _scratch: Scratch,
}

impl BaseCopy {
    pub fn of(changes: &Changes, should_stop: &(dyn Fn() -> bool + Sync)) -> Result<Self> {
        let attempt = "cannot copy the base";
        let scratch = Scratch::new().context(attempt)?;
        let (from, folder) = (files::real_path(&changes.root), files::real_path(scratch.path()));
        // Docker Compose names a project after its folder.
        let root = folder.join("base").join(from.file_name().unwrap_or("project".as_ref()));
        check_out(&from, &changes.base, &root)?;
        make_repository(&root).context(attempt)?;
        let locks = changes.files().filter(|file| settings::is_lock_file(file));
        // Yarn's map of packages has paths from its own place to a cache elsewhere.
        let maps = changes.ignored.iter().filter(|file| settings::name_of(file) == ".pnp.cjs");
        let folders = locks.chain(maps).filter_map(|file| Some(root.join(file).parent()?.to_owned()));
        let mut to_install =
            Vec::from_iter(folders.filter(|it| LOCK_FILES.split(' ').any(|lock| it.join(lock).is_file())));
        to_install.dedup();
        let roots = Roots::new(&from, &root);
        // Tests need their packages, `.env` files and generated code. A build would bring the branch's code along.
        for path in changes.ignored.iter().map(|it| it.trim_end_matches('/')).filter(|it| !changes.is_changed_build(it))
        {
            let (name, place) = (settings::name_of(path), root.join(path));
            let is_installed = name == "node_modules" || name.starts_with(".pnp");
            let is_replaced = is_installed && to_install.iter().any(|folder| place.starts_with(folder));
            if name != ".flakerad" && !is_replaced && place.symlink_metadata().is_err() {
                copying::bring(Path::new(path), &roots, should_stop).context(format_args!("{attempt}: {path}"))?;
            }
        }
        Ok(Self { root, to_install, _scratch: scratch })
    }
}

/// With its submodules.
fn check_out(from: &Path, commit: &str, to: &Path) -> Result<()> {
    let index = Index::empty(from)?;
    index.output(&["read-tree", commit])?;
    index.output(&["checkout-index", "--all", &format!("--prefix={}/", to.display())])?;
    for entry in output(from, &["ls-tree", "-r", "-d", "-z", commit])?.split_terminator('\0') {
        let Some((commit, path)) = entry.strip_prefix("160000 commit ").and_then(|it| it.split_once('\t')) else {
            continue;
        };
        if from.join(path).join(".git").exists() {
            check_out(&from.join(path), commit, &to.join(path))?;
        }
    }
    Ok(())
}
