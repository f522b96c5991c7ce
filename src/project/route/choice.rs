//! Which of a project's scripts may run a test file, going by their text.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::plain::{self, detect_runner};
use super::subject::{Subject, unsupported};
use crate::model::{Error, Result, is_listed, one_line};
use crate::process::Script;
use crate::project::package::Package;
use crate::project::script::{Mention, Sketch};
use crate::project::{Runner, Selection, capture, compiled, launch, programs_of};
use crate::runners::{PROFILES, unsupported::has_globals};

#[derive(Debug)]
pub struct Choice {
    pub script: Script,
    pub sketch: Sketch,
    /// Only this runner's starts count.
    pub required: Option<Runner>,
    /// The script is not run beyond this many runners: the commands after its last must not see a pass.
    pub most_starts: usize,
    /// It may select the file. If not, it is used only because it is its package's.
    pub is_selected: bool,
    /// It is `test` or the user's command, rather than another script.
    pub is_main: bool,
    /// Where the runner starts.
    pub folder: PathBuf,
    pub notes: Vec<String>,
    /// Another script, which may run the file with other variables. Only this one's own selection then counts.
    pub rival: Option<String>,
    name: Option<String>,
}

/// Likeliest first. There is at least one.
pub fn choices(subject: &Subject, selection: &Selection) -> Result<Vec<Choice>> {
    let (cwd, root) = selection.folders();
    let owners = Package::enclosing(subject.path.parent().unwrap_or(&root))?;
    let home = owners.first().map_or(&*cwd, |owner| &owner.folder);
    let of_command = |folder: &Path, words: &[String]| {
        let sketch = Sketch::of_command(&owners, words, folder);
        // A file's imports may mislead, but a command that the user gave stands.
        let required = if sketch.runners.len() > 1 { subject.wanted } else { selection.runner };
        Choice::new(script_of(folder, words), sketch, required, subject, &root)
    };
    if !selection.command.is_empty() {
        let choice = of_command(&cwd, &selection.command);
        return match choice.sketch.unsupported.first() {
            Some(framework) if choice.sketch.runners.is_empty() => Err(unsupported(&subject.file, framework)),
            _ => Ok(vec![choice]),
        };
    }
    // In a package that runs the file itself, the user means what `npm test` does there, not the whole repository's script.
    let within = owners.iter().position(|owner| cwd.starts_with(&owner.folder)).map_or(0, |at| at + 1);
    let mut all = of_scripts(&owners, within, subject, &root);
    if within < owners.len() && !all.iter().any(|it| it.is_selected && it.has_its_runner(subject)) {
        all = of_scripts(&owners, owners.len(), subject, &root);
    }
    let frameworks = all.iter().rfind(|it| it.is_main).map(|it| it.sketch.unsupported.clone()).unwrap_or_default();
    let is_opaque = |it: &&Choice| {
        let is_build = it.sketch.steps.iter().all(|(_, step)| step.starts_with("tsc"));
        !it.is_main && it.sketch.may_hide_a_runner() && !is_build && subject.path.starts_with(&it.folder)
    };
    let rival = all.iter().filter(is_opaque).find(|it| it.name.as_ref().is_some_and(|name| name.starts_with("test")));
    let rival = rival.map(|it| capture::shown(&it.script));
    all.iter_mut().for_each(|choice| choice.rival.clone_from(&rival));
    all.retain(|choice| choice.is_selected || choice.folder == home && choice.has_its_runner(subject));
    let is_named = |choice: &Choice| (choice.is_main || choice.is_selected) && choice.has_its_runner(subject);
    let has_other_runner = all.iter().any(|it| it.has_its_runner(subject)) || detect_runner(home).is_some();
    let framework = frameworks.iter().find(|it| has_globals(it) || !subject.uses_globals || !has_other_runner);
    if let (Some(framework), None, false) = (framework, subject.wanted, all.iter().any(is_named)) {
        return Err(unsupported(&subject.file, framework));
    }
    all.sort_by_key(|it| (!it.is_selected, Reverse(it.folder.iter().count()), !it.is_main));
    if all.is_empty() {
        rival.map_or(Ok(()), |script| Err(in_doubt(&script, subject)))?;
        let (folder, words) = plain::command(&subject.path, home, &owners, subject.wanted, &root)?;
        let note = format!(
            "No test script runs this file, so it is run by `{}`. To change that, give a command after `--`.",
            words.join(" ")
        );
        all.push(Choice { notes: vec![note], ..of_command(&folder, &words) });
    }
    Ok(all)
}

pub fn in_doubt(script: &str, subject: &Subject) -> Error {
    Error::new(format!(
        "no test script is seen to select {}, but `{script}` may, with variables of its own. Give the command that \
         runs it, as in `-- {script}`.",
        one_line(&subject.file)
    ))
}

/// Of the `innermost` packages. A script that another one calls is left to that one, which may set variables for it.
fn of_scripts(owners: &[Package], innermost: usize, subject: &Subject, root: &Path) -> Vec<Choice> {
    let mut all = Vec::new();
    for owner in owners[..innermost].iter().rev() {
        let mut names =
            Vec::from_iter(owner.script_names().filter(|name| *name == "test" || is_other_test_script(name)));
        names.sort_by_key(|name| (*name != "test", !name.contains("unit"), name.len()));
        all.extend(names.into_iter().map(|name| {
            let script = Script { folder: owner.folder.clone(), command: owner.command(name), ..Script::default() };
            let choice = Choice::new(script, Sketch::of_script(owners, owner, name), subject.wanted, subject, root);
            // Only `test` is run on the chance that it hides a runner.
            let is_selected = choice.is_selected && (name == "test" || choice.has_its_runner(subject));
            Choice { is_main: name == "test", is_selected, name: Some(name.to_owned()), ..choice }
        }));
    }
    let calls = |outer: &Choice, inner: &Choice| {
        let is_inner =
            |(folder, name): &(PathBuf, String)| *folder == inner.script.folder && inner.name.as_ref() == Some(name);
        outer.sketch.calls.iter().skip(1).any(is_inner)
    };
    // `ci` or `coverage` may call `test`, and do much else.
    let is_covered = |inner: &Choice| {
        let is_kin =
            |outer: &Choice| outer.is_main || inner.name.iter().zip(&outer.name).any(|(a, b)| a.starts_with(b));
        all.iter().any(|outer| is_kin(outer) && calls(outer, inner) && !calls(inner, outer))
    };
    let mut kept = Vec::from_iter(all.iter().map(|it| !is_covered(it))).into_iter();
    all.retain(|_| kept.next() == Some(true));
    all
}

fn script_of(folder: &Path, words: &[String]) -> Script {
    let is_inside = std::env::var("NODE_OPTIONS").is_ok_and(|options| options.contains(".pnp."));
    let command = match Package::has_plug_and_play(folder) && !is_inside && !words[0].starts_with("yarn") {
        true => ["yarn", "exec"].map(String::from).into_iter().chain(words.iter().cloned()).collect(),
        false => words.to_vec(),
    };
    Script { folder: folder.to_owned(), command, programs: programs_of(folder), substitutes: Vec::new() }
}

impl Choice {
    fn new(script: Script, sketch: Sketch, required: Option<Runner>, subject: &Subject, root: &Path) -> Self {
        let is_unbuilt = compiled::has_build_step(&sketch.steps) && compiled::needs_compiling(&subject.path);
        let fitting = Vec::from_iter(sketch.runners.iter().filter(|it| fits(it, required, subject)));
        let takes = |it: &&&Mention| {
            let launch = launch::outline(it.runner, &it.started, root);
            !subject.taken_by(&launch, &sketch).is_empty()
                || (it.is_vague || is_unbuilt) && subject.path.starts_with(&launch.cwd)
        };
        let taking = Vec::from_iter(fitting.iter().filter(takes));
        let may_hide = sketch.may_hide_a_runner() && subject.path.starts_with(&sketch.innermost);
        let most_starts = match (taking.last(), fitting.first()) {
            (Some(last), _) => last.most_starts,
            (None, Some(first)) if !may_hide => first.most_starts,
            _ => sketch.most_starts(),
        };
        let folder =
            taking.first().copied().or(fitting.first()).map_or(&sketch.innermost, |it| &it.started.cwd).clone();
        let is_repeated = taking.iter().skip(1).any(|it| it.started == taking[0].started);
        let note = "The test script runs this file in several environments. To use another than the first, give its command after `--`.";
        let (is_selected, notes) =
            (!taking.is_empty() || may_hide, Vec::from_iter(is_repeated.then(|| note.to_owned())));
        let script = Script { substitutes: sketch.substitutes.clone(), ..script };
        Self {
            script,
            sketch,
            required,
            most_starts,
            is_selected,
            is_main: true,
            folder,
            notes,
            rival: None,
            name: None,
        }
    }

    pub fn has_its_runner(&self, subject: &Subject) -> bool {
        self.sketch.runners.iter().any(|it| fits(it, self.required, subject))
    }

    /// Refuses a script that must not be started.
    pub fn check(&self, subject: &Subject) -> Result<()> {
        if self.sketch.may_escape() {
            return Err(Error::new(format!(
                "`{}` both replaces NODE_OPTIONS and chooses its own Node, so flakerad could not keep the tests from \
                 running uncontrolled. Run flakerad with that Node. {}",
                capture::shown(&self.script),
                capture::WAY_OUT
            )));
        }
        let Some(Mention { runner, started, .. }) =
            self.sketch.runners.iter().find(|it| fits(it, self.required, subject))
        else {
            return Ok(());
        };
        let (profile, folder) = (runner.profile(), &started.cwd);
        // A runner's own repository tests it with itself.
        let is_itself =
            |name| Package::enclosing(folder).is_ok_and(|all| all.iter().any(|it| it.text("name") == Some(name)));
        let is_there = |name| Package::installed(name, folder).is_some() || is_itself(name);
        match &profile.npm {
            Some(npm) if !profile.packages().any(is_there) && !Package::has_plug_and_play(folder) => {
                let (name, manager) = (npm.package, Package::manager(folder));
                Err(Error::new(format!(
                    "{name} is not installed for {}. Run `{manager} install`, then try again.",
                    folder.display()
                )))
            }
            _ => Ok(()),
        }
    }
}

fn fits(mention: &Mention, required: Option<Runner>, subject: &Subject) -> bool {
    required.is_none_or(|runner| runner == mention.runner) && subject.may_be_for(mention.runner)
}

fn is_other_test_script(name: &str) -> bool {
    let has = |words: &str| name.split([':', '-', '_', '.']).any(|word| is_listed(words, word));
    let names_a_runner = PROFILES
        .iter()
        .filter_map(|profile| profile.npm.as_ref())
        .any(|npm| has(npm.config.split('.').next().unwrap_or_default()) || has(npm.package));
    name != "test" && (names_a_runner || has("test* spec* unit integration e2e cover* ci check")) && !has("debug")
}
