//! The test files of a project or of some paths, and how each is launched.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Selection, files, locate, route, source};
use crate::model::{Error, Result, one_line};
use crate::runners::Launch;

#[derive(Clone, Debug)]
pub struct TestFile {
    /// As the user has it.
    pub source: String,
    /// The source, or its compiled output.
    pub file: String,
    pub launch: Launch,
    /// The `test` script runs it, rather than another.
    pub is_main: bool,
}

#[derive(Debug, Default)]
pub struct Inventory {
    pub files: Vec<TestFile>,
    /// Those that look like test files and cannot be launched, each with the reason.
    pub refused: Vec<(String, String)>,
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
        found.into_par_iter().filter(|it| is_wanted(it)).map(|it| (route::routes(&it, selection), it)).collect();
    let mut inventory = Inventory { named, ..Inventory::default() };
    for (routes, source) in routed {
        match routes.map(|mut routes| routes.remove(0)) {
            Ok(route) if route.is_selected || inventory.named.contains(&source) => inventory.files.push(TestFile {
                source,
                file: route.file,
                launch: route.launch,
                is_main: route.is_main,
            }),
            Ok(_) => {}
            Err(error) => inventory.refused.push((source, error.to_string())),
        }
    }
    let mut seen = std::collections::HashSet::new();
    inventory.files.retain(|it| seen.insert(it.file.clone()));
    Ok(inventory)
}

fn tests_under(folder: &Path, root: &Path) -> Result<Vec<String>> {
    let scripts = files::scripts_under(folder);
    if scripts.len() == files::MAX_SCRIPTS {
        let (folder, limit) = (folder.display(), files::MAX_SCRIPTS);
        return Err(Error::new(format!("{folder} has over {limit} scripts to search. Name the folders of its tests.")));
    }
    let test_file = |path: &PathBuf| {
        let (file, text) = (files::relative(path, root), files::read_searchable(path)?);
        let is_placed = files::is_in_a_test_folder(&file) || file.contains("e2e");
        let is_sample = file.split('/').any(|part| matches!(part.trim_matches('_'), "fixture" | "fixtures" | "mocks"));
        let is_test = files::is_named_like_a_test(&file) || is_placed && source::declares_tests(&text);
        (is_test && (!is_sample || files::relative(folder, root).contains("fixture"))).then_some(file)
    };
    Ok(scripts.par_iter().filter_map(test_file).collect())
}
