//! `flakerad init`: writes `.flakeradrc.json`, a CI workflow, or a skill for coding agents.

mod gitlab;
mod skill;
mod toolchain;
mod workflow;

use std::path::Path;

use serde::Serialize;

use super::Exit;
use super::args::current_folder;
use crate::model::{Context, Result, Runner};
use crate::process::Host;
use crate::project;
use crate::render::stream;
use crate::store::config::FILE_NAME;
use crate::store::whole;

const SCHEMA: &str = "node_modules/flakerad/npm/lib/config.schema.json";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Replace .flakeradrc.json if there is one
    #[arg(long)]
    force: bool,
    /// Also write a workflow: the gate, the tests with a diagnosis of what fails, and a nightly scan and report
    #[arg(long, value_name = "SERVICE")]
    ci: Option<workflow::Service>,
    /// Also write a skill that takes a coding agent from a red log to a verified fix
    #[arg(long)]
    agent: bool,
}

/// `reruns` is left out, because it would overrule the number that a mode chooses.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Starter {
    #[serde(rename = "$schema")]
    schema: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    runner: Option<Runner>,
    fast: bool,
    safe_mode: bool,
}

pub fn run(args: &Args, host: &Host) -> Result<Exit> {
    let folder = current_folder()?;
    stream::print(&write_config(&folder, args.force)?)?;
    match args.ci {
        Some(service) => stream::print(&workflow::write(service, &folder, &host.node)?)?,
        None if args.agent => {}
        None => stream::print(&format!("Next: npx flakerad watch \"<a test's name>\"\n{}", workflow::offer(&folder)))?,
    }
    if args.agent {
        stream::print(&skill::write(&folder)?)?;
    }
    Ok(Exit::Success)
}

/// Says what it did.
fn write_config(folder: &Path, may_replace: bool) -> Result<String> {
    let path = folder.join(FILE_NAME);
    if path.symlink_metadata().is_ok() && !may_replace {
        return Ok(format!("Kept {FILE_NAME}, which already exists. To replace it, add --force."));
    }
    let runner = project::detect_runner(folder);
    let starter = Starter { schema: schema_from(folder), runner, fast: false, safe_mode: false };
    let json = serde_json::to_string_pretty(&starter).context("cannot write JSON")?;
    whole::replace(&path, &(json + "\n")).context(format_args!("cannot write {}", path.display()))?;
    let about = match runner {
        Some(runner) => format!(" for {runner}."),
        None => ". No test runner was found here, so it will be detected for each test.".to_owned(),
    };
    Ok(format!("Wrote {FILE_NAME}{about}"))
}

/// A workspace may install the package in a folder above.
fn schema_from(folder: &Path) -> String {
    match folder.ancestors().position(|above| above.join(SCHEMA).exists()) {
        None | Some(0) => format!("./{SCHEMA}"),
        Some(levels) => "../".repeat(levels) + SCHEMA,
    }
}
