//! The script that starts a hook in a Node process, and the brief of the one that stops a test script.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;

/// What every Node process of the script is started with.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ScriptBrief {
    pub folder: PathBuf,
    pub preload: PathBuf,
    /// A folder for the `PATH`.
    pub shims: PathBuf,
    /// The packages whose programs run tests.
    pub runners: Vec<String>,
    pub out_of_reach: Vec<String>,
    pub substitutes: Vec<Substitute>,
}

/// A command of the script that is not to run as written.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Substitute {
    pub program: String,
    /// It has all of these among its arguments.
    pub words: Vec<String>,
    /// With none, it only succeeds.
    pub instead: Option<ShellLine>,
}

/// Writes a script that gives `brief` to `start` in `hook`. Task runners strip variables, so the script holds it.
pub fn write_preload(script: &Path, hook: &Path, brief: &impl serde::Serialize) -> io::Result<()> {
    let (hook, brief) = (serde_json::to_string(hook)?, serde_json::to_string(brief)?);
    fs::write(script, format!("module.exports = require({hook}).start({brief}) ?? {{}};\n"))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ShellLine {
    pub folder: PathBuf,
    pub line: String,
}
