//! Turns a runner's start, as a script made it, into a launch that trials can repeat.

use std::collections::BTreeMap;
use std::path::Path;

use super::package::Package;
use super::refusal::refusal;
use super::settings::Settings;
use super::{Launch, Runner, files, source};
use crate::model::{Error, Result, one_line};
use crate::process::Started;
use crate::runners::{BUILT_IN, PROFILES, flags, unsupported};

/// Enough of the launch to tell which files it takes.
pub fn outline(runner: Runner, started: &Started, root: &Path) -> Launch {
    let sorted = runner.profile().flags.sort(&started.args);
    Launch {
        runner,
        root: root.to_owned(),
        cwd: started.cwd.clone(),
        env: Vec::new(),
        node: None,
        node_args: flags::node_command(&started.node_args).options,
        entry: None,
        wrapper: started.wrapper.clone(),
        project: None,
        major: None,
        args: sorted.options,
        specs: sorted.selectors,
        is_parallel: false,
        origin: None,
    }
}

/// The error says why its tests cannot be controlled.
pub fn runner_of(started: &Started, root: &Path) -> Result<Runner> {
    if let Some(means) = &started.out_of_reach {
        return Err(Error::new(format!(
            "the test script runs the tests through {means}, where flakerad cannot control them, so it was stopped. \
             Run flakerad where the runner starts, and give the runner's own command after `--`."
        )));
    }
    let uncontrolled = |name: &str| refusal(format!("the test script starts {name}, which flakerad cannot control."));
    match (&started.package, &started.script) {
        (Some(package), _) => {
            let profile = PROFILES.iter().find(|profile| profile.packages().any(|name| name == package.name));
            let other = || uncontrolled(unsupported::of_command(&package.name, "").unwrap_or(&package.name));
            profile.map(|profile| profile.runner).ok_or_else(other)
        }
        (None, None) => Ok(BUILT_IN),
        (None, Some(script)) => {
            let (text, file) = (files::read_text(script).unwrap_or_default(), files::relative(script, root));
            match source::framework(&text) {
                Some(Err(framework)) => Err(uncontrolled(framework)),
                _ if text.contains(BUILT_IN.profile().module) || !source::is_test_file(&file, &text, root) => {
                    Ok(BUILT_IN)
                }
                _ => Err(uncontrolled(&format!("{} with an unknown runner", one_line(&file)))),
            }
        }
    }
}

/// How a runner's variables differ from our own.
pub fn variables(started: &Started) -> Vec<(String, Option<String>)> {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    // Windows ignores a name's case.
    let key = |name: &str| if cfg!(windows) { name.to_uppercase() } else { name.to_owned() };
    let mut own = BTreeMap::from_iter(std::env::vars_os().map(|(name, value)| (key(&text(name)), text(value))));
    let is_changed = |(name, value): &(&String, &String)| own.remove(&key(name)).as_ref() != Some(value);
    let changed =
        Vec::from_iter(started.env.iter().filter(is_changed).map(|(name, it)| (name.clone(), Some(it.clone()))));
    let all = changed.into_iter().chain(own.into_keys().map(|name| (name, None)));
    all.filter(|(name, _)| name != "FLAKERAD_MARK" && !name.starts_with('=')).collect()
}

/// Adds the rest to an outline. Returns what the user should know.
pub fn complete(launch: &mut Launch, started: &Started, node: &Path, project: Option<&str>) -> Result<Vec<String>> {
    let (profile, command) = (launch.runner.profile(), flags::node_command(&started.node_args));
    let is_browser_flag = |word: &String| profile.flags.browser.is_some_and(|flag| word.starts_with(flag));
    if started.args.iter().any(|word| is_browser_flag(word) && !word.ends_with("false")) {
        return Err(refusal("these tests run in a browser, which flakerad cannot control.".to_owned()));
    }
    (launch.env, launch.project) = (variables(started), project.map(String::from));
    launch.node = Some(started.node.clone()).filter(|own| own != node);
    if let Some(project) = project.filter(|_| profile.has_browser()) {
        launch.args = flags::without_list(&launch.args, "--project");
        launch.args.push(format!("--project={project}"));
    }
    let settings = Settings::of_runner(profile, &launch.args, &launch.cwd);
    let shares_process =
        command.shares_process || started.package.is_none() && started.script.is_some() && started.args.is_empty();
    let is_serial = command.is_serial || shares_process || !started.wrapper.is_empty();
    launch.is_parallel = !is_serial && profile.workers.are_several(&started.args, |key| settings.values(key));
    let mut notes = Vec::from_iter(shares_process.then(|| {
        "The test script runs all files in one process. flakerad gives each its own, and so cannot see what one leaves \
         in memory for the next."
            .to_owned()
    }));
    let (Some(package), Some(npm)) = (&started.package, &profile.npm) else { return Ok(notes) };
    // The package's own program may be another than the one that was started. One in an archive cannot be looked up.
    let own = Package::read(&package.folder).ok().flatten().and_then(|it| it.program(profile.command[0]));
    launch.entry = own.or(started.script.clone());
    let version = package.version.as_deref().unwrap_or_default();
    launch.major = version.split('.').next().and_then(|major| major.parse().ok());
    if launch.major.is_some_and(|major| !npm.tested.contains(&major)) {
        let (runner, oldest, newest) = (launch.runner, npm.tested.start(), npm.tested.end());
        notes.push(format!("{runner} {version} is untested: flakerad is tested with {runner} {oldest} to {newest}."));
    }
    Ok(notes)
}
