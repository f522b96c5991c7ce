//! Runs git.

use std::path::Path;
use std::process::Command;

use crate::model::{Context, Result};

/// Its output, or what it said as it failed.
pub fn git(root: &Path, args: &[&str]) -> Result<std::result::Result<String, String>> {
    let mut command = Command::new("git");
    command.args(["--literal-pathspecs", "--no-optional-locks"]).args(args).current_dir(root);
    let output = command.output().context("--changed cannot run git")?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
}
