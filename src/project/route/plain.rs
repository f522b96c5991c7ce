//! Starts a runner plainly, for a project that has no script to do it.

use std::path::{Path, PathBuf};

use crate::model::{Result, one_line};
use crate::project::package::Package;
use crate::project::refusal::refusal;
use crate::project::script::Sketch;
use crate::project::{Runner, files};
use crate::runners::{Npm, PROFILES};

/// The runner that the project in `folder` uses.
pub fn detect_runner(folder: &Path) -> Option<Runner> {
    let owners = Package::enclosing(folder).ok()?;
    let scripted = |owner| Sketch::of_script(&[], owner, "test").runners.first().map(|found| found.runner);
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
    let direct = runners_where(|npm| package.depends_on(npm.package));
    let by_plugin =
        runners_where(|npm| ["gulp", "grunt"].iter().any(|it| package.depends_on(&format!("{it}-{}", npm.package))));
    configured(&package.folder).chain(by_settings).chain(direct).chain(by_plugin).next()
}

/// The folder and the command for the file at `path`.
pub fn command(
    path: &Path,
    home: &Path,
    owners: &[Package],
    wanted: Option<Runner>,
    root: &Path,
) -> Result<(PathBuf, Vec<String>)> {
    let folders = || path.ancestors().skip(1).take_while(|folder| folder.starts_with(home));
    let runner = wanted
        .or_else(|| folders().find_map(|folder| configured(folder).next()))
        .or_else(|| owners.iter().find_map(declared))
        .ok_or_else(|| {
            refusal(format!(
                "cannot tell which runner runs {}. Name it with --runner, or give the test command after `--`.",
                one_line(&files::relative(path, root))
            ))
        })?;
    let words = runner.profile().command;
    if let Some(task) = gulp_task(home, words[0]) {
        return Ok((home.to_owned(), vec!["gulp".to_owned(), task]));
    }
    let folder = folders().find(|folder| configured(folder).any(|found| found == runner)).unwrap_or(home);
    Ok((folder.to_owned(), words.iter().map(|&word| word.to_owned()).collect()))
}

/// It may set the runner's variables and options, as a script does.
fn gulp_task(home: &Path, program: &str) -> Option<String> {
    let text = ["js", "cjs", "mjs"].iter().find_map(|it| files::read_text(&home.join(format!("gulpfile.{it}"))))?;
    let has = |task: &&str| {
        crate::model::regex(&format!(r#"(?:task\(['"]|exports\.|export (?:const|function) ){task}['" (=]"#))
            .is_match(&text)
    };
    let is_used = text.contains(&format!("gulp-{program}")) && Package::installed("gulp", home).is_some();
    [program, "test"].into_iter().find(has).filter(|_| is_used).map(String::from)
}
