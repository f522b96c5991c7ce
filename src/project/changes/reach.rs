//! Follows changed files to the tests that they can affect.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;

use rayon::prelude::*;

use super::{imports, settings};
use crate::model::is_listed;
use crate::project::{compiled, files};

/// That of a test which is reached only because of its folder.
const FAR: u32 = u32::MAX;
/// Besides scripts, these import and are imported.
const COMPONENTS: &str = "vue svelte astro mdx";

#[derive(Debug, Default)]
pub struct Reach {
    paths: HashMap<String, Way>,
    /// From the root. Every test in them is reached.
    folders: HashSet<String>,
}

/// The shortest from a change to a file.
#[derive(Clone, Debug, Default)]
struct Way {
    imports: u32,
    /// The package through whose build it leads.
    built: Option<String>,
}

impl Reach {
    pub fn of<'a>(changed: impl Iterator<Item = &'a String>, root: &Path) -> Self {
        let all = files::files_under(root, false, |path| {
            is_code(path) || settings::is_settings(&files::relative(path, root))
        });
        let all = Vec::from_iter(all.iter().map(|path| files::relative(path, root)));
        let importers = importers(&all, root);
        let mut reach = Self { paths: changed.map(|file| (file.clone(), Way::default())).collect(), ..Self::default() };
        let mut queue = VecDeque::from_iter(reach.paths.keys().cloned());
        while let Some(file) = queue.pop_front() {
            if settings::is_settings(&file) {
                reach.folders.insert(settings::folder_of(&file, root));
                continue;
            }
            let (way, mut is_asked_for) = (reach.paths[&file].clone(), files::is_named_like_a_test(&file));
            for (name, built) in names_of(&file, root) {
                for &importer in importers.get(&name).into_iter().flatten().filter(|&&it| *it != file) {
                    is_asked_for = true;
                    reach.paths.entry(importer.clone()).or_insert_with(|| {
                        queue.push_back(importer.clone());
                        Way { imports: way.imports + 1, built: way.built.clone().or(built.clone()) }
                    });
                }
            }
            if !is_asked_for {
                reach.add_for_unnamed(&file, &all, root);
            }
        }
        reach
    }

    /// A snapshot, a fixture or a helper may be found by its place alone.
    fn add_for_unnamed(&mut self, file: &str, all: &[String], root: &Path) {
        if let Some(test) = file.replace("__snapshots__/", "").strip_suffix(".snap") {
            self.paths.entry(test.to_owned()).or_insert(Way { imports: 1, built: None });
        } else if (files::is_in_a_test_folder(file) || file.contains("fixtures")) && !is_test(file, root) {
            let mut folders = file.rmatch_indices('/').map(|(at, _)| &file[..at]).chain([""]);
            let has_tests = |folder: &&str| all.iter().any(|it| is_in(it, folder) && is_test(it, root));
            self.folders.extend(folders.find(has_tests).map(String::from));
        }
    }

    /// 0 for a file that changed, 1 for one that imports such a file, and so on.
    pub fn distance(&self, file: &str) -> Option<u32> {
        self.paths.get(file).map(|way| way.imports).or(self.folders.iter().any(|it| is_in(file, it)).then_some(FAR))
    }

    /// The folder of the package whose build carries the change to the file.
    pub fn built(&self, file: &str) -> Option<&str> {
        self.paths.get(file)?.built.as_deref()
    }
}

fn is_code(path: &Path) -> bool {
    files::is_script(path) || path.extension().is_some_and(|it| is_listed(COMPONENTS, &it.to_string_lossy()))
}

fn is_test(file: &str, root: &Path) -> bool {
    let text = || files::read_searchable(&root.join(file)).unwrap_or_default();
    files::is_script(Path::new(file)) && crate::project::source::is_test_file(file, &text(), root)
}

pub fn is_in(file: &str, folder: &str) -> bool {
    folder.is_empty() || file.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// For each name, the files that ask for it.
fn importers<'a>(all: &'a [String], root: &Path) -> HashMap<String, Vec<&'a String>> {
    let modules = HashSet::from_iter(all.iter().map(|file| imports::module(file)));
    let named_by = |file: &String| match settings::is_settings(file) || settings::name_of(file).contains(".config.") {
        true => settings::named_by(file, root),
        false => imports::named_by(file, root, &modules),
    };
    let mut importers: HashMap<String, Vec<&String>> = HashMap::new();
    for (names, file) in all.par_iter().map(|file| (named_by(file), file)).collect::<Vec<_>>() {
        names.into_iter().for_each(|name| importers.entry(name).or_default().push(file));
    }
    importers
}

/// Each with its package's folder, if that name gives what is built from the file.
fn names_of(file: &str, root: &Path) -> Vec<(String, Option<String>)> {
    let mut names = Vec::from_iter(imports::own_names(file).into_iter().map(|name| (name, None)));
    let is_tooling = |name: &str| name.starts_with('.') || name.contains(".config.");
    let is_source = is_code(Path::new(file)) && imports::is_source(file) && !file.split('/').any(is_tooling);
    if let Some(package) = is_source.then(|| imports::owner(file, root)).flatten() {
        let entries = ["main", "exports"].map(|key| package.manifest[key].to_string()).concat();
        let is_built = entries.split(['"', '/']).any(compiled::is_output_folder);
        let built = |name: &str| (is_built || name.starts_with('=')).then(|| files::relative(&package.folder, root));
        names.extend(imports::package_names(&package, root).into_iter().map(|name| (name.clone(), built(&name))));
    }
    names
}
