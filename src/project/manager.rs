//! The package manager that a project is locked to, and its commands.

use std::path::{Path, PathBuf};

use regex::regex;

use super::files;
use super::package::Package;

pub const LOCK_FILES: &str = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb";

#[derive(Debug)]
pub struct Manager {
    name: &'static str,
    /// As npm takes it.
    version: String,
    /// Where it installs from: the folder of the lock file.
    pub folder: PathBuf,
    has_lock: bool,
}

impl Manager {
    pub fn of(folder: &Path) -> Self {
        let has = |folder: &Path, names: &str| names.split(' ').any(|name| folder.join(name).is_file());
        let root = files::root(folder);
        let locked = folder.ancestors().take_while(|it| it.starts_with(root)).find(|it| has(it, LOCK_FILES));
        let home = locked.unwrap_or(folder);
        let packages = Package::enclosing(folder).unwrap_or_default();
        let declared = packages.iter().find_map(|it| {
            regex!(r"^(npm|pnpm|yarn|bun)@(\d[\w.-]*)").captures(it.text("packageManager")?).map(|it| it.extract().1)
        });
        let by_lock = if has(home, "bun.lock bun.lockb") { "bun" } else { Package::manager(home) };
        let name = ["npm", "pnpm", "yarn", "bun"].into_iter().find(|name| declared.is_some_and(|[it, _]| it == *name));
        let name = name.unwrap_or(by_lock);
        let lock = |file| files::read_text(&home.join(file)).unwrap_or_default();
        let version = match (declared, name) {
            (Some([_, version]), _) => version,
            (_, "yarn") if lock("yarn.lock").contains("\n__metadata:") => "4",
            // Each of these is the last that writes such a lock file.
            (_, "pnpm") if regex!(r"^lockfileVersion: '?5").is_match(&lock("pnpm-lock.yaml")) => "7",
            (_, "pnpm") if regex!(r"^lockfileVersion: '?6").is_match(&lock("pnpm-lock.yaml")) => "8",
            (_, "pnpm") => "10",
            _ => "1",
        };
        Self { name, version: version.to_owned(), folder: home.to_owned(), has_lock: locked.is_some() }
    }

    fn is_modern_yarn(&self) -> bool {
        self.name == "yarn" && self.version.split('.').next() != Some("1")
    }

    /// The command that puts it on a machine that has Node. Corepack no longer comes with Node.
    pub fn set_up(&self) -> Option<String> {
        let package = if self.is_modern_yarn() { "@yarnpkg/cli-dist" } else { self.name };
        (self.name != "npm").then(|| format!("npm install --global --force {package}@{}", self.version))
    }

    /// The command that installs exactly what is locked.
    pub fn install(&self) -> String {
        match self.name {
            name if !self.has_lock => format!("{name} install"),
            "npm" => "npm ci".to_owned(),
            _ if self.is_modern_yarn() => "yarn install --immutable".to_owned(),
            name => format!("{name} install --frozen-lockfile"),
        }
    }

    /// The same, with no script of the project's or of a package's.
    pub fn install_without_scripts(&self) -> String {
        self.install() + if self.is_modern_yarn() { " --mode=skip-build" } else { " --ignore-scripts" }
    }

    /// What goes before the name of an installed program.
    pub fn exec(&self) -> &'static str {
        match self.name {
            "pnpm" => "pnpm exec",
            "yarn" => "yarn run",
            _ => "npx",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manifest_or_else_the_lock_file_gives_the_manager_and_its_version() {
        let commands = |manifest: &str, lock: &str, text: &str| {
            let folder = tempfile::tempdir().unwrap();
            for (name, text) in [("package.json", manifest), (lock, text)] {
                std::fs::write(folder.path().join(name), text).unwrap();
            }
            let manager = Manager::of(folder.path());
            let package = manager.set_up().unwrap_or_default().replace("npm install --global --force ", "");
            format!("{package}; {}", manager.install())
        };
        assert_eq!(commands("{}", "package-lock.json", ""), "; npm ci");
        assert_eq!(commands("{}", "README.md", ""), "; npm install");
        assert_eq!(
            commands("{}", "pnpm-lock.yaml", "lockfileVersion: '6.0'"),
            "pnpm@8; pnpm install --frozen-lockfile"
        );
        assert_eq!(commands("{}", "yarn.lock", "# yarn lockfile v1"), "yarn@1; yarn install --frozen-lockfile");
        assert_eq!(commands("{}", "yarn.lock", "#\n__metadata:"), "@yarnpkg/cli-dist@4; yarn install --immutable");
        let pinned = r#"{ "packageManager": "pnpm@9.1.0+sha512.ab" }"#;
        assert_eq!(commands(pinned, "pnpm-lock.yaml", ""), "pnpm@9.1.0; pnpm install --frozen-lockfile");
    }
}
