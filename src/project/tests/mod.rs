//! Projects on disk, whose scripts really run. Their runners do nothing, and a lister stands in for them.

#[cfg(unix)]
mod commands;
mod errors;
mod finding;
mod names;
#[cfg(unix)]
mod scripts;
mod suites;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::*;
use crate::model::{Error, TITLE_SEPARATOR, TestId};
use crate::model::{ListedTest, Result};
use crate::process::{Cancel, Host};

/// What a runner's program leaves in the project if it is ever allowed to run.
const RAN: &str = "ran-uncontrolled";

static NODE: LazyLock<PathBuf> = LazyLock::new(|| {
    let printed = std::process::Command::new("node").args(["-p", "process.execPath"]).output().unwrap().stdout;
    String::from_utf8(printed).unwrap().trim().into()
});

fn wait(host: &Host) -> Wait<'_> {
    Wait { host, deadline: Instant::now() + Duration::from_secs(600) }
}

struct Project {
    _folder: tempfile::TempDir,
    root: PathBuf,
    selection: Selection,
    cancel: Cancel,
    runner: FakeRunner,
}

#[derive(Default)]
struct FakeRunner {
    tests: Vec<ListedTest>,
    subtests: Vec<ListedTest>,
    broken: HashMap<String, String>,
    /// Files that it only takes in when given an argument.
    needs_argument: HashMap<String, String>,
    starts: Vec<Vec<String>>,
    ran: Vec<String>,
}

impl Lister for FakeRunner {
    fn list(&mut self, launch: &Launch, files: &[String]) -> Result<Listing> {
        self.starts.push(files.to_vec());
        let takes = |file: &String| {
            files.contains(file) && self.needs_argument.get(file).is_none_or(|needed| launch.args.contains(needed))
        };
        let loads = |test: &&ListedTest| takes(&test.id.file) && !self.broken.contains_key(&test.id.file);
        Ok(Listing {
            unsupported: Vec::new(),
            indexes: Vec::new(),
            tests: self.tests.iter().filter(loads).cloned().collect(),
            unloadable: self.broken.clone().into_iter().filter(|(file, _)| takes(file)).collect(),
        })
    }

    fn list_by_running(&mut self, launch: &Launch, files: &[String]) -> Result<Listing> {
        self.ran.extend(files.iter().cloned());
        let mut listing = self.list(launch, files)?;
        listing.tests.extend(self.subtests.iter().filter(|test| files.contains(&test.id.file)).cloned());
        Ok(listing)
    }
}

fn listed(file: &str, name: &str) -> ListedTest {
    ListedTest {
        id: TestId { name: name.to_owned(), file: file.to_owned(), occurrence: 0 },
        line: None,
        skipped: false,
    }
}

impl Project {
    /// A repository with this test script, and the three runners installed.
    fn new(script: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("project ").tempdir().unwrap();
        let root = files::real_path(folder.path());
        let project = Self {
            _folder: folder,
            selection: Selection { cwd: root.clone(), ..Selection::default() },
            root,
            cancel: Cancel::default(),
            runner: FakeRunner::default(),
        };
        project.write(".git/HEAD", "").scripts(".", json!({ "test": script }));
        project.install("jest", "30.0.0").install("vitest", "4.0.0").install("mocha", "11.0.0");
        project
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    fn package(&self, folder: &str, manifest: Value) -> &Self {
        self.write(&format!("{folder}/package.json"), manifest.to_string())
    }

    fn scripts(&self, folder: &str, scripts: Value) -> &Self {
        self.package(
            folder,
            json!({ "name": format!("@shop/{}", folder.rsplit('/').next().unwrap()), "scripts": scripts }),
        )
    }

    fn install(&self, name: &str, version: &str) -> &Self {
        let marker = json!(self.root.join(RAN));
        self.install_program(name, version, &format!("require('node:fs').writeFileSync({marker}, '');"))
    }

    fn install_program(&self, name: &str, version: &str, code: &str) -> &Self {
        let folder = format!("node_modules/{name}");
        self.package(&folder, json!({ "name": name, "version": version, "bin": "bin.js" }))
            .program(&format!("{folder}/bin.js"), &format!("#!/usr/bin/env node\n{code}"))
            .write(&format!("node_modules/.bin/{name}.cmd"), format!("@node \"%~dp0\\..\\{name}\\bin.js\" %*"));
        #[cfg(unix)]
        let _ = std::os::unix::fs::symlink(format!("../{name}/bin.js"), self.root.join("node_modules/.bin").join(name));
        self
    }

    fn program(&self, file: &str, text: &str) -> &Self {
        self.write(file, text);
        #[cfg(unix)]
        std::fs::set_permissions(self.root.join(file), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        self
    }

    /// A new one each time, since a host remembers what a script has started.
    fn host(&self) -> Host {
        Host::new(NODE.clone(), Path::new(env!("CARGO_MANIFEST_DIR")).join("npm"), self.cancel.clone())
    }

    /// Writes a file that declares these tests, one to a line.
    fn tests(&mut self, file: &str, names: &[&str]) -> &mut Self {
        let declare = |name: &&str| {
            let mut titles = name.rsplit(TITLE_SEPARATOR);
            let own = format!("it({:?}, () => {{}});", titles.next().unwrap());
            titles.fold(own, |inner, title| format!("describe({title:?}, () => {{ {inner} }});"))
        };
        self.generated(file, &names.iter().map(declare).collect::<Vec<_>>().join("\n"), names)
    }

    /// Writes a file whose text, when loaded, gives these tests.
    fn generated(&mut self, file: &str, text: &str, names: &[&str]) -> &mut Self {
        self.write(file, text);
        for (at, name) in names.iter().enumerate() {
            let mut test = listed(file, name);
            test.id.occurrence = names[..at].iter().filter(|earlier| *earlier == name).count() as u32;
            self.runner.tests.push(test);
        }
        self
    }

    fn resolve(&mut self, pattern: &str) -> Result<Resolved> {
        self.runner.starts.clear();
        resolve(pattern, &self.selection, wait(&self.host()), &mut self.runner)
    }

    /// The file and name that the pattern resolves to.
    fn found(&mut self, pattern: &str) -> String {
        let id = self.resolve(pattern).unwrap_or_else(|error| panic!("{pattern}: {error}")).target.id;
        format!("{}: {}", id.file, id.name)
    }

    fn error(&mut self, pattern: &str) -> String {
        self.resolve(pattern).unwrap_err().to_string().replace(&*self.root.to_string_lossy(), "<root>")
    }

    fn try_route(&self, file: &str) -> Result<Route> {
        if !self.root.join(file).exists() {
            self.write(file, "it('works', () => {});");
        }
        let route = Routes::of(file, &self.selection)?.next(&self.selection, wait(&self.host()));
        assert!(!self.root.join(RAN).exists());
        Ok(route?.unwrap())
    }

    fn route(&self, file: &str) -> Route {
        self.try_route(file).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The launch's command, with the installed runner's path shortened to its name.
    fn command(&self, file: &str) -> String {
        let Launch { root, cwd, env, node_args, entry, runner, args, .. } = self.route(file).launch;
        let folder = (cwd != root).then(|| format!("cd {} &&", files::relative(&cwd, &root)));
        let is_set = |name: &str| name.len() == 1 && name != "_" || ["TZ", "NODE_OPTIONS"].contains(&name);
        let variables = env.iter().filter(|(name, _)| is_set(name));
        let variables = variables.map(|(name, value)| format!("{name}={}", value.as_deref().unwrap_or("<unset>")));
        let program =
            entry.map(|entry| files::relative(&entry, &root).replace("node_modules/", "").replace("/bin.js", ""));
        let subcommand = runner.profile().command[1..].iter().map(|word| word.to_string());
        let words = ["node".to_owned()].into_iter().chain(node_args).chain(program).chain(subcommand).chain(args);
        Vec::from_iter(folder.into_iter().chain(variables).chain([crate::model::shell::command(words)])).join(" ")
    }

    fn give(&mut self, command: &[&str]) -> &mut Self {
        self.selection.command = command.iter().map(|word| word.to_string()).collect();
        self
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
