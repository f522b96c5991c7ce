//! The few settings that matter here, read from tools' configuration files without running them.

use std::path::Path;

use super::package::Package;
use super::{files, literals, regex};

/// A tool's configuration as text: JSON, YAML, or JavaScript that writes its values out.
pub struct Settings(String);

impl Settings {
    /// The first of the tool's files that is found, then its key in package.json.
    pub fn read(folder: &Path, names: &str, key: &str) -> Self {
        let in_folder = |folder: &Path| names.split(' ').find_map(|name| files::read_text(&folder.join(name)));
        let own = folder.ancestors().find_map(in_folder).unwrap_or_default();
        let lines =
            own.lines().filter(|line| !line.trim_start().starts_with("//") && !line.trim_start().starts_with('#'));
        let package = Package::read(folder).ok().flatten().map(|package| package.manifest[key].to_string());
        Self(lines.chain(package.as_deref()).collect::<Vec<_>>().join("\n"))
    }

    /// The value, or the list of values, under `key`.
    pub fn values(&self, key: &str) -> Vec<String> {
        if !self.0.contains(key) {
            return Vec::new();
        }
        let quoted = r#""[^"\n]*"|'[^'\n]*'|`[^`\n]*`"#;
        let entry = regex(&format!(
            r#"(?m)(?:^|[ \t{{,])["']?{key}["']? *:(?:((?:\s*\n *- .*)+)|\s*(\[(?:{quoted}|[^\]])*\]|{quoted}|[^\s,}}]+))"#
        ));
        let unquote = |text: &str| text.trim().trim_matches(['"', '\'', '`']).to_owned();
        let values = entry.captures_iter(&self.0).flat_map(|parts| match (parts.get(1), parts.get(2)) {
            (Some(items), _) => {
                items.as_str().lines().filter_map(|line| line.trim().strip_prefix("- ")).map(unquote).collect()
            }
            (_, Some(list)) if list.as_str().starts_with('[') && list.as_str().contains(['"', '\'', '`']) => {
                literals::of(list.as_str()).into_iter().map(|literal| literal.text).collect()
            }
            (_, value) => {
                let text = value.map_or("", |value| value.as_str());
                let items = text.strip_prefix('[').map(|list| list.trim_end_matches(']').split(',').collect());
                items.unwrap_or(vec![text]).into_iter().map(unquote).collect::<Vec<_>>()
            }
        });
        values.filter(|value| !value.is_empty()).collect()
    }
}

/// The modules that nyc loads before the tests, such as a compiler's hook.
pub fn nyc_requires(folder: &Path) -> Vec<String> {
    Settings::read(folder, ".nycrc .nycrc.json .nycrc.yml .nycrc.yaml nyc.config.js nyc.config.cjs", "nyc")
        .values("require")
}

/// What the project's .npmrc has every script pass to Node.
pub fn node_options(folder: &Path) -> Option<String> {
    let text = files::read_text(&folder.join(".npmrc"))?;
    let (_, value) =
        text.lines().filter_map(|line| line.split_once('=')).find(|(key, _)| key.trim() == "node-options")?;
    let inherited = std::env::var("NODE_OPTIONS").unwrap_or_default();
    Some(value.trim().trim_matches(['"', '\'']).replace("${NODE_OPTIONS}", &inherited))
}
