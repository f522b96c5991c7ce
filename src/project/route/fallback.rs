//! Starts a runner plainly, when no script shows how the project does it.

use std::path::Path;

use crate::model::{Result, one_line};
use crate::project::explain::refusal;
use crate::project::package::Package;
use crate::project::script::{Environment, Findings, Invocation, Reader};
use crate::project::{Runner, Selection, files, source};
use crate::runners::{self, Npm, PROFILES};

/// The runner that the project in `folder` uses.
pub fn detect_runner(folder: &Path) -> Option<Runner> {
    let owners = Package::enclosing(folder).ok()?;
    let scripted = |owner| Reader::of_script(&[], owner, "test").invocations.first().map(|found| found.runner);
    let in_packages = owners.iter().find_map(|owner| scripted(owner).or_else(|| declared(owner)));
    in_packages.or_else(|| configured(folder).next())
}

/// The runners whose package passes `test`, likeliest first.
fn runners_where(test: impl Fn(&Npm) -> bool) -> impl Iterator<Item = Runner> {
    PROFILES.iter().filter(move |profile| profile.npm.as_ref().is_some_and(&test)).map(|profile| profile.runner)
}

fn configured(folder: &Path) -> impl Iterator<Item = Runner> {
    let children = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let names: Vec<_> = children.map(|child| child.file_name().to_string_lossy().into_owned()).collect();
    runners_where(move |npm| names.iter().any(|name| name.starts_with(npm.config)))
}

fn declared(package: &Package) -> Option<Runner> {
    let by_settings = runners_where(|npm| package.manifest[npm.package].is_object());
    configured(&package.folder).chain(by_settings).chain(runners_where(|npm| package.depends_on(npm.package))).next()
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
        let runner = selection.runner.map_or_else(|| runners::names("or"), |runner| runner.to_string());
        return Err(refusal(format!(
            "cannot see {runner} in `{}`. After `--`, give the runner's own command, such as `-- jest --config \
             jest.unit.js`.",
            one_line(&selection.command.join(" "))
        )));
    }
    let wrapper = wrapper.unwrap_or_default();
    let home = owners.first().map_or(&*cwd, |owner| &owner.folder);
    let folders = || path.ancestors().skip(1).take_while(|folder| folder.starts_with(home));
    let runner = wanted
        .or_else(|| runners_where(|npm| wrapper.contains(npm.package)).next())
        .or_else(|| folders().find_map(|folder| configured(folder).next()))
        .or_else(|| owners.iter().find_map(declared))
        .ok_or_else(|| {
            refusal(format!(
                "cannot tell which runner runs {}. Name it with --runner, or give the test command after `--`.",
                one_line(&files::relative(path, &root))
            ))
        })?;

    let mut environment = hidden.map_or_else(Environment::default, |step| step.environment.clone());
    if let (None, Some(owner)) = (hidden, owners.first()) {
        environment.enter(owner, "test");
    }
    environment.cwd =
        folders().find(|folder| configured(folder).any(|found| found == runner)).unwrap_or(home).to_owned();
    source::assigned_variables(&wrapper).for_each(|[name, value]| environment.set(name, value));
    let reason = hidden.map_or_else(
        || "No test script runs this file".to_owned(),
        |step| format!("flakerad cannot see how `{}` starts the tests", step.command),
    );
    let note = format!(
        "{reason}, so {runner} is started with its own configuration. To change that, give its command after `--`."
    );
    let steps = findings.opaque[..at.unwrap_or(0)].iter().map(|step| step.command.clone()).collect();
    let program = runner.profile().programs.first();
    Ok((Invocation { runner, environment, program, path: None, args: Vec::new(), steps }, note))
}
