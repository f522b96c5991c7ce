//! A test file, and whether a launch would run it.

use std::path::{Path, PathBuf};

use crate::model::{Error, Result, is_listed, one_line};
use crate::project::refusal::refusal;
use crate::project::script::Sketch;
use crate::project::{Launch, Runner, compiled, files, source, suite};
use crate::runners::{PROFILES, Profile, flags};

const MOST_FIXTURE_FILES: usize = 4;

#[derive(Debug)]
pub struct Subject {
    pub file: String,
    pub path: PathBuf,
    /// The runner that the user named, or else the one that the file imports.
    pub wanted: Option<Runner>,
    pub uses_globals: bool,
    uses_a_page: bool,
}

impl Subject {
    pub fn read(file: &str, root: &Path, named: Option<Runner>) -> Result<Self> {
        let path = files::normalise(&root.join(file));
        let text = files::read_text(&path).unwrap_or_default();
        let framework = source::framework(&text).or_else(|| source::framework(&source::imported_tests(&path, &text)?));
        let wanted = match (named, framework.or_else(|| behind_fixtures(&path, &text).map(Ok))) {
            (None, Some(Err(framework))) => return Err(unsupported(file, framework)),
            (given, imported) => given.or(imported.and_then(|framework| framework.ok())),
        };
        let (uses_globals, uses_a_page) = (source::uses_globals(&text), source::uses_a_page(&text));
        Ok(Self { file: file.to_owned(), path, wanted, uses_globals, uses_a_page })
    }

    /// Starting a browser's runner takes a web server, and it has no globals.
    pub fn may_be_for(&self, runner: Runner) -> bool {
        !runner.profile().has_browser() || self.wanted == Some(runner) || self.uses_a_page
    }

    /// What the launch would run of it: the file itself, its compiled output, or both.
    pub fn taken_by(&self, launch: &Launch, sketch: &Sketch) -> Vec<PathBuf> {
        let is_built = compiled::has_build_step(&sketch.steps);
        let loaders = "-r --require* --import* --loader* --experimental-*";
        let has_loader = launch.node_args.iter().any(|option| is_listed(loaders, option));
        let moves_root =
            flags::values(&launch.args, "-c --config --rootDir --root -r --dir").any(|to| to.starts_with(".."));
        let selects = |path: &PathBuf| {
            let needs_build = is_built && !has_loader && compiled::needs_compiling(path);
            // With no globals and no compiler, it can only run a file that imports it and that Node can load.
            let by_default =
                || launch.runner.profile().npm.is_some() || self.wanted == Some(launch.runner) && !needs_build;
            suite::selects(launch, path)
                .unwrap_or_else(|| (moves_root || path.starts_with(&launch.cwd)) && by_default())
        };
        let own = Some(self.path.clone()).filter(selects);
        let may_be_compiled = is_built || own.is_none() && compiled::needs_compiling(&self.path);
        let outputs = if may_be_compiled { compiled::outputs(&self.path, &launch.cwd) } else { Vec::new() };
        own.into_iter().chain(outputs.into_iter().find(selects)).collect()
    }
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

pub fn unsupported(file: &str, framework: &str) -> Error {
    refusal(format!("{} is run by {framework}, which flakerad cannot control.", one_line(file)))
}
