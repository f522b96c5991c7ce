//! The names by which a file asks for others, and is asked for. A string in it counts as an import, so this errs
//! towards yes.
//!
//! | Name | Stands for |
//! |---|---|
//! | `/src/cart` | that module or folder, from the root |
//! | `*src/cart` | any module whose path ends so, as after an alias |
//! | `=packages/cart` | what is built from that folder |
//! | `!test/setup` | that very file, in a configuration |
//! | any other | a package, or a file's own name |

use std::collections::HashSet;
use std::path::Path;

use crate::project::package::Package;
use crate::project::{compiled, files, literals, source};

/// TypeScript imports `a.ts` as `a.js`, so no script's extension counts.
pub fn stem(path: &str) -> &str {
    path.rsplit_once('.').filter(|_| files::is_script(Path::new(path))).map_or(path, |(stem, _)| stem)
}

pub fn module(path: &str) -> &str {
    let path = stem(path);
    if path == "index" { "" } else { path.strip_suffix("/index").unwrap_or(path) }
}

/// From the root.
pub fn joined(folder: &Path, path: &str, root: &Path) -> String {
    files::relative(&files::normalise(&folder.join(path)), root)
}

pub fn owner(file: &str, root: &Path) -> Option<Package> {
    Package::enclosing(root.join(file).parent()?).ok()?.into_iter().next()
}

pub fn is_source(file: &str) -> bool {
    !files::is_named_like_a_test(file) && !files::is_in_a_test_folder(file)
}

/// `modules` are those that git does not ignore.
pub fn named_by(script: &str, root: &Path, modules: &HashSet<&str>) -> Vec<String> {
    let text = files::read_searchable(&root.join(script)).unwrap_or_default();
    let strings = literals::of(&text)
        .into_iter()
        .map(|literal| literal.text)
        .filter(|text| !text.contains(' ') || text.starts_with("./") || text.starts_with("../"));
    // An alias may be a single word, which elsewhere is only a word.
    let words = regex::regex!(r#"(?:from|import|require)[ (]*['"][#@~$]?([\w-]+)['"]"#)
        .captures_iter(&text)
        .map(|it| format!("*{}", &it[1]));
    let names = strings.flat_map(|text| {
        if text.starts_with('.') {
            let path = joined(&root.join(script).join(".."), &text, root);
            let built = built_from(&path).filter(|_| !modules.contains(module(&path))).map(|it| format!("={it}"));
            return Vec::from_iter(built.into_iter().chain([format!("/{}", module(&path))]));
        }
        let Some((first, rest)) = text.split_once('/') else { return vec![text] };
        let package =
            if first.starts_with('@') { Vec::from_iter(text.split('/').take(2)).join("/") } else { first.into() };
        vec![format!("*{}", module(rest)), format!("*{}", module(text.trim_start_matches(['#', '~']))), package]
    });
    // A page is served from its package's sources, which the test does not import.
    let served = source::uses_a_page(&text).then(|| owner(script, root)).flatten();
    names.chain(words).chain(served.map(|it| format!("/{}", files::relative(&it.folder, root)))).collect()
}

/// The folder that holds the output folder that `path` leads into.
fn built_from(path: &str) -> Option<String> {
    let parts = Vec::from_iter(path.split('/'));
    parts.iter().rposition(|part| compiled::is_output_folder(part)).map(|at| parts[..at].join("/"))
}

/// Those of the file itself. A mock goes by the names of what it replaces, and a data file by its bare name too.
pub fn own_names(file: &str) -> Vec<String> {
    let replaced = file.replace("__mocks__/", "");
    let own = module(&replaced);
    let ends = std::iter::once(own).chain(own.match_indices('/').map(|(at, _)| &own[at + 1..]));
    let mut names = Vec::from_iter(ends.filter(|end| !end.is_empty()).map(|end| format!("*{end}")));
    names.push(format!("/{own}"));
    names.extend(file.strip_suffix(".json").map(|it| format!("/{it}")));
    names.extend(file.rsplit('/').next().filter(|name| !name.starts_with("index.")).map(String::from));
    names.extend(file.split_once("__mocks__/").map(|(_, package)| module(package).to_owned()));
    if !files::is_named_like_a_test(file) {
        names.push(format!("!{}", stem(file)));
        // A configuration names `src` for many reasons, and never to load its index.
        names.extend((!is_source(file) || own.to_lowercase().contains("setup")).then(|| format!("!{own}")));
    }
    names
}

/// Any source of a package may be behind its name, its folder or its build.
pub fn package_names(package: &Package, root: &Path) -> Vec<String> {
    let folder = files::relative(&package.folder, root);
    package.text("name").map(String::from).into_iter().chain([format!("/{folder}"), format!("={folder}")]).collect()
}
