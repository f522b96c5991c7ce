//! Which files a launch's command takes in.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use regex::RegexBuilder;

use super::settings::Settings;
use super::{Launch, Runner, files, flags, globs, source};

/// Whether the launch's file selectors take in `path`. None if it has none, and leaves the choice to the runner.
pub fn selects(launch: &Launch, path: &Path) -> Option<bool> {
    let from_cwd = files::relative(path, &launch.cwd);
    let is_under = |spec: &String| path.starts_with(files::normalise(&launch.cwd.join(spec)));
    let by_spec = |spec: &String| match launch.runner {
        Runner::Jest => {
            let regex = RegexBuilder::new(spec).case_insensitive(true).build();
            regex.is_ok_and(|regex| regex.is_match(&format!("/{from_cwd}")))
        }
        Runner::Vitest => from_cwd.to_lowercase().contains(&spec.to_lowercase()),
        Runner::Mocha | Runner::Node => globs::matches(spec, &launch.cwd, path),
    };
    match launch.runner {
        Runner::Mocha => Some(mocha_files(launch).iter().any(|file| file == path)),
        _ if launch.specs.is_empty() => None,
        _ => Some(launch.specs.iter().any(|spec| is_under(spec) || by_spec(spec))),
    }
}

/// The files that Mocha loads, in its order. Its configuration adds to the command's specs.
pub fn mocha_files(launch: &Launch) -> Vec<PathBuf> {
    let settings = Settings::mocha(&launch.cwd, flags::values(&launch.args, "--config").next());
    let values = |flag: &str| {
        let option = format!("--{flag}");
        flags::values(&launch.args, &option).map(String::from).chain(settings.values(flag)).collect::<Vec<_>>()
    };
    let is_on = |flag: &str| launch.args.contains(&format!("--{flag}")) || settings.values(flag) == ["true"];
    let mut specs = [settings.values("spec"), launch.specs.clone()].concat();
    specs.extend(specs.is_empty().then(|| "test".to_owned()));
    let mut extensions = values("extension").join(",");
    if extensions.is_empty() {
        extensions.push_str("js,cjs,mjs");
    }
    let has_extension = |path: &PathBuf| {
        extensions.split(',').any(|end| path.to_string_lossy().ends_with(&format!(".{}", end.trim_start_matches('.'))))
    };
    let mut found = Vec::new();
    for spec in &specs {
        let mut paths = globs::expand(spec, &launch.cwd);
        let folder = files::normalise(&launch.cwd.join(spec));
        if folder.is_dir() {
            let is_recursive = is_on("recursive");
            paths.retain(|path| has_extension(path) && (is_recursive || path.parent() == Some(&folder)));
        } else if paths.is_empty() {
            paths = globs::expand(&format!("{spec}.*"), &launch.cwd).into_iter().filter(has_extension).collect();
        }
        found.extend(paths);
    }
    let ignored = [values("ignore"), values("exclude")].concat();
    let mut seen = HashSet::new();
    found.retain(|path| {
        files::is_script(path)
            && !ignored.iter().any(|glob| globs::matches(glob, &launch.cwd, path))
            && seen.insert(path.clone())
    });
    if is_on("sort") {
        found.sort();
    }
    found
}

/// The test files that the launch's command would probably run, sorted. For Mocha, they are in the order that it
/// loads them, and include those that only add hooks or globals.
pub fn sibling_files(launch: &Launch) -> Vec<String> {
    let name = |path: &PathBuf| files::relative(path, &launch.root);
    let paths = match launch.runner {
        Runner::Mocha => return mocha_files(launch).iter().map(name).collect(),
        Runner::Node if !launch.specs.is_empty() => {
            launch.specs.iter().flat_map(|spec| globs::expand(spec, &launch.cwd)).collect()
        }
        _ => files::scripts_under(&launch.cwd),
    };
    let is_sibling = |path: &&PathBuf| {
        let (file, text) = (files::relative(path, &launch.cwd), files::read_searchable(path).unwrap_or_default());
        let is_test = files::is_named_like_a_test(&file)
            || source::declares_tests(&text) && (files::is_in_a_test_folder(&file) || !launch.specs.is_empty());
        let is_ours = match source::framework(&text) {
            Some(framework) => framework == Ok(launch.runner),
            None => launch.runner != Runner::Node || source::declares_tests(&text),
        };
        files::is_script(path) && is_test && is_ours && selects(launch, path) != Some(false)
    };
    let mut files: Vec<_> = paths.iter().filter(is_sibling).map(name).collect();
    files.sort();
    files.dedup();
    files
}
