//! Turns a runner's command into a launch of the installed runner.

use std::path::{Path, PathBuf};

use super::explain::OTHER_RUNNERS;
use super::package::Package;
use super::script::{Field, Invocation};
use super::{Launch, Runner, files, flags, globs};
use crate::error::{Error, Result};
use crate::render::shell;

impl Runner {
    /// Its npm package, and the oldest major version that flakerad can control.
    pub(super) fn package(self) -> Option<(&'static str, u32)> {
        match self {
            Self::Jest => Some(("jest", 27)),
            Self::Vitest => Some(("vitest", 3)),
            Self::Mocha => Some(("mocha", 8)),
            Self::Node => None,
        }
    }
}

/// The launch without its entry: see [`entry`].
pub fn outline(invocation: &Invocation, root: &Path) -> Launch {
    let Invocation { runner, scope, program, args, .. } = invocation;
    let expanded = args.iter().flat_map(|word| {
        let found = if word.is_glob { globs::expand_as_shell(&word.text, &scope.cwd) } else { Vec::new() };
        let unmatched = found.is_empty().then(|| word.clone());
        found.into_iter().map(|path| Field::plain(&files::relative(&path, &scope.cwd))).chain(unmatched)
    });
    let sorted = flags::sort(*runner, &expanded.collect::<Vec<_>>());
    let known = sorted.selectors.into_iter().filter(|spec| !spec.is_computed && !spec.text.is_empty());
    let specs = known.map(|spec| spec.text).collect();
    let wraps_jest = *runner == Runner::Jest && program.is_some_and(|(package, _)| package != "jest");
    Launch {
        runner: *runner,
        root: root.to_owned(),
        cwd: scope.cwd.clone(),
        env: scope.env.clone(),
        node: scope.node.clone(),
        node_args: scope.node_args.clone(),
        entry: None,
        args: wraps_jest.then(|| "test".to_owned()).into_iter().chain(sorted.options).collect(),
        specs,
    }
}

/// The script that starts the runner, if a version that flakerad can control is installed.
pub fn entry(invocation: &Invocation) -> Result<Option<PathBuf>> {
    let Invocation { runner, scope, program, path, args, .. } = invocation;
    let (Some((name, program)), Some((runner_name, oldest))) = (*program, runner.package()) else { return Ok(None) };
    if args
        .iter()
        .any(|word| *runner == Runner::Vitest && word.text.starts_with("--browser") && !word.text.ends_with("false"))
    {
        return Err(Error::new(format!(
            "these tests run in a browser, which flakerad cannot control. {OTHER_RUNNERS}"
        )));
    }
    let missing = || not_installed(name, &scope.cwd);
    let package = Package::installed(name, path.as_deref().unwrap_or(&scope.cwd)).ok_or_else(missing)?;
    let inner = (name != runner_name).then(|| Package::installed(runner_name, &package.folder)).flatten();
    let versioned = if name == runner_name { Some(&package) } else { inner.as_ref() };
    if let Some(old) = versioned.filter(|found| found.major_version().is_some_and(|major| major < oldest)) {
        let version = old.text("version").unwrap_or_default();
        return Err(Error::new(format!(
            "{runner} {version} is too old: flakerad needs {runner} {oldest} or later. Upgrade {name}, or use \
             flakehunter, which reruns any suite that writes JUnit XML: npx flakehunter --help"
        )));
    }
    package.program(program).filter(|script| script.is_file()).map(Some).ok_or_else(missing)
}

fn not_installed(package: &str, folder: &Path) -> Error {
    Error::new(if folder.ancestors().any(|folder| folder.join(".pnp.cjs").is_file()) {
        format!(
            "flakerad cannot load {package} through Yarn Plug'n'Play. Run `YARN_NODE_LINKER=node-modules yarn install` \
             in a spare checkout, and try there."
        )
    } else {
        let manager = Package::manager(folder);
        format!("{package} is not installed for {}. Run `{manager} install`, then try again.", folder.display())
    })
}

impl Launch {
    /// The command, as a shell in the root would take it. What a package manager sets for any script is left out.
    pub fn display(&self) -> String {
        let mut parts = Vec::new();
        if self.cwd != self.root {
            parts.push(format!("cd {} &&", shell::command([files::relative(&self.cwd, &self.root)])));
        }
        for (name, value) in self.env.iter().filter(|(name, _)| name != "PATH" && !name.starts_with("npm_")) {
            // A script may pass on a secret from the environment, and this line ends up in logs.
            let is_secret = ["TOKEN", "SECRET", "PASS", "KEY"].iter().any(|word| name.to_uppercase().contains(word));
            parts.push(format!("{name}={}", if is_secret { "…".to_owned() } else { shell::command([value]) }));
        }
        let mut words = vec![self.node.as_deref().map_or_else(|| "node".to_owned(), |node| node.display().to_string())];
        words.extend(self.node_args.iter().cloned());
        words
            .push(self.entry.as_deref().map_or_else(|| "--test".to_owned(), |entry| files::relative(entry, &self.cwd)));
        words.extend((self.runner == Runner::Vitest).then(|| "run".to_owned()));
        words.extend(self.args.iter().cloned());
        parts.push(shell::command(words));
        parts.join(" ")
    }
}
