//! Tests that a build step turns into other files before they run.

use std::path::{Path, PathBuf};

use super::package::Package;
use super::{files, globs, source};
use crate::model::is_listed;

const OUTPUT_FOLDERS: &str =
    "dist* build* out* lib lib-* compiled esm cjs target .build .test* test-build test-dist tmp";

const COMPILERS: &str = "tsc tsgo babel swc esbuild tsup tsdown rollup webpack coffee";

pub fn is_output_folder(name: &str) -> bool {
    is_listed(OUTPUT_FOLDERS, name)
}

pub fn has_build_step(steps: &[(usize, String)]) -> bool {
    steps.iter().any(|(_, step)| step.split(' ').any(|word| is_listed(COMPILERS, word)))
}

pub fn needs_compiling(path: &Path) -> bool {
    path.extension().is_some_and(|extension| is_listed("ts cts mts tsx coffee", &extension.to_string_lossy()))
}

/// Whether the file has tests that must be compiled, and its test script names a folder of output.
pub fn may_need_a_build(file: &str, root: &Path) -> bool {
    let path = root.join(file);
    let owners = Package::enclosing(path.parent().unwrap_or(root)).unwrap_or_default();
    let script = owners.first().and_then(|owner| owner.script("test")).unwrap_or_default();
    let names_output = |word: &str| {
        word.trim_start_matches("./")
            .split_once('/')
            .is_some_and(|(top, _)| is_listed("dist* build* out* compiled", top))
    };
    needs_compiling(&path)
        && script.split([' ', '"', '\'']).any(names_output)
        && source::declares_tests(&files::read_text(&path).unwrap_or_default())
}

/// Whether a file under `folder` is a compiler's output, by its place or its source map.
pub fn is_output(path: &Path, folder: &Path, text: &str) -> bool {
    let from_folder = files::relative(path, folder);
    let is_placed = from_folder.split_once('/').is_some_and(|(top, _)| is_listed("dist build out compiled", top));
    !needs_compiling(path)
        && (is_placed || text.lines().rev().take(2).any(|line| line.starts_with("//# sourceMappingURL=")))
}

/// The files that `source` may have been compiled to, likeliest first: beside it or in an output folder.
pub fn outputs(source: &Path, folder: &Path) -> Vec<PathBuf> {
    let beside = ["js", "cjs", "mjs"].map(|extension| source.with_extension(extension));
    let children = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let output_folders = children.filter(|child| is_output_folder(&child.file_name().to_string_lossy()));
    let mut found: Vec<_> = output_folders
        .filter(|child| !source.starts_with(child.path()))
        .flat_map(|child| globs::expand(".", &child.path()))
        .filter(|path| beside.iter().any(|twin| twin.file_name() == path.file_name()))
        .chain(beside.iter().filter(|path| path.is_file() && *path != source).cloned())
        .collect();
    let shared_folders =
        |path: &Path| path.iter().rev().zip(source.iter().rev()).skip(1).take_while(|(a, b)| a == b).count();
    found.sort_by_key(|path| (std::cmp::Reverse(shared_folders(path)), path.iter().count(), path.clone()));
    found
}

/// Tells the user that the file that runs is not the one that they edit.
pub fn note(file: &str, source: Option<&str>, root: &Path) -> String {
    let modified = |file: &str| root.join(file).metadata().and_then(|metadata| metadata.modified()).ok();
    match source {
        Some(source) if modified(source) > modified(file) => {
            format!("{file} is compiled output, and is older than {source}. Rebuild to test your latest edits.")
        }
        Some(source) => format!("{file} is compiled output, from {source}."),
        None => format!("{file} is compiled output."),
    }
}
