//! What a CI machine needs before it can run a project's tests.

use std::path::{Path, PathBuf};
use std::process::Command;

use regex::regex;

use crate::model::{relative, shell};
use crate::project::{self, Manager, Package};
use crate::runners::PROFILES;

const VERSION_FILES: [&str; 3] = [".nvmrc", ".node-version", ".tool-versions"];

pub struct Toolchain {
    /// The file that pins Node's version.
    pub node_file: Option<PathBuf>,
    /// As Node's Docker images are tagged.
    pub node: String,
    /// To be run in the project's folder.
    pub install: Vec<String>,
    /// Only the jobs that run tests need this.
    pub browsers: Option<String>,
    /// What goes before `flakerad`.
    pub exec: &'static str,
    pub has_flakerad: bool,
}

impl Toolchain {
    /// With no version pinned, it takes that of `node`, which the project is being run with.
    pub fn of(folder: &Path, node: &Path) -> Self {
        let (manager, packages) = (Manager::of(folder), Package::enclosing(folder).unwrap_or_default());
        let folders = folder.ancestors().take_while(|it| it.starts_with(project::root(folder)));
        let mut files = folders.flat_map(|folder| VERSION_FILES.map(|name| folder.join(name)));
        let pinned = files.find_map(|file| Some((version_in(&project::read_text(&file)?)?, file))).or_else(|| {
            packages.iter().find_map(|it| {
                Some((version_in(it.manifest["volta"]["node"].as_str()?)?, it.folder.join("package.json")))
            })
        });
        let running = || {
            let said = Command::new(node).arg("--version").output().ok()?.stdout;
            Some(version_in(&String::from_utf8_lossy(&said))?.split('.').next()?.to_owned())
        };
        let (node, node_file) = pinned.unzip();
        let install = match relative(&manager.folder, folder) {
            up if up.is_empty() => manager.install(),
            up => format!("(cd {} && {})", shell::command([up]), manager.install()),
        };
        let depends_on = |name: &str| packages.iter().any(|it| it.depends_on(name));
        let browsers = PROFILES.iter().find(|it| it.has_browser() && it.packages().any(depends_on));
        Self {
            node_file,
            node: node.or_else(running).unwrap_or_else(|| "lts".to_owned()),
            install: manager.set_up().into_iter().chain([install]).collect(),
            browsers: browsers.map(|it| format!("{} {} install --with-deps", manager.exec(), it.command[0])),
            exec: manager.exec(),
            has_flakerad: depends_on("flakerad"),
        }
    }
}

fn version_in(text: &str) -> Option<String> {
    let line =
        regex!(r"(?m)^\s*(?:node(?:js)?[ \t]+)?(?:v?(\d+(?:\.\d+){0,2})|lts/([a-zA-Z]+|\*)|(node|latest))\s*(?:#.*)?$");
    let [version] = line.captures(text)?.extract().1;
    Some(match version {
        "*" => "lts".to_owned(),
        "node" => "latest".to_owned(),
        _ => version.to_lowercase(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_pin_node_gives_an_images_tag() {
        let texts = [
            "v20.11.1\r\n",
            "# ours\n24 # for now",
            "lts/*",
            "lts/Jod",
            "node",
            "ruby 3.3.0\nnodejs 22.1.0\n",
            "ruby 3.3.0",
        ];
        assert_eq!(
            texts.map(|it| version_in(it).unwrap_or_default()),
            ["20.11.1", "24", "lts", "jod", "latest", "22.1.0", ""]
        );
    }
}
