//! The commit that a branch's changes are counted from.

use std::path::Path;

use crate::model::{Error, Result, one_line, shell};
use crate::project::git::{default_branch, git};

/// What GitHub Actions and GitLab call a pull request's target. GitLab sets the first of its two only where it has
/// merged the branch into that commit, and its second would then count the target's later changes as the branch's.
const TARGETS: [&str; 3] = ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA"];
const USUAL: [&str; 2] = ["main", "master"];

/// With a note, if it is not the true fork point.
pub fn fork_point(given: Option<&str>, root: &Path) -> Result<(String, Option<String>)> {
    let ask = |args: &[&str]| git(root, args).map(std::result::Result::ok);
    if let Err(said) = git(root, &["rev-parse", "--git-dir"])? {
        return Err(Error::new(format!("git cannot read this repository: {said}")));
    }
    let is_shallow = ask(&["rev-parse", "--is-shallow-repository"])?.as_deref() == Some("true");
    let target = TARGETS.iter().find_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty()));
    let names = match (given, target) {
        (Some(name), _) => vec![name.to_owned(), format!("origin/{name}")],
        (None, Some(name)) => vec![format!("origin/{name}"), name],
        (None, None) => {
            let own = ask(&["branch", "--show-current"])?.map(|branch| format!("origin/{branch}"));
            // A clone of one branch may call that branch the default.
            let default = default_branch(root).filter(|default| !is_shallow || own.as_ref() != Some(default));
            default
                .into_iter()
                .chain(USUAL.map(|name| format!("origin/{name}")))
                .chain(USUAL.map(String::from))
                .collect()
        }
    };
    for name in &names {
        let Some(tip) = ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])?
        else {
            continue;
        };
        return match ask(&["merge-base", &tip, "HEAD"])? {
            Some(fork_point) => Ok((fork_point, None)),
            None if is_shallow => Ok((
                tip,
                Some(format!(
                    "This clone is too shallow to show where the branch left {}, so all that differs from it counts as \
                 changed. To be exact: git fetch --unshallow",
                    one_line(name)
                )),
            )),
            None => Err(Error::new(format!(
                "this branch shares no history with {}. Give --changed another base.",
                one_line(name)
            ))),
        };
    }
    Err(missing(&names[0], given.is_some() || names.len() == 2))
}

fn missing(wanted: &str, is_known: bool) -> Error {
    let name = wanted.trim_start_matches("origin/");
    let is_commit = name.contains(['~', '^']) || name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let branch = format!("{name}:refs/remotes/origin/{name}");
    let fetch = if is_commit {
        "git fetch --unshallow".to_owned()
    } else {
        shell::command(["git", "fetch", "origin", &branch])
    };
    let what = if is_known { one_line(wanted) } else { "main or master".to_owned() };
    Error::new(format!(
        "this clone has no {what} to compare with. Fetch it, or give --changed another base:\n  {fetch}\nOn GitHub \
         Actions, give actions/checkout `fetch-depth: 0`."
    ))
}
