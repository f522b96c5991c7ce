//! Finds the file that the user gave a path to.

use std::path::{Path, PathBuf};

use super::explain::list;
use super::package::Package;
use super::refusal::refusal;
use super::{Selection, files, source};
use crate::model::{Error, Result, one_line};

const MOST_USERS: usize = 5;

/// Turns a path that the user gave, from the current folder or the root, into a test's `file`.
pub fn locate(selection: &Selection, file: &Path) -> Result<String> {
    let (cwd, root) = selection.folders();
    let given = file.to_string_lossy().replace('\\', "/");
    let given = without_position(&given);
    let shown = one_line(given);
    let places = [&cwd, &root].map(|folder| files::normalise(&folder.join(given)));
    if let Some(path) = places.iter().find(|path| path.is_file()) {
        if !files::is_script(path) {
            return Err(refusal(format!("{shown} is not a JavaScript or TypeScript file.")));
        }
        let real = files::real_path(path);
        if !real.starts_with(&root) && !path.starts_with(&root) && root.join(".git").exists() {
            let root = root.display();
            return Err(Error::new(format!(
                "{shown} is outside the repository at {root}. Run flakerad in its project."
            )));
        }
        let stays_a_link = path.starts_with(&root) && !real.starts_with(&root);
        return Ok(files::relative(if stays_a_link { path } else { &real }, &root));
    }
    if places.iter().any(|path| path.is_dir()) {
        return Err(Error::new(format!("{shown} is a folder. Give --file the test's own file, or leave it out.")));
    }
    // A runner in a workspace prints paths from its own package, and CI prints them from another machine's root.
    let all: Vec<_> = files::scripts_under(&root).iter().map(|path| files::relative(path, &root)).collect();
    let tail = format!("/{}", given.trim_start_matches("./"));
    let from_elsewhere = all.iter().filter(|file| given.starts_with('/') && tail.ends_with(&format!("/{file}")));
    let mut near: Vec<_> = all.iter().filter(|file| file.ends_with(&tail)).collect();
    near.extend(from_elsewhere.max_by_key(|file| file.len()));
    if let [only] = near[..] {
        return Ok(only.clone());
    }
    if near.is_empty() {
        near = all.iter().filter(|file| strsim::normalized_levenshtein(file, given) > 0.8).collect();
    }
    let advice = if near.is_empty() {
        format!("Give --file a path from the current folder or from {}.", root.display())
    } else {
        format!("Did you mean:{}", list(near.iter().map(|file| one_line(file))))
    };
    Err(Error::new(format!("there is no file {shown}. {advice}")))
}

/// The file that a runner in `package` printed as `path`. The package is a name, or a folder on any machine.
pub fn locate_in(package: &str, path: &str, selection: &Selection) -> Option<String> {
    let (root, package, path) = (selection.folders().1, package.replace('\\', "/"), path.replace('\\', "/"));
    let ends_with = |long: &str, short: &str| {
        format!("/{long}").replace(' ', "/").ends_with(&format!("/{short}").replace(' ', "/"))
    };
    let name = path.rsplit(['/', ' ']).next()?;
    let namesakes = files::scripts_under(&root).into_iter().filter(|file| file.to_string_lossy().ends_with(name));
    let in_it = namesakes.filter(|file| {
        let Some(owner) = file.parent().and_then(|folder| Package::enclosing(folder).ok()?.into_iter().next()) else {
            return false;
        };
        let folder = files::relative(&owner.folder, &root);
        let is_named =
            owner.text("name") == Some(&package) || ends_with(&package, &folder) || ends_with(&folder, &package);
        is_named && ends_with(&path, &files::relative(file, &owner.folder))
    });
    in_it.map(|file| files::relative(&file, &root)).max_by_key(String::len)
}

/// The test files among `sources`, or else a few that mention the first of them.
pub fn tests_that_use(sources: &[String], root: &Path) -> Vec<String> {
    if let Some(test) = sources.iter().find(|file| files::is_named_like_a_test(file)) {
        return vec![test.clone()];
    }
    let Some(stem) = sources.first().and_then(|source| Path::new(source).file_stem()?.to_str()) else {
        return Vec::new();
    };
    let uses_it = |path: &PathBuf| {
        files::read_searchable(path).is_some_and(|text| text.contains(stem) && source::declares_tests(&text))
    };
    files::scripts_under(root)
        .into_iter()
        .filter(uses_it)
        .take(MOST_USERS)
        .map(|path| files::relative(&path, root))
        .collect()
}

/// `a.test.js`, of `a.test.js:12:3`.
pub fn without_position(path: &str) -> &str {
    match path.rsplit_once(':') {
        Some((rest, number)) if number.parse::<u32>().is_ok() => without_position(rest),
        _ => path,
    }
}
