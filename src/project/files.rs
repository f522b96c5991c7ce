//! The project's files: naming them, walking them and matching them against globs.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobMatcher};
use ignore::WalkBuilder;
use regex::Regex;

use super::{Launch, Runner, Selection, root, source};
use crate::error::{Error, Result};

const SCRIPT_EXTENSIONS: [&str; 9] = ["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "coffee"];

/// Folders that hold other people's code or copies of the project's, whether or not git ignores them.
const FOREIGN_FOLDERS: [&str; 5] = ["node_modules", "bower_components", ".git", ".yarn", ".flakerad"];

static TEST_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:^|[/._-])(?:tests?|specs?)\.\w+$|(?:^|/)test[-_][^/]*$").expect("a valid expression")
});

pub fn read_text(path: &Path) -> Option<String> {
    std::fs::read(path).ok().map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned())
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
    real.to_str().and_then(|text| text.strip_prefix(r"\\?\")).map(PathBuf::from).unwrap_or(real)
}

/// `path` as seen from `base`, with forward slashes.
pub fn relative(path: &Path, base: &Path) -> String {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

/// Turns a path that the user gave, from the current folder or the root, into a test's `file`.
pub fn locate(selection: &Selection, file: &Path) -> Result<String> {
    let root = root(&selection.cwd);
    let given = file.to_string_lossy().replace('\\', "/");
    let places = [normalise(&selection.cwd.join(&given)), normalise(&root.join(&given))];
    if let Some(path) = places.iter().find(|path| path.is_file()) {
        return Ok(if path.starts_with(root) {
            relative(path, root)
        } else {
            relative(&real_path(path), &real_path(root))
        });
    }
    if places.iter().any(|path| path.is_dir()) {
        return Err(Error::new(format!("{given} is a folder. Give --file the test's own file, or leave it out.")));
    }
    // A runner in a workspace prints paths from its own package.
    let all: Vec<_> = scripts_under(root).iter().map(|path| relative(path, root)).collect();
    let tail = format!("/{}", given.trim_start_matches("./"));
    let mut near: Vec<_> = all.iter().filter(|file| file.ends_with(&tail)).collect();
    if let [only] = near[..] {
        return Ok(only.clone());
    }
    if near.is_empty() {
        near = all.iter().filter(|file| strsim::normalized_levenshtein(file, &given) > 0.8).collect();
    }
    let advice = if near.is_empty() {
        format!("Give --file a path from the current folder or from {}.", root.display())
    } else {
        near.iter().take(10).fold("Did you mean:".to_owned(), |list, file| format!("{list}\n  {file}"))
    };
    Err(Error::new(format!("there is no file {given}. {advice}")))
}

pub fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| SCRIPT_EXTENSIONS.iter().any(|known| extension == *known))
        && !path.to_string_lossy().ends_with(".d.ts")
}

pub fn is_named_like_a_test(file: &str) -> bool {
    TEST_NAME.is_match(file)
}

/// The JavaScript and TypeScript files that git does not ignore, sorted.
pub fn scripts_under(folder: &Path) -> Vec<PathBuf> {
    let in_repository = root(folder).join(".git").exists();
    let mut walk = WalkBuilder::new(folder);
    walk.require_git(in_repository).parents(in_repository).ignore(false);
    files_in(walk).filter(|path| is_script(path)).collect()
}

fn files_in(mut walk: WalkBuilder) -> impl Iterator<Item = PathBuf> {
    walk.filter_entry(|entry| !FOREIGN_FOLDERS.iter().any(|name| entry.file_name() == *name))
        .sort_by_file_name(Ord::cmp)
        .build()
        .flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|path| path.is_file())
}

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '[', '{', '('])
}

fn matcher(glob: &str) -> Option<GlobMatcher> {
    static ALTERNATIVES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([@+?*])\(([^()]*)\)").expect("a valid expression"));
    let braced = ALTERNATIVES.replace_all(glob, |parts: &regex::Captures| {
        format!("{{{}{}}}", parts[2].replace('|', ","), if "?*".contains(&parts[1]) { "," } else { "" })
    });
    let built = GlobBuilder::new(&braced).literal_separator(true).empty_alternates(true).build();
    built.ok().map(|glob| glob.compile_matcher())
}

/// The folder before a glob's first wildcard, and the rest.
fn split_glob(glob: &str, cwd: &Path) -> (PathBuf, String) {
    let parts: Vec<_> = glob.split('/').collect();
    let fixed = parts.iter().take_while(|part| !has_wildcard(part)).count();
    (normalise(&cwd.join(parts[..fixed].join("/"))), parts[fixed..].join("/"))
}

/// The files that a path, folder or glob stands for, whether or not git ignores them.
pub fn expand(spec: &str, cwd: &Path) -> Vec<PathBuf> {
    let literal = normalise(&cwd.join(spec));
    if literal.is_file() {
        return vec![literal];
    }
    let (base, rest) = if literal.is_dir() { (literal, "**".to_owned()) } else { split_glob(spec, cwd) };
    let Some(matcher) = matcher(&rest) else { return Vec::new() };
    let mut walk = WalkBuilder::new(&base);
    walk.standard_filters(false).hidden(true).max_depth((!rest.contains("**")).then(|| rest.split('/').count()));
    files_in(walk).filter(|path| matcher.is_match(relative(path, &base))).collect()
}

/// Whether one of a runner's file selectors takes in `path`.
pub fn selects(runner: Runner, spec: &str, cwd: &Path, path: &Path) -> bool {
    let literal = normalise(&cwd.join(spec));
    let from_cwd = relative(path, cwd);
    path.starts_with(&literal)
        || match runner {
            Runner::Jest => {
                Regex::new(&format!("(?i){spec}")).is_ok_and(|regex| regex.is_match(&format!("/{from_cwd}")))
            }
            Runner::Vitest => from_cwd.to_lowercase().contains(&spec.to_lowercase()),
            Runner::Mocha | Runner::Node => {
                let (base, rest) = split_glob(spec, cwd);
                path.with_extension("") == literal
                    || path.starts_with(&base)
                        && matcher(&rest).is_some_and(|glob| glob.is_match(relative(path, &base)))
            }
        }
}

/// The test files that the launch's command would probably run, sorted.
pub fn sibling_files(launch: &Launch) -> Vec<String> {
    let paths = if launch.specs.is_empty() || matches!(launch.runner, Runner::Jest | Runner::Vitest) {
        let selected = |path: &PathBuf| launch.specs.iter().any(|spec| selects(launch.runner, spec, &launch.cwd, path));
        scripts_under(&launch.cwd).into_iter().filter(|path| launch.specs.is_empty() || selected(path)).collect()
    } else {
        launch
            .specs
            .iter()
            .flat_map(|spec| expand(spec, &launch.cwd))
            .filter(|path| is_script(path))
            .collect::<Vec<_>>()
    };
    let mut files: Vec<_> = paths
        .iter()
        .filter_map(|path| {
            let (file, text) = (relative(path, &launch.root), read_text(path)?);
            let is_ours = source::framework(&text).is_none_or(|framework| framework == Ok(launch.runner));
            (is_ours && source::is_test_file(&file, &text)).then_some(file)
        })
        .collect();
    files.sort();
    files.dedup();
    files
}
