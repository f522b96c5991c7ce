//! The test files of a project or of some paths, and the scripts that may run each. Nothing is run.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Routes, Selection, files, locate, source};
use crate::model::{Error, Result, is_listed, one_line};

#[derive(Debug)]
pub struct TestFile {
    /// As the user has it.
    pub source: String,
    pub routes: Routes,
    /// Its name or its folder is a test's, so it counts even where the runner chooses no files itself.
    pub is_placed: bool,
}

#[derive(Debug, Default)]
pub struct Inventory {
    pub files: Vec<TestFile>,
    /// Those that look like test files and cannot be launched, each with the reason.
    pub refused: Vec<(String, String)>,
    /// Those that no script takes.
    pub unselected: Vec<String>,
    /// The sources that were named one by one.
    pub named: Vec<String>,
}

/// Under `paths`, or else the current folder, sorted. `is_wanted` is asked about each source before it is routed.
pub fn inventory(
    paths: &[PathBuf],
    selection: &Selection,
    is_wanted: impl Fn(&str) -> bool + Sync,
) -> Result<Inventory> {
    let (cwd, root) = selection.folders();
    let (mut found, mut named) = (Vec::new(), Vec::new());
    for path in paths.iter().map(PathBuf::as_path).chain(paths.is_empty().then_some(Path::new("."))) {
        match [&cwd, &root].iter().map(|base| files::real_path(&base.join(path))).find(|it| it.is_dir()) {
            Some(folder) => found.extend(tests_under(&folder, &root)?),
            None if !cwd.join(path).exists() && !files::is_script(path) => {
                return Err(Error::new(format!("there is no file or folder {}.", one_line(&path.to_string_lossy()))));
            }
            None => named.push(locate(selection, path)?),
        }
    }
    found.extend(named.iter().cloned());
    found.sort();
    found.dedup();
    let routed: Vec<_> =
        found.into_par_iter().filter(|it| is_wanted(it)).map(|it| (Routes::of(&it, selection), it)).collect();
    let mut inventory = Inventory { named, ..Inventory::default() };
    for (routes, source) in routed {
        let is_named = inventory.named.contains(&source);
        let is_placed =
            files::is_named_like_a_test(&source) || files::is_in_a_test_folder(&source) || source.contains("e2e");
        match routes {
            Ok(routes) => {
                let is_sample =
                    routes.folder().strip_prefix(&cwd).is_ok_and(|package| is_a_sample(&package.to_string_lossy()));
                if is_named || routes.is_selected() && !is_sample {
                    inventory.files.push(TestFile { source, routes, is_placed });
                } else if !is_sample && !is_a_sample(&source) {
                    inventory.unselected.push(source);
                }
            }
            Err(error) if is_named || is_placed && !is_a_sample(&source) => {
                inventory.refused.push((source, error.to_string()))
            }
            Err(_) => {}
        }
    }
    Ok(inventory)
}

fn is_a_sample(path: &str) -> bool {
    path.split(['/', '\\']).any(|part| is_listed("fixture* template*", part.trim_matches('_')))
}

fn tests_under(folder: &Path, root: &Path) -> Result<Vec<String>> {
    let scripts = files::scripts_under(folder);
    if scripts.len() == files::MAX_SCRIPTS {
        let (folder, limit) = (folder.display(), files::MAX_SCRIPTS);
        return Err(Error::new(format!("{folder} has over {limit} scripts to search. Name the folders of its tests.")));
    }
    let test_file = |path: &PathBuf| {
        let file = files::relative(path, root);
        source::is_test_file(&file, &files::read_searchable(path)?, root).then_some(file)
    };
    Ok(scripts.par_iter().filter_map(test_file).collect())
}
