//! Globs, as shells and runners write them.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use ignore::WalkBuilder;
use regex::regex;

use super::files::{normalise, paths_in, relative};

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '[', '{', '('])
}

fn matcher(glob: &str) -> Option<GlobMatcher> {
    let alternatives = regex!(r"([@+?*])\(([^()]*)\)");
    let braced = alternatives.replace_all(glob, |parts: &regex::Captures| {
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
    matching(&base, &rest).into_iter().filter(|path| path.is_file()).collect()
}

/// The files and folders that `sh` puts in place of a glob. It takes `**` for `*`.
pub fn expand_as_shell(glob: &str, cwd: &Path) -> Vec<PathBuf> {
    let (base, rest) = split_glob(&glob.replace("**", "*"), cwd);
    matching(&base, &rest)
}

fn matching(base: &Path, glob: &str) -> Vec<PathBuf> {
    let Some(matcher) = matcher(glob) else { return Vec::new() };
    let mut walk = WalkBuilder::new(base);
    walk.standard_filters(false).hidden(true).max_depth((!glob.contains("**")).then(|| glob.split('/').count()));
    paths_in(walk).filter(|path| path != base && matcher.is_match(relative(path, base))).collect()
}

/// Whether a path or glob stands for `path`.
pub fn matches(spec: &str, cwd: &Path, path: &Path) -> bool {
    let (base, rest) = split_glob(spec, cwd);
    path == normalise(&cwd.join(spec))
        || path.starts_with(&base) && matcher(&rest).is_some_and(|glob| glob.is_match(relative(path, &base)))
}
