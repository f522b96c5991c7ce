//! Settles on the command that runs a test file as its project does.

use std::path::{Path, PathBuf};

use super::package::Package;
use super::script::{Findings, Invocation, Reader, Scope};
use super::shell::Field;
use super::{Launch, Runner, Selection, files, flags, root, source};
use crate::error::{Error, Result};
use crate::host::Host;

/// How `file`, named as in a test's id, is run.
pub fn launch_for(file: &str, selection: &Selection, _host: &Host) -> Result<Launch> {
    let root = root(&selection.cwd);
    let path = files::normalise(&root.join(file));
    let owners = Package::enclosing(path.parent().unwrap_or(root))?;
    let imported = source::framework(&files::read_text(&path).unwrap_or_default());
    if let (Some(Err(framework)), None) = (imported, selection.runner) {
        return Err(Error::new(format!("{file} uses {framework}, which flakerad cannot control. Use flakehunter.")));
    }
    let wanted = selection.runner.or(imported.and_then(|framework| framework.ok()));
    let mut reader = Reader::new(&owners);
    if selection.command.is_empty() {
        owners.iter().for_each(|owner| reader.script(owner, "test", &[], Scope::default()));
    } else {
        let words: Vec<_> = selection.command.iter().map(|word| Field::plain(word)).collect();
        reader.command(&words, Scope::at(&selection.cwd));
    }
    let Findings { invocations, .. } = reader.findings;
    let invocation = invocations.into_iter().find(|found| wanted.is_none_or(|runner| runner == found.runner));
    let cwd = owners.first().map_or(root, |owner| &owner.folder);
    let invocation = match invocation {
        Some(found) => found,
        None => {
            let runner = wanted.or_else(|| detect_runner(cwd)).ok_or_else(|| Error::new("found no test runner"))?;
            let program = package_name(runner).map(|name| (name, name));
            Invocation { runner, scope: Scope::at(cwd), program, path: None, args: Vec::new() }
        }
    };
    build(invocation, root)
}

fn package_name(runner: Runner) -> Option<&'static str> {
    match runner {
        Runner::Jest => Some("jest"),
        Runner::Vitest => Some("vitest"),
        Runner::Mocha => Some("mocha"),
        Runner::Node => None,
    }
}

/// The runner that the project in `folder` uses.
pub fn detect_runner(folder: &Path) -> Option<Runner> {
    let owners = Package::enclosing(folder).ok()?;
    owners.iter().find_map(|owner| {
        let mut reader = Reader::new(&[]);
        reader.script(owner, "test", &[], Scope::default());
        let declared = |runner: &Runner| package_name(*runner).is_some_and(|name| owner.depends_on(name));
        let scripted = reader.findings.invocations.first().map(|found| found.runner);
        scripted.or_else(|| [Runner::Vitest, Runner::Jest, Runner::Mocha].into_iter().find(declared))
    })
}

fn build(invocation: Invocation, root: &Path) -> Result<Launch> {
    let Invocation { runner, scope: Scope { cwd, env, node, node_args }, program, path, args } = invocation;
    let sorted = flags::sort(runner, &args);
    let entry =
        program.map(|(package, program)| entry(package, program, path.as_deref().unwrap_or(&cwd))).transpose()?;
    let mut specs = Vec::new();
    for spec in sorted.selectors.iter().filter(|spec| !spec.is_computed) {
        let found = if spec.is_glob { files::expand(&spec.text, &cwd) } else { Vec::new() };
        specs.extend(found.iter().map(|path| files::relative(path, &cwd)));
        specs.extend(found.is_empty().then(|| spec.text.clone()));
    }
    Ok(Launch { runner, root: root.to_owned(), cwd, env, node, node_args, entry, args: sorted.options, specs })
}

fn entry(package: &str, program: &str, from: &Path) -> Result<PathBuf> {
    let found = Package::installed(package, from).filter(|found| found.major_version().is_some());
    found.and_then(|found| found.program(program)).ok_or_else(|| Error::new(format!("{package} is not installed")))
}

impl Launch {
    /// The command, as a shell in the root would take it. What a package manager sets for any script is left out.
    pub fn display(&self) -> String {
        let short = |path: &Path| files::relative(path, &self.cwd);
        let mut words = Vec::new();
        if self.cwd != self.root {
            words.push(format!("cd {} &&", shell_words::quote(&files::relative(&self.cwd, &self.root))));
        }
        let own = self.env.iter().filter(|(name, _)| name != "PATH" && !name.starts_with("npm_"));
        words.extend(own.map(|(name, value)| format!("{name}={}", shell_words::quote(value))));
        let mut command =
            vec![self.node.as_deref().map_or_else(|| "node".to_owned(), |node| node.display().to_string())];
        command.extend(self.node_args.iter().cloned());
        command.push(self.entry.as_deref().map_or_else(|| "--test".to_owned(), short));
        command.extend((self.runner == Runner::Vitest).then(|| "run".to_owned()));
        command.extend(self.args.iter().cloned());
        words.push(shell_words::join(command));
        words.join(" ")
    }
}
