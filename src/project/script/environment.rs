//! What a command inherits from the script and the commands around it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Field;
use super::shell::assignment;
use crate::project::package::Package;
use crate::project::{files, path_from, settings};

#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub cwd: PathBuf,
    pub env: Vec<(String, String)>,
    pub node: Option<PathBuf>,
    pub node_args: Vec<String>,
    /// Variables of the shell that its commands do not see.
    locals: HashMap<String, Field>,
    /// Variables left unset, because only running a command would give their values.
    pub unknown: Vec<String>,
    /// Programs that start the command in a way that is not reproduced.
    pub bypassed: Vec<String>,
    /// node:test was told to run all files in one process.
    pub shares_process: bool,
    /// It was told to run one file at a time.
    pub is_serial: bool,
}

impl Environment {
    pub fn at(cwd: &Path) -> Self {
        Self { cwd: cwd.to_owned(), ..Self::default() }
    }

    pub fn get(&self, name: &str) -> Option<Field> {
        if let Some(local) = self.locals.get(name) {
            return Some(local.clone());
        }
        let text = match name {
            "PWD" | "INIT_CWD" => self.cwd.to_string_lossy().into_owned(),
            "npm_node_execpath" | "NODE" => "node".to_owned(),
            "npm_execpath" => "npm".to_owned(),
            _ => self.exported(name)?,
        };
        Some(Field::plain(&text))
    }

    fn exported(&self, name: &str) -> Option<String> {
        let set = self.env.iter().find(|(key, _)| key == name);
        set.map(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.locals.remove(name);
        self.env.retain(|(key, _)| key != name);
        self.env.push((name.to_owned(), value.to_owned()));
    }

    fn export(&mut self, name: &str, value: Field) {
        if value.is_computed {
            self.unknown.push(name.to_owned());
            self.locals.insert(name.to_owned(), value);
        } else {
            self.set(name, &value.text);
        }
    }

    pub fn set_local(&mut self, name: &str, value: Field) {
        if self.exported(name).is_some() {
            self.export(name, value);
        } else {
            self.locals.insert(name.to_owned(), value);
        }
    }

    /// Exports the leading `NAME=value` words, and returns the others.
    pub fn assign<'a>(&mut self, mut words: &'a [Field]) -> &'a [Field] {
        while let Some((name, value)) = words.first().and_then(assignment) {
            self.export(name, value);
            words = &words[1..];
        }
        words
    }

    /// Applies a command that only changes the shell's own state, and says whether it was one.
    pub fn apply_builtin(&mut self, words: &[Field]) -> bool {
        let [first, rest @ ..] = words else { return true };
        match (&*first.text, rest) {
            // A computed folder is nearly always the script's way back to its own package.
            ("cd" | "pushd", [folder]) if !folder.is_computed => self.cwd = self.path(&folder.text),
            ("cd" | "pushd", _) => {}
            ("export" | "set", _) => {
                for word in rest {
                    let local = || Some((&*word.text, self.locals.get(&word.text)?.clone()));
                    if let Some((name, value)) = assignment(word).or_else(local) {
                        self.export(name, value);
                    }
                }
            }
            ("for", [name, _, first, ..]) => self.set_local(&name.text, first.clone()),
            _ if words.iter().all(|word| assignment(word).is_some()) => {
                words.iter().filter_map(assignment).for_each(|(name, value)| self.set_local(name, value));
            }
            _ => return false,
        }
        true
    }

    pub fn path(&self, given: &str) -> PathBuf {
        files::normalise(&self.cwd.join(given))
    }

    /// Has Node load those of the files that exist. Where they disagree, the last one wins.
    pub fn load_env_files<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        let present: Vec<_> = names.into_iter().map(|name| self.path(name)).filter(|path| path.is_file()).collect();
        self.node_args.extend(present.iter().map(|path| format!("--env-file={}", path.display())));
    }

    /// Sets what a package manager sets for a script.
    pub fn enter(&mut self, package: &Package, script: &str) {
        self.cwd.clone_from(&package.folder);
        self.locals.clear();
        self.set("npm_lifecycle_event", script);
        for key in ["name", "version"] {
            package.text(key).inspect(|value| self.set(&format!("npm_package_{key}"), value));
        }
        for (key, value) in package.manifest["config"].as_object().into_iter().flatten() {
            let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
            self.set(&format!("npm_package_config_{key}"), &text);
        }
        if let Some(options) = settings::node_options(&package.folder) {
            self.set("NODE_OPTIONS", &options);
        }
        let inherited = self.exported("PATH").unwrap_or_default();
        self.set("PATH", &path_from(&package.folder, inherited.as_ref()).to_string_lossy());
    }
}
