//! Settles on the command that runs a test file as its project does.

mod fallback;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::explain::refusal;
use super::package::Package;
use super::script::{Environment, Findings, Invocation, Reader};
use super::{Launch, Runner, Selection, compiled, files, launch, source, suite};
use crate::model::{Error, Result, is_listed, one_line};
use crate::runners::{Isolation, PROFILES, Profile, flags, unsupported};

pub use fallback::detect_runner;

/// One way to run a test file.
#[derive(Clone, Debug)]
pub struct Route {
    pub launch: Launch,
    /// The file that runs: the one asked about, or its compiled output.
    pub file: String,
    /// False when the project's commands leave the file out, so that it may be no test file at all.
    pub is_selected: bool,
    /// It comes from `test` or from the user, rather than from another script.
    pub is_main: bool,
    /// The script's earlier commands, which flakerad does not run.
    pub steps: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Clone)]
struct Choice {
    invocation: Invocation,
    launch: Launch,
    path: PathBuf,
    is_selected: bool,
    is_main: bool,
}

/// Trying more of a project's commands than this costs more than asking the user.
const MAX_ROUTES: usize = 3;
const MOST_FIXTURE_FILES: usize = 4;

/// The ways to run `file`, likeliest first. There is at least one.
pub fn routes(file: &str, selection: &Selection) -> Result<Vec<Route>> {
    let (cwd, root) = selection.folders();
    let path = files::normalise(&root.join(file));
    let text = files::read_text(&path).unwrap_or_default();
    let wanted = match (selection.runner, source::framework(&text).or_else(|| behind_fixtures(&path, &text).map(Ok))) {
        (None, Some(Err(framework))) => return Err(unsupported(file, framework)),
        (given, imported) => given.or(imported.and_then(|framework| framework.ok())),
    };
    let owners = Package::enclosing(path.parent().unwrap_or(&root))?;
    let (main, others) = read_commands(&owners, &selection.command, &cwd);
    let tagged = main.invocations.iter().map(|found| (found, true)).chain(others.iter().map(|found| (found, false)));
    // A file's imports may mislead, but a command that the user gave stands.
    let required = if selection.command.is_empty() || main.invocations.len() > 1 { wanted } else { selection.runner };
    let mut choices: Vec<_> = tagged
        .filter(|(found, _)| required.is_none_or(|runner| runner == found.runner))
        .flat_map(|(found, is_main)| choose(found, is_main, &path, &root, wanted))
        .collect();
    let home = owners.first().map_or(&*root, |owner| &owner.folder);
    choices.retain(|choice| choice.is_selected || choice.launch.cwd == home || !selection.command.is_empty());
    choices.sort_by_key(|choice| (!choice.is_selected, Reverse(choice.launch.cwd.iter().count()), !choice.is_main));

    let mut notes = Vec::new();
    let has_main = choices.iter().any(|choice| choice.is_main || choice.is_selected);
    let may_run_it = |framework: &&&str| unsupported::has_globals(framework) || !source::uses_globals(&text);
    let has_other_runner = !choices.is_empty() || detect_runner(home).is_some();
    let framework = main.unsupported.iter().find(|framework| may_run_it(framework) || !has_other_runner);
    if let (Some(framework), None, false) = (framework, wanted, has_main) {
        return Err(unsupported(file, framework));
    }
    if choices.is_empty() {
        let (invocation, note) = fallback::invocation(&path, &owners, &main, wanted, selection)?;
        choices = choose(&invocation, true, &path, &root, Some(invocation.runner));
        choices.sort_by_key(|choice| !choice.is_selected);
        notes.push(note);
    } else if let Some(at) = main.hidden_runner() {
        let command = &main.opaque[at].command;
        notes.push(format!("flakerad cannot see how `{command}` starts the tests, so it follows another script."));
    }
    let any_selected = choices[0].is_selected;
    choices.retain(|choice| choice.is_selected == any_selected);
    choices.dedup_by(|a, b| a.path == b.path && a.launch.display() == b.launch.display());
    let is_variant = |choice: &&Choice| {
        choice.is_main && choice.launch.cwd == choices[0].launch.cwd && choice.launch.env != choices[0].launch.env
    };
    if choices.iter().filter(is_variant).any(|choice| choice.launch.args == choices[0].launch.args) {
        notes.push("The test script runs this file in several environments. To use another than the first, give its command after `--`.".to_owned());
    }
    let mut routes = choices.into_iter().take(MAX_ROUTES).map(|choice| route(choice, file, &text, &notes, selection));
    let first = routes.next().expect("a command was chosen")?;
    Ok([first].into_iter().chain(routes.flatten()).collect())
}

/// A browser's tests mostly get their `test` from a file of fixtures, which may get it from another.
fn behind_fixtures(path: &Path, text: &str) -> Option<Runner> {
    let (mut path, mut text) = (path.to_owned(), text.to_owned());
    for _ in 0..MOST_FIXTURE_FILES {
        let named = path.parent()?.join(source::own_test_module(&text)?);
        let stems = [named.with_extension(""), named.join("index"), named.clone()];
        let mut sources = stems
            .iter()
            .flat_map(|stem| ["ts", "js", "mjs", "cjs"].map(|it| PathBuf::from(format!("{}.{it}", stem.display()))));
        (text, path) = sources.find_map(|source| Some((files::read_text(&source)?, source)))?;
        let has_it =
            |profile: &&&Profile| profile.has_browser() && profile.module.split(' ').any(|it| text.contains(it));
        if let Some(profile) = PROFILES.iter().find(has_it) {
            return Some(profile.runner);
        }
    }
    None
}

/// What the user's command or the `test` scripts start, and what the packages' other test scripts do.
fn read_commands(owners: &[Package], command: &[String], cwd: &Path) -> (Findings, Vec<Invocation>) {
    if !command.is_empty() {
        return (Reader::of_command(owners, command, Environment::at(cwd)), Vec::new());
    }
    let (mut main, mut others) = (Findings::default(), Vec::new());
    // Outermost first: a root's script may set variables before it calls a workspace's.
    for owner in owners.iter().rev() {
        let found = Reader::of_script(owners, owner, "test");
        let is_covered = main.invocations.iter().any(|outer| outer.environment.cwd == owner.folder);
        if is_covered { &mut others } else { &mut main.invocations }.extend(found.invocations);
        if owner.script("test").is_some() {
            (main.unsupported, main.opaque) = (found.unsupported, found.opaque);
        }
        let mut names: Vec<_> = owner.script_names().filter(|name| is_other_test_script(name)).collect();
        names.sort_by_key(|name| (!name.contains("unit"), name.len()));
        others.extend(names.into_iter().flat_map(|name| Reader::of_script(owners, owner, name).invocations));
    }
    (main, others)
}

fn is_other_test_script(name: &str) -> bool {
    let has = |words: &str| name.split([':', '-', '_', '.']).any(|word| is_listed(words, word));
    let names_a_runner = PROFILES
        .iter()
        .filter_map(|profile| profile.npm.as_ref())
        .any(|npm| has(npm.config.split('.').next().unwrap_or_default()) || has(npm.package));
    name != "test" && (names_a_runner || has("test* spec* unit integration e2e cover* ci check")) && !has("debug")
}

/// The ways that a command may run the file at `path`: as it is, or compiled.
fn choose(invocation: &Invocation, is_main: bool, path: &Path, root: &Path, wanted: Option<Runner>) -> Vec<Choice> {
    let launch = launch::outline(invocation, root);
    let profile = launch.runner.profile();
    // Starting it takes a web server, and it has no globals.
    if profile.has_browser()
        && wanted != Some(launch.runner)
        && !source::uses_a_page(&files::read_text(path).unwrap_or_default())
    {
        return Vec::new();
    }
    let is_built = compiled::build_step(&invocation.steps).is_some();
    let has_loader =
        launch.node_args.iter().any(|option| is_listed("-r --require* --import* --loader* --experimental-*", option));
    let moves_root =
        flags::values(&launch.args, "-c --config --rootDir --root -r --dir").any(|to| to.starts_with(".."));
    let selects = |path: &Path| {
        let needs_build = is_built && !has_loader && compiled::needs_compiling(path);
        // With no globals and no compiler, it can only run a file that imports it and that Node can load.
        let by_default = || profile.npm.is_some() || wanted == Some(launch.runner) && !needs_build;
        suite::selects(&launch, path).unwrap_or_else(|| (moves_root || path.starts_with(&launch.cwd)) && by_default())
    };
    let is_selected = selects(path);
    let may_be_compiled = is_built || !is_selected && compiled::needs_compiling(path);
    let outputs = if may_be_compiled { compiled::outputs(path, &launch.cwd) } else { Vec::new() };
    let output = outputs.into_iter().find(|output| selects(output));
    let own = Choice { invocation: invocation.clone(), launch, path: path.to_owned(), is_selected, is_main };
    let compiled = output.map(|path| Choice { path, is_selected: true, ..own.clone() });
    [own].into_iter().chain(compiled).collect()
}

fn route(choice: Choice, source: &str, text: &str, notes: &[String], selection: &Selection) -> Result<Route> {
    let Choice { invocation, mut launch, path, is_selected, is_main } = choice;
    let untested = launch::complete(&mut launch, &invocation, selection.project.as_deref())?;
    let Invocation { environment, steps, .. } = invocation;
    let steps = Vec::from_iter(IndexSet::<String>::from_iter(steps));
    let file = files::relative(&path, &launch.root);
    // Such a runner stops if its usual folder has no tests.
    if !is_selected && launch.specs.is_empty() && launch.runner.profile().isolation == Isolation::SuiteProcess {
        launch.specs.push(files::relative(&path, &launch.cwd));
    }
    let mut notes = Vec::from_iter(notes.iter().cloned().chain(untested));
    if file != source || compiled::is_output(&path, &launch.cwd, text) {
        notes.push(compiled::note(&file, (file != source).then_some(source), &launch.root, &steps));
    } else if !steps.is_empty() {
        notes.push(format!("Not run, from the test script: `{}`.", steps.join("`, `")));
    }
    for program in &environment.bypassed {
        notes.push(format!("The runner is started without `{program}`. If the tests need it, run flakerad under it."));
    }
    if environment.shares_process {
        notes.push("The test script runs all files in one process. flakerad gives each its own, and so cannot see what one leaves in memory for the next.".to_owned());
    }
    for name in &environment.unknown {
        notes.push(format!("The test script computes {name} with a command. If the tests need it, set it yourself."));
    }
    let notes = notes.iter().map(|note| one_line(note)).collect();
    Ok(Route { launch, file, is_selected, is_main, steps, notes })
}

fn unsupported(file: &str, framework: &str) -> Error {
    refusal(format!("{} is run by {framework}, which flakerad cannot control.", one_line(file)))
}
