//! Turns a runner's command into a launch of the installed runner.

use std::path::{Path, PathBuf};

use super::explain::refusal;
use super::package::Package;
use super::script::{Field, Invocation};
use super::{Launch, files, globs};
use crate::model::{Error, Result};

/// The launch without its entry: see [`entry`].
pub fn outline(invocation: &Invocation, root: &Path) -> Launch {
    let Invocation { runner, environment, program, args, .. } = invocation;
    let expanded = args.iter().flat_map(|word| {
        let found = if word.is_glob { globs::expand_as_shell(&word.text, &environment.cwd) } else { Vec::new() };
        let long_form = program.and_then(|it| it.short_flag).filter(|[short, _]| *short == word.text);
        let unmatched =
            found.is_empty().then(|| long_form.map_or_else(|| word.clone(), |[_, long]| Field::plain(long)));
        found.into_iter().map(|path| Field::plain(&files::relative(&path, &environment.cwd))).chain(unmatched)
    });
    let sorted = runner.profile().flags.sort(&expanded.collect::<Vec<_>>());
    let known = sorted.selectors.into_iter().filter(|spec| !spec.is_computed && !spec.text.is_empty());
    let specs = known.map(|spec| spec.text).collect();
    let subcommand = program.and_then(|program| program.subcommand).map(str::to_owned);
    Launch {
        runner: *runner,
        root: root.to_owned(),
        cwd: environment.cwd.clone(),
        env: environment.env.clone(),
        node: environment.node.clone(),
        node_args: environment.node_args.clone(),
        entry: None,
        args: subcommand.into_iter().chain(sorted.options).collect(),
        specs,
    }
}

/// The script that starts the runner, if a version that flakerad can control is installed.
pub fn entry(invocation: &Invocation) -> Result<Option<PathBuf>> {
    let Invocation { runner, environment, program, path, args, .. } = invocation;
    let profile = runner.profile();
    let (Some(program), Some(npm)) = (program, &profile.npm) else { return Ok(None) };
    let (name, runner_name, oldest) = (program.package, npm.package, npm.oldest);
    let is_browser_flag = |word: &Field| profile.flags.browser.is_some_and(|flag| word.text.starts_with(flag));
    if args.iter().any(|word| is_browser_flag(word) && !word.text.ends_with("false")) {
        return Err(refusal("these tests run in a browser, which flakerad cannot control.".to_owned()));
    }
    let missing = || not_installed(name, &environment.cwd);
    let package = Package::installed(name, path.as_deref().unwrap_or(&environment.cwd)).ok_or_else(missing)?;
    let inner = (name != runner_name).then(|| Package::installed(runner_name, &package.folder)).flatten();
    let versioned = if name == runner_name { Some(&package) } else { inner.as_ref() };
    if let Some(old) = versioned.filter(|found| found.major_version().is_some_and(|major| major < oldest)) {
        let version = old.text("version").unwrap_or_default();
        return Err(Error::new(format!(
            "{runner} {version} is too old: flakerad needs {runner} {oldest} or later. Upgrade {name}, or use \
             flakehunter, which reruns any suite that writes JUnit XML: npx flakehunter --help"
        )));
    }
    package
        .program(program.names.split(' ').next().unwrap_or_default())
        .filter(|script| script.is_file())
        .map(Some)
        .ok_or_else(missing)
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
