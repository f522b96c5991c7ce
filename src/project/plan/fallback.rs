//! Starts a runner plainly, when no script shows how the project does it.

use std::path::Path;

use crate::error::{Error, Result};
use crate::project::explain::OTHER_RUNNERS;
use crate::project::package::Package;
use crate::project::script::{Findings, Invocation, Reader, Scope};
use crate::project::{Runner, Selection, files, source};
use crate::render::text::one_line;

/// How each runner's configuration files begin.
const CONFIGS: [(Runner, &str); 3] =
    [(Runner::Vitest, "vitest.config."), (Runner::Jest, "jest.config."), (Runner::Mocha, ".mocharc.")];

/// The runner that the project in `folder` uses.
pub fn detect_runner(folder: &Path) -> Option<Runner> {
    let owners = Package::enclosing(folder).ok()?;
    let scripted = |owner| Reader::of_script(&[], owner, "test").invocations.first().map(|found| found.runner);
    let in_packages = owners.iter().find_map(|owner| scripted(owner).or_else(|| declared(owner)));
    in_packages.or_else(|| configured(folder).next())
}

fn configured(folder: &Path) -> impl Iterator<Item = Runner> {
    let children = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let names: Vec<_> = children.map(|child| child.file_name().to_string_lossy().into_owned()).collect();
    CONFIGS
        .into_iter()
        .filter(move |(_, start)| names.iter().any(|name| name.starts_with(start)))
        .map(|(runner, _)| runner)
}

fn declared(package: &Package) -> Option<Runner> {
    let named = |is_named: &dyn Fn(&str) -> bool| {
        CONFIGS
            .into_iter()
            .map(|(runner, _)| runner)
            .find(|runner| runner.package().is_some_and(|(name, _)| is_named(name)))
    };
    let by_settings = || named(&|name| package.manifest[name].is_object());
    configured(&package.folder).next().or_else(by_settings).or_else(|| named(&|name| package.depends_on(name)))
}

/// The runner for the file at `path`, and a note that says why it is not started as the project starts it.
pub fn invocation(
    path: &Path,
    owners: &[Package],
    findings: &Findings,
    wanted: Option<Runner>,
    selection: &Selection,
) -> Result<(Invocation, String)> {
    let (cwd, root) = selection.folders();
    let at = findings.hidden_runner();
    let hidden = at.map(|at| &findings.opaque[at]);
    let wrapper = hidden.and_then(|step| files::read_searchable(step.file.as_deref()?));
    if !selection.command.is_empty() && wrapper.is_none() {
        let runner =
            selection.runner.map_or("Jest, Vitest, Mocha or node:test".to_owned(), |runner| runner.to_string());
        return Err(Error::new(format!(
            "cannot see {runner} in `{}`. After `--`, give the runner's own command, such as `-- jest --config \
             jest.unit.js`. {OTHER_RUNNERS}",
            one_line(&selection.command.join(" "))
        )));
    }
    let wrapper = wrapper.unwrap_or_default();
    let home = owners.first().map_or(&*cwd, |owner| &owner.folder);
    let folders = || path.ancestors().skip(1).take_while(|folder| folder.starts_with(home));
    let mentions = |runner: &Runner| runner.package().is_some_and(|(name, _)| wrapper.contains(name));
    let runner = wanted
        .or_else(|| CONFIGS.into_iter().map(|(runner, _)| runner).find(mentions))
        .or_else(|| folders().find_map(|folder| configured(folder).next()))
        .or_else(|| owners.iter().find_map(declared))
        .ok_or_else(|| {
            Error::new(format!(
                "cannot tell which runner runs {}. Name it with --runner, or give the test command after `--`. \
                 {OTHER_RUNNERS}",
                one_line(&files::relative(path, &root))
            ))
        })?;

    let mut scope = hidden.map_or_else(Scope::default, |step| step.scope.clone());
    if let (None, Some(owner)) = (hidden, owners.first()) {
        scope.enter(owner, "test");
    }
    scope.cwd = folders().find(|folder| configured(folder).any(|found| found == runner)).unwrap_or(home).to_owned();
    source::assigned_variables(&wrapper).for_each(|[name, value]| scope.set(name, value));
    let reason = hidden.map_or_else(
        || "No test script runs this file".to_owned(),
        |step| format!("flakerad cannot see how `{}` starts the tests", step.command),
    );
    let note = format!(
        "{reason}, so {runner} is started with its own configuration. To change that, give its command after `--`."
    );
    let steps = findings.opaque[..at.unwrap_or(0)].iter().map(|step| step.command.clone()).collect();
    let program = runner.package().map(|(name, _)| (name, name));
    Ok((Invocation { runner, scope, program, path: None, args: Vec::new(), steps }, note))
}
