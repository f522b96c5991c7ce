//! The files that bear on every test of a folder, though no test imports them.

use std::path::Path;

use regex::regex;
use serde_json::{Map, Value};

use super::imports::{joined, owner, stem};
use crate::model::is_listed;
use crate::project::files;
use crate::project::manager::LOCK_FILES;
use crate::runners::{PROFILES, is_configuration};

const OF_OTHER_TOOLS: &str = "package.json tsconfig.json tsconfig.base.json tsconfig.test.json tsconfig.spec.json \
    jsconfig.json babel.config.* .babelrc* .swcrc .env .env.test*";
/// The keys of a `package.json` that can change what a test does, besides its scripts and a runner's own.
const TELLING_KEYS: &str = "type main module browser exports imports workspaces babel dependencies devDependencies \
    optionalDependencies overrides resolutions";

pub fn name_of(file: &str) -> &str {
    file.rsplit('/').next().unwrap_or(file)
}

pub fn is_lock_file(file: &str) -> bool {
    is_listed(LOCK_FILES, name_of(file))
}

pub fn is_settings(file: &str) -> bool {
    is_configuration(name_of(file)) || is_listed(OF_OTHER_TOOLS, name_of(file)) || is_lock_file(file)
}

/// Its package's folder, from the root.
pub fn folder_of(file: &str, root: &Path) -> String {
    owner(file, root).map(|it| files::relative(&it.folder, root)).unwrap_or_default()
}

/// Of a `package.json`, so that a new version or another lint script reaches no test.
pub fn telling_part(manifest: &str) -> Map<String, Value> {
    let mut all: Map<String, Value> = serde_json::from_str(manifest.trim_start_matches('\u{feff}')).unwrap_or_default();
    let mut others = all.get("scripts").and_then(Value::as_object).cloned().unwrap_or_default();
    let mut scripts = Map::new();
    // Those for tests, and all that they call.
    while let Some(name) = others.keys().find(|name| is_for_tests(name, &scripts)).cloned() {
        scripts.extend(others.remove_entry(&name));
    }
    all.retain(|key, _| is_listed(TELLING_KEYS, key) || is_a_runners(key));
    all.insert("scripts".into(), scripts.into());
    all
}

fn is_for_tests(name: &str, callers: &Map<String, Value>) -> bool {
    let mut words = callers.values().filter_map(Value::as_str).flat_map(|line| line.split([' ', '"', '\'', ';']));
    let plain = name.trim_start_matches("pre");
    plain.starts_with("test") || words.any(|word| word != "*" && (is_listed(word, name) || is_listed(word, plain)))
}

fn is_a_runners(key: &str) -> bool {
    PROFILES.iter().flat_map(|it| it.packages()).any(|package| package == key)
}

/// The files that it may have a runner load: set-up files, helpers and other configurations.
pub fn named_by(file: &str, root: &Path) -> Vec<String> {
    let mut text = files::read_searchable(&root.join(file)).filter(|_| !is_lock_file(file)).unwrap_or_default();
    if name_of(file) == "package.json" {
        let mut part = telling_part(&text);
        part.retain(|key, _| is_listed("scripts imports", key) || is_a_runners(key));
        text = Value::from(part).to_string();
    }
    let not_loaded = regex!(
        r#"(?i)(?:exclude|include|"files|coverage\w+|ignore\w*|entry|input)["']?\s*:\s*(?:\[[^\]]*\]|'[^']*'|"[^"]*")"#
    );
    let text = not_loaded.replace_all(&text, "").replace("<rootDir>", ".");
    let folders = [root.join(file).join(".."), root.join(folder_of(file, root))];
    let words = regex!(r"[\w@.-]*[./][\w@./-]+").find_iter(&text);
    words.flat_map(|word| folders.each_ref().map(|it| format!("!{}", stem(&joined(it, word.as_str(), root))))).collect()
}
