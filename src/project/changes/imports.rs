//! Which scripts import a file, going by their strings. It errs towards yes: a file too many only costs time.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use rayon::prelude::*;

use crate::project::package::Package;
use crate::project::{files, literals};

/// For the changed files and each script that leads to one, the fewest imports between them.
pub fn distances<'a>(changed: impl Iterator<Item = &'a String>, root: &Path) -> HashMap<String, u32> {
    let scripts = files::scripts_under(root);
    let named: Vec<_> =
        scripts.par_iter().map(|path| files::relative(path, root)).map(|it| (named_by(&it, root), it)).collect();
    let mut importers: HashMap<&str, Vec<&String>> = HashMap::new();
    for (names, script) in &named {
        names.iter().for_each(|name| importers.entry(name).or_default().push(script));
    }
    let mut distances: HashMap<String, u32> = changed.map(|file| (file.clone(), 0)).collect();
    let mut queue = VecDeque::from_iter(distances.keys().cloned());
    while let Some(file) = queue.pop_front() {
        let distance = distances[&file] + 1;
        for &script in names_of(&file, root).iter().filter_map(|name| importers.get(&**name)).flatten() {
            distances.entry(script.clone()).or_insert_with(|| {
                queue.push_back(script.clone());
                distance
            });
        }
    }
    distances
}

/// Whether `script` imports any other of `files`.
pub fn of_file<'a>(script: &str, root: &Path, files: impl Iterator<Item = &'a String>) -> bool {
    let named = named_by(script, root);
    files.filter(|file| *file != script).any(|file| names_of(file, root).iter().any(|name| named.contains(name)))
}

/// TypeScript imports `a.ts` as `a.js`, so no script's extension counts.
fn module(path: &str) -> &str {
    let is_script = files::is_script(Path::new(path));
    let path = path.rsplit_once('.').filter(|_| is_script).map_or(path, |(stem, _)| stem);
    if path == "index" { "" } else { path.strip_suffix("/index").unwrap_or(path) }
}

/// A path from the root after a `/`; or, for an alias such as `@/cart`, the end of a path after a `*`; or a package.
fn named_by(script: &str, root: &Path) -> Vec<String> {
    let text = files::read_searchable(&root.join(script)).unwrap_or_default();
    let strings = literals::of(&text).into_iter().map(|literal| literal.text).filter(|text| !text.contains(' '));
    let names = strings.flat_map(|text| {
        if text.starts_with('.') {
            let path = files::relative(&files::normalise(&root.join(script).join("..").join(&text)), root);
            return vec![format!("/{}", module(path.trim_matches('.').trim_end_matches('/')))];
        }
        let Some((first, rest)) = text.split_once('/') else { return vec![text] };
        let package =
            if first.starts_with('@') { Vec::from_iter(text.split('/').take(2)).join("/") } else { first.into() };
        vec![format!("*{}", module(rest)), format!("*{}", module(text.trim_start_matches(['#', '~']))), package]
    });
    names.collect()
}

fn names_of(file: &str, root: &Path) -> Vec<String> {
    let own = module(file);
    let ends = std::iter::once(own).chain(own.match_indices('/').map(|(at, _)| &own[at + 1..]));
    let mut names = Vec::from_iter(ends.filter(|end| !end.is_empty()).map(|end| format!("*{end}")));
    names.push(format!("/{own}"));
    // Any source of a package may be behind its name, or its folder.
    let is_source =
        files::is_script(Path::new(file)) && !files::is_named_like_a_test(file) && !files::is_in_a_test_folder(file);
    let owner =
        root.join(file).parent().filter(|_| is_source).and_then(|it| Package::enclosing(it).ok()?.into_iter().next());
    if let Some(owner) = owner {
        names.extend(owner.text("name").map(String::from));
        names.push(format!("/{}", files::relative(&owner.folder, root).trim_matches('.')));
    }
    names
}
