//! A folder's package.json, and the packages installed for it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files;
use crate::model::{Context, Result};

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

    pub fn major_version(&self) -> Option<u32> {
        self.text("version")?.split('.').next()?.parse().ok()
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

    /// The package manager that the lock file in or above the folder belongs to.
    pub fn manager(folder: &Path) -> &'static str {
        let locks = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("package-lock.json", "npm")];
        let lock_in = |folder: &Path| locks.into_iter().find(|(lock, _)| folder.join(lock).is_file());
        folder.ancestors().find_map(lock_in).map_or("npm", |(_, manager)| manager)
    }

    /// The script behind one of the package's programs.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let bin = &self.manifest["bin"];
        Some(files::normalise(&self.folder.join(bin.as_str().or_else(|| bin[name].as_str())?)))
    }
}
