//! A folder's package.json, and the packages installed for it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files;
use crate::model::{Context, Result, is_listed};

#[derive(Clone, Debug)]
pub struct Package {
    pub folder: PathBuf,
    pub manifest: Value,
}

impl Package {
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join("package.json");
        let Some(text) = files::read_text(&path) else { return Ok(None) };
        let manifest = serde_json::from_str(&text).context(format_args!("{} is not valid JSON", path.display()))?;
        Ok(Some(Self { folder: folder.to_owned(), manifest }))
    }

    /// The packages that hold `folder`, nearest first, up to the repository's root.
    pub fn enclosing(folder: &Path) -> Result<Vec<Self>> {
        let mut packages = Vec::new();
        for folder in folder.ancestors() {
            packages.extend(Self::read(folder)?);
            if folder.join(".git").exists() {
                break;
            }
        }
        Ok(packages)
    }

    /// The package that Node finds under `name` from `folder`.
    pub fn installed(name: &str, folder: &Path) -> Option<Self> {
        folder
            .ancestors()
            .find_map(|folder| Self::read(&files::real_path(&folder.join("node_modules").join(name))).ok().flatten())
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.manifest[key].as_str()
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    pub fn script_names(&self) -> impl Iterator<Item = &str> {
        self.manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys().map(String::as_str))
    }

    pub fn depends_on(&self, name: &str) -> bool {
        ["devDependencies", "dependencies"].iter().any(|kind| !self.manifest[kind][name].is_null())
    }

    /// The package manager that the lock file in or above the folder belongs to. Of two, the one that has installed.
    pub fn manager(folder: &Path) -> &'static str {
        let managers = [
            ("pnpm", "pnpm-lock.yaml", ".modules.yaml"),
            ("yarn", "yarn.lock", ".yarn-integrity"),
            ("npm", "package-lock.json", ".package-lock.json"),
        ];
        let locking = |folder: &Path| {
            let all = managers.into_iter().filter(|(_, lock, _)| folder.join(lock).is_file());
            all.min_by_key(|(.., mark)| !folder.join("node_modules").join(mark).is_file())
        };
        folder.ancestors().find_map(locking).map_or("npm", |(manager, ..)| manager)
    }

    /// What runs one of its scripts: its own package manager or, where that is not installed, npm.
    pub fn command(&self, script: &str) -> Vec<String> {
        let packages = Self::enclosing(&self.folder).unwrap_or_default();
        let declared = packages.iter().find_map(|it| it.text("packageManager")?.split('@').next());
        let has_bun_lock =
            || self.folder.ancestors().any(|it| ["bun.lock", "bun.lockb"].iter().any(|name| it.join(name).is_file()));
        let manager = declared.unwrap_or_else(|| if has_bun_lock() { "bun" } else { Self::manager(&self.folder) });
        let path = std::env::var_os("PATH").unwrap_or_default();
        let is_in =
            |folder: PathBuf| ["", ".cmd", ".exe"].iter().any(|it| folder.join(format!("{manager}{it}")).is_file());
        let is_usable = is_listed("pnpm yarn bun", manager) && std::env::split_paths(&path).any(is_in);
        [if is_usable { manager } else { "npm" }, "run", script].map(String::from).into()
    }

    /// Whether Yarn keeps the packages for `folder` in archives, which only a process that it starts can read.
    pub fn has_plug_and_play(folder: &Path) -> bool {
        folder.ancestors().any(|folder| [".pnp.cjs", ".pnp.js"].iter().any(|name| folder.join(name).is_file()))
    }

    /// The script behind one of the package's programs.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let bin = &self.manifest["bin"];
        Some(files::normalise(&self.folder.join(bin.as_str().or_else(|| bin[name].as_str())?)))
    }
}

/// Whether `npm test` has a script to run in `folder`.
pub fn has_test_script(folder: &Path) -> bool {
    let nearest = Package::enclosing(folder).ok().and_then(|packages| packages.into_iter().next());
    nearest.is_some_and(|package| package.script("test").is_some_and(|script| !script.contains("no test specified")))
}

/// The folders of the programs that are installed for `folder`.
pub fn programs_of(folder: &Path) -> Vec<PathBuf> {
    let programs = folder.ancestors().map(|folder| folder.join("node_modules").join(".bin"));
    programs.filter(|folder| folder.is_dir()).collect()
}
