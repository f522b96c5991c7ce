//! Runs git, and never so that it changes the repository.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::model::{Context, Error, Result};
use crate::process::Scratch;

/// Its output, or what it said as it failed.
pub fn git(root: &Path, args: &[&str]) -> Result<std::result::Result<String, String>> {
    answer(&mut command(root, args))
}

/// Its output. A failure is an error.
pub fn output(root: &Path, args: &[&str]) -> Result<String> {
    output_of(&mut command(root, args))
}

fn output_of(command: &mut Command) -> Result<String> {
    answer(command)?.map_err(|said| Error::new(format!("git failed: {said}")))
}

/// Stands in for the repository's own, which even `git diff` would write.
pub struct Index {
    root: PathBuf,
    file: PathBuf,
    _scratch: Scratch,
}

impl Index {
    pub fn empty(root: &Path) -> Result<Self> {
        let scratch = Scratch::new().context("cannot make a temporary folder")?;
        Ok(Self { root: root.to_owned(), file: scratch.path().join("index"), _scratch: scratch })
    }

    pub fn copy_of(root: &Path) -> Result<Self> {
        let (index, own) = (Self::empty(root)?, root.join(output(root, &["rev-parse", "--git-path", "index"])?));
        // By its time, git tells which files it must read again.
        let copy = |time| {
            fs::copy(&own, &index.file).and_then(|_| File::options().write(true).open(&index.file)?.set_modified(time))
        };
        own.metadata().and_then(|it| it.modified()).map_or(Ok(()), copy).context("cannot copy git's index")?;
        Ok(index)
    }

    pub fn output(&self, args: &[&str]) -> Result<String> {
        let args = [&["-c", "core.splitIndex=false"], args].concat();
        output_of(command(&self.root, &args).env("GIT_INDEX_FILE", &self.file))
    }
}

fn command(root: &Path, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.args(["--literal-pathspecs", "--no-optional-locks"]).args(args).current_dir(root);
    // A git hook sets these, and they would make a submodule's commands read the outer repository.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command
}

fn answer(command: &mut Command) -> Result<std::result::Result<String, String>> {
    let output = command.output().context("--changed cannot run git")?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
}

pub fn head_commit(root: &Path) -> Option<String> {
    root.join(".git").exists().then(|| output(root, &["rev-parse", "--verify", "--quiet", "HEAD"]).ok())?
}

/// Such as `origin/main`, if the clone knows.
pub fn default_branch(root: &Path) -> Option<String> {
    output(root, &["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]).ok()
}

/// Whether the files are just those of the commit, and `file` is one of them.
pub fn is_at(root: &Path, commit: &str, file: &str) -> bool {
    head_commit(root).is_some_and(|head| head == commit)
        && output(root, &["cat-file", "-e", &format!("HEAD:./{file}")]).is_ok()
        && output(root, &["status", "--porcelain", "--untracked-files=no"]).is_ok_and(|it| it.is_empty())
}
