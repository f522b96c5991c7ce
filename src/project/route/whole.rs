//! The command that runs a whole suite.

use std::path::Path;

use super::detect_runner;
use crate::model::{Error, Result};
use crate::project::package::Package;
use crate::project::script::Sketch;
use crate::project::settings::Settings;
use crate::project::{Selection, has_test_script};

pub struct TestCommand {
    pub words: Vec<String>,
    /// Its exit code says only whether one runner's tests passed, and no command follows that runner.
    pub is_only_a_runner: bool,
    /// It replaces `NODE_OPTIONS`.
    pub drops_options: bool,
}

pub fn test_command(selection: &Selection) -> Result<TestCommand> {
    let (cwd, _) = selection.folders();
    let package = Package::enclosing(&cwd)?.into_iter().next().filter(|_| has_test_script(&cwd));
    let of_words = |words: Vec<String>| (Sketch::of_command(&[], &words, &cwd), words);
    let (sketch, words) = match package {
        _ if !selection.command.is_empty() => of_words(selection.command.clone()),
        Some(package) => (Sketch::of_script(&[], &package, "test"), package.command("test")),
        None => match selection.runner.or_else(|| detect_runner(&cwd)) {
            Some(runner) => of_words(runner.profile().command.iter().map(|&word| word.into()).collect()),
            None => return Err(Error::new("found no test script or runner here. Give the suite's command after --.")),
        },
    };
    let is_only_a_runner = match &sketch.runners[..] {
        [only] if !sketch.does_more && !sketch.may_hide_a_runner() => {
            // A runner can fail for these too, with no test to show for it.
            let other_checks = regex::regex!("(?i)threshold|check-coverage|test-coverage-[lbf]|typecheck");
            let started = &only.started;
            let settings = Settings::of_runner(only.runner.profile(), &started.args, &started.cwd);
            !started.args.iter().chain(&started.node_args).chain([&settings.0]).any(|it| other_checks.is_match(it))
        }
        _ => false,
    };
    Ok(TestCommand { words, is_only_a_runner, drops_options: sketch.drops_options() })
}

/// The frameworks that `test` starts, in a package that holds the file, and that flakerad cannot control.
pub fn unsupported_in_test_script(file: &str, root: &Path) -> Vec<&'static str> {
    let owners = Package::enclosing(root.join(file).parent().unwrap_or(root)).unwrap_or_default();
    owners.iter().flat_map(|owner| Sketch::of_script(&owners, owner, "test").unsupported).collect()
}
