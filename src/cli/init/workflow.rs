//! The CI workflow that `init` offers.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use super::gitlab;
use super::toolchain::Toolchain;
use crate::model::{Context, Error, Result, relative, value_name};
use crate::project;
use crate::store::whole;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Service {
    Github,
    Gitlab,
}

const GITLAB_FILE: &str = ".gitlab-ci.yml";

pub fn offer(folder: &Path) -> String {
    let service = if project::root(folder).join(GITLAB_FILE).exists() { Service::Gitlab } else { Service::Github };
    format!("To stop flakes before they merge, add a CI workflow: npx flakerad init --ci {}", value_name(service))
}

/// Says what it did. It never replaces a file.
pub fn write(service: Service, folder: &Path, node: &Path) -> Result<String> {
    let root = project::root(folder);
    let place = format!("./{}", relative(folder, root));
    if place.contains(|c: char| !c.is_alphanumeric() && !"./-_@".contains(c)) {
        return Err(Error::new(
            "this folder's name would need quoting in a workflow. Run init at the repository's root.",
        ));
    }
    let (tools, own) = (Toolchain::of(folder, node), project::read_text(&root.join(GITLAB_FILE)));
    let (file, text) = match service {
        Service::Github => (".github/workflows/flakerad.yml", for_github(&tools, root)),
        Service::Gitlab if own.is_some() => (".gitlab/flakerad.yml", for_gitlab(&tools, root, own.as_deref())),
        Service::Gitlab => (GITLAB_FILE, for_gitlab(&tools, root, None)),
    };
    let text = text.replace("__EXEC__", tools.exec).replace("__FOLDER__", &place);
    let path = root.join(file);
    let is_included = own.is_some_and(|it| service == Service::Gitlab && it.contains("flakerad-gate"));
    let made = || path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| whole::create(&path, &text));
    match (!is_included).then(made) {
        None => return Ok(format!("Kept {GITLAB_FILE}, which has flakerad's jobs already.")),
        Some(Err(error)) if error.kind() == ErrorKind::AlreadyExists => {
            return Ok(format!("Kept {file}, which already exists."));
        }
        Some(made) => made.context(format_args!("cannot write {file}"))?,
    }
    let next = match service {
        Service::Github => "The workflow's `test` job runs your suite, so it can replace your own test job.".to_owned(),
        Service::Gitlab if file == GITLAB_FILE => "Add a nightly pipeline schedule.".to_owned(),
        Service::Gitlab => {
            format!("Add a nightly pipeline schedule, and this to {GITLAB_FILE}:\ninclude:\n  - local: {file}")
        }
    };
    let missing =
        if tools.has_flakerad { "" } else { "\nAdd flakerad to the project's devDependencies before you commit it." };
    let stage = match text.contains("stage: \".post\"") {
        true => "\nSet `stage` in it to one of yours: GitLab runs no pipeline that has only .post jobs.",
        false => "",
    };
    Ok(format!("Wrote {file}. Add any build step or service that your tests need.{missing}{stage}\n{next}"))
}

fn for_github(tools: &Toolchain, root: &Path) -> String {
    let steps = |commands: &[String]| Vec::from_iter(commands.iter().map(|it| format!("- run: {it}")));
    let node = match &tools.node_file {
        Some(file) => format!("node-version-file: {}", relative(file, root)),
        None => format!("node-version: {}", tools.node.replace("lts", "lts/*")),
    };
    let default = project::default_branch(root).map(|it| it.trim_start_matches("origin/").to_owned());
    let branches = default.map_or_else(|| "main, master".to_owned(), |name| quoted(&name));
    let has_submodules = root.join(".gitmodules").exists();
    let lines = [
        ("__NODE__", vec![node]),
        ("__SUBMODULES__", Vec::from_iter(has_submodules.then(|| "submodules: recursive".to_owned()))),
        ("__INSTALL__", steps(&tools.install)),
        ("__BROWSERS__", steps(tools.browsers.as_slice())),
    ];
    with_lines(include_str!("github.yml"), &lines).replace("__BRANCHES__", &branches)
}

fn for_gitlab(tools: &Toolchain, root: &Path, own: Option<&str>) -> String {
    let steps = |commands: &[String]| Vec::from_iter(commands.iter().map(|it| format!("- {it}")));
    let has_submodules = root.join(".gitmodules").exists();
    let lines = [
        ("__SUBMODULES__", Vec::from_iter(has_submodules.then(|| "GIT_SUBMODULE_STRATEGY: recursive".to_owned()))),
        ("__INSTALL__", steps(&tools.install)),
        ("__BROWSERS__", steps(tools.browsers.as_slice())),
        ("__ON_A_CHANGE__", gitlab::rules(own).into_iter().map(String::from).collect()),
    ];
    let text = with_lines(include_str!("gitlab.yml"), &lines);
    text.replace("__NODE__", &tools.node).replace("__STAGE__", &quoted(&gitlab::stage(own)))
}

/// YAML reads a JSON string.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Puts lines in place of each comment that holds only their name, as far indented.
fn with_lines(template: &str, named: &[(&str, Vec<String>)]) -> String {
    let filled = |line: &str| match line
        .split_once("# ")
        .and_then(|(indent, it)| Some((indent, named.iter().find(|(name, _)| *name == it)?)))
    {
        Some((indent, (_, lines))) => String::from_iter(lines.iter().map(|it| format!("{indent}{it}\n"))),
        None => format!("{line}\n"),
    };
    template.lines().map(filled).collect()
}
