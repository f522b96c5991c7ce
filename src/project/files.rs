//! The project's files: naming, reading and walking them.

use std::path::{Component, Path, PathBuf};

use ignore::WalkBuilder;
use regex::regex;

use crate::model::Selection;
pub use crate::model::relative;

const SCRIPT_EXTENSIONS: [&str; 9] = ["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "coffee"];

/// Folders that hold other people's code or copies of the project's, whether or not git ignores them.
const FOREIGN_FOLDERS: [&str; 5] = ["node_modules", "bower_components", ".git", ".yarn", ".flakerad"];

/// A larger script is a bundle or data, and is not searched.
const MAX_SEARCHED_BYTES: u64 = 8 << 20;

/// A walk ends after this many scripts.
pub const MAX_SCRIPTS: usize = 200_000;

pub fn read_text(path: &Path) -> Option<String> {
    std::fs::read(path).ok().map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// The real path of a file, unless a link or a `..` leads it out of `root` or into a package.
pub fn inside(root: &Path, file: &str) -> Option<PathBuf> {
    let (path, root) = (root.join(file).canonicalize().ok()?, root.canonicalize().ok()?);
    (path == root.join(file) && !file.contains("node_modules/")).then_some(path)
}

pub fn read_searchable(path: &Path) -> Option<String> {
    (path.metadata().ok()?.len() <= MAX_SEARCHED_BYTES).then(|| read_text(path))?
}

/// Removes `.` and `..` without asking the file system.
pub fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// Follows links, as Node does when it loads a module. Node takes no verbatim Windows paths.
pub fn real_path(path: &Path) -> PathBuf {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    real.to_str().and_then(without_verbatim_prefix).map(PathBuf::from).unwrap_or(real)
}

fn without_verbatim_prefix(path: &str) -> Option<String> {
    let rest = path.strip_prefix(r"\\?\")?;
    Some(rest.strip_prefix(r"UNC\").map_or_else(|| rest.to_owned(), |share| format!(r"\\{share}")))
}

pub fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| SCRIPT_EXTENSIONS.iter().any(|known| extension == *known))
        && !path.to_string_lossy().ends_with(".d.ts")
}

/// The script that an import of `path` loads. TypeScript imports `a.ts` as `a.js`.
pub fn module_at(path: &Path) -> Option<PathBuf> {
    let path = normalise(path);
    let stems = [if is_script(&path) { path.with_extension("") } else { path.clone() }, path.join("index")];
    let completed = stems.iter().flat_map(|stem| SCRIPT_EXTENSIONS.map(|it| format!("{}.{it}", stem.display()).into()));
    std::iter::once(path).chain(completed).find(|it| is_script(it) && it.is_file())
}

pub fn is_named_like_a_test(file: &str) -> bool {
    regex!(r"(?i-u)(?:^|[/._-])(?:tests?|specs?)\.\w+$|(?:^|/)test[-_][\w.-]*$").is_match(file)
}

pub fn is_in_a_test_folder(file: &str) -> bool {
    file.split('/').any(|part| matches!(part.trim_matches('_'), "test" | "tests" | "spec" | "specs"))
}

/// The JavaScript and TypeScript files that git does not ignore, sorted.
pub fn scripts_under(folder: &Path) -> Vec<PathBuf> {
    files_under(folder, true, is_script)
}

/// Those that git does not ignore, sorted.
pub fn files_under(folder: &Path, skips_hidden: bool, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let in_repository = root(folder).join(".git").exists();
    let walk = |in_repository| {
        let mut walk = WalkBuilder::new(folder);
        walk.require_git(in_repository).parents(in_repository).ignore(false).hidden(skips_hidden);
        paths_in(walk).filter(|path| is_wanted(path) && path.is_file()).take(MAX_SCRIPTS).collect::<Vec<_>>()
    };
    // An outer repository may ignore the whole project.
    Some(walk(in_repository)).filter(|found| !found.is_empty()).unwrap_or_else(|| walk(false))
}

pub fn paths_in(mut walk: WalkBuilder) -> impl Iterator<Item = PathBuf> {
    walk.filter_entry(|entry| !FOREIGN_FOLDERS.iter().any(|name| entry.file_name() == *name))
        .sort_by_file_name(Ord::cmp)
        .build()
        .flatten()
        .map(ignore::DirEntry::into_path)
}

/// The repository that `cwd` is in or, outside one, `cwd`.
pub fn root(cwd: &Path) -> &Path {
    cwd.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(cwd)
}

impl Selection {
    /// The current folder and the root, with links followed as runners follow them.
    pub(super) fn folders(&self) -> (PathBuf, PathBuf) {
        let cwd = real_path(&self.cwd);
        let root = root(&cwd).to_owned();
        (cwd, root)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drive_and_a_share_keep_the_form_that_node_takes() {
        let plain = [r"\\?\C:\shop", r"\\?\UNC\files\team\shop", "/shop"].map(without_verbatim_prefix);
        assert_eq!(plain, [Some(r"C:\shop".to_owned()), Some(r"\\files\team\shop".to_owned()), None]);
    }
}
