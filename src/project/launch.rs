//! Turns a runner's command into a launch of the installed runner.

use std::path::Path;

use super::explain::refusal;
use super::package::Package;
use super::script::{Field, Invocation};
use super::settings::Settings;
use super::{Launch, files, globs, plug_and_play};
use crate::model::{Error, Result};
use crate::runners::flags;

/// The launch without its entry: see [`complete`].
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
        major: None,
        args: subcommand.into_iter().chain(sorted.options).collect(),
        specs,
        is_parallel: false,
    }
}

/// Adds the installed runner's script. Returns a note if its version is untested.
pub fn complete(launch: &mut Launch, invocation: &Invocation, project: Option<&str>) -> Result<Option<String>> {
    let Invocation { runner, environment, program, path, args, .. } = invocation;
    plug_and_play::enable(launch);
    let profile = runner.profile();
    if let Some(project) = project.filter(|_| profile.has_browser()) {
        launch.args = flags::without_list(&launch.args, "--project");
        launch.args.push(format!("--project={project}"));
    }
    let configs = Vec::from_iter(flags::values(&launch.args, "--config -c").chain([profile.workers.configs])).join(" ");
    let settings = Settings::read(&launch.cwd, &configs, profile.npm.as_ref().map_or("", |it| it.package));
    launch.is_parallel = !environment.is_serial && profile.workers.are_several(args, |key| settings.values(key));
    let (Some(program), Some(npm)) = (program, &profile.npm) else { return Ok(None) };
    let is_browser_flag = |word: &Field| profile.flags.browser.is_some_and(|flag| word.text.starts_with(flag));
    if args.iter().any(|word| is_browser_flag(word) && !word.text.ends_with("false")) {
        return Err(refusal("these tests run in a browser, which flakerad cannot control.".to_owned()));
    }
    let find = |name: &str, from: &Path| {
        // A runner's own repository tests it with itself.
        let itself = || Package::enclosing(from).ok()?.into_iter().find(|it| it.text("name") == Some(name));
        Package::installed(name, from).or_else(|| plug_and_play::installed(name, from, launch)).or_else(itself)
    };
    let (name, folder) = (program.package, &environment.cwd);
    let missing = || {
        let manager = Package::manager(folder);
        Error::new(format!(
            "{name} is not installed for {}. Run `{manager} install`, then try again.",
            folder.display()
        ))
    };
    let from = path.as_deref().and_then(Path::parent).unwrap_or(folder);
    // `playwright` holds all of `@playwright/test`.
    let package = find(name, from).or_else(|| find(program.names, from)).ok_or_else(missing)?;
    let own = if name == npm.package { Some(package.clone()) } else { find(npm.package, &package.folder) };
    let script = package.program(program.names.split(' ').next().unwrap_or_default());
    // Yarn keeps a package in an archive.
    launch.entry = Some(script.filter(|script| script.is_file() || !package.folder.is_dir()).ok_or_else(missing)?);
    launch.major = own.as_ref().and_then(Package::major_version);
    Ok(own.filter(|_| launch.major.is_some_and(|major| !npm.tested.contains(&major))).map(|own| {
        let (version, oldest, newest) = (own.text("version").unwrap_or_default(), npm.tested.start(), npm.tested.end());
        format!("{runner} {version} is untested: flakerad is tested with {runner} {oldest} to {newest}.")
    }))
}
