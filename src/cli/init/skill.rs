//! Writes the skill that takes a coding agent from a red log to a verified fix.

use std::io::ErrorKind;
use std::path::Path;

use crate::model::{Context, Result, relative};
use crate::project;
use crate::store::whole;

const TEXT: &str = include_str!("SKILL.md");
/// The format asks for the folder to have the skill's name.
const PLACE: &str = "skills/fix-flaky-test/SKILL.md";

/// Says what it did.
pub fn write(folder: &Path) -> Result<String> {
    let root = project::root(folder);
    // Claude Code looks only in a folder of its own.
    let has_claude = [".claude", "CLAUDE.md"].iter().any(|name| root.join(name).exists());
    let paths = [".agents"].into_iter().chain(has_claude.then_some(".claude")).map(|home| root.join(home).join(PLACE));
    let write = |path: std::path::PathBuf| {
        let name = relative(&path, folder);
        match std::fs::create_dir_all(path.parent().unwrap_or(root)).map(|()| whole::create(&path, TEXT)) {
            Ok(Err(error)) if error.kind() == ErrorKind::AlreadyExists => {
                Ok(format!("Kept {name}, which already exists."))
            }
            written => written.flatten().context(format_args!("cannot write {name}")).map(|()| format!("Wrote {name}")),
        }
    };
    let said = paths.map(write).collect::<Result<Vec<_>>>()?;
    Ok(said.join("\n") + "\nCommit it, and ask your coding agent to fix a flaky test.")
}
