//! Runs the project's own test command once, and sees which tests fail.
//! Only that command can say whether the build is green: it may build, lint or start several runners.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use super::cases::{Case, failures_in};
use crate::error::{Context, Error, Result};
use crate::host::Host;
use crate::junit::TestResult;
use crate::process::{self, Group};
use crate::project::{self, Runner, Selection};
use crate::render::shell;

const POLL: Duration = Duration::from_millis(20);

/// The suite's output goes to stderr. A command that did not succeed gives at least one case.
pub fn failures(selection: &Selection, deadline: Instant, host: &Host) -> Result<Vec<Case>> {
    let words = test_command(selection)?;
    let (name, mut command) = match &words[..] {
        [sh, flag, line] if sh == "sh" && flag == "-c" => (line.clone(), process::shell(line)),
        _ => {
            let mut program = process::program(&words[0]);
            program.args(&words[1..]);
            (shell::command(&words), program)
        }
    };
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let log = folder.path().join("failures.jsonl");
    let status = observe(&mut command, &log, host)
        .and_then(|()| wait(command.current_dir(&selection.cwd).env("PATH", path_from(&selection.cwd)), deadline, host))
        .context(format_args!("cannot run {name}"))?;
    if host.cancel.is_requested() {
        return Err(Error::Interrupted);
    }
    if status.is_some_and(|status| status.success()) {
        return Ok(Vec::new());
    }
    let lines = fs::read_to_string(&log).unwrap_or_default();
    let results: Vec<TestResult> = lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let mut cases = failures_in(&results, selection);
    let obstacle = match status {
        None => Some("it was stopped when the job's time ran out. Raise --budget.".to_owned()),
        Some(status) => cases.is_empty().then(|| {
            format!("it failed ({status}), but no test was seen to fail. See its output, or use --from-junit.")
        }),
    };
    cases.extend(obstacle.map(|obstacle| Case { obstacle: Some(obstacle), ..Case::named(&name) }));
    Ok(cases)
}

fn test_command(selection: &Selection) -> Result<Vec<String>> {
    if !selection.command.is_empty() {
        return Ok(selection.command.clone());
    }
    let runner = || selection.runner.or_else(|| project::detect_runner(&selection.cwd));
    let words: &[&str] = match (project::has_test_script(&selection.cwd), runner()) {
        (true, _) => &["npm", "test"],
        (_, Some(Runner::Jest)) => &["jest"],
        (_, Some(Runner::Vitest)) => &["vitest", "run"],
        (_, Some(Runner::Mocha)) => &["mocha"],
        (_, Some(Runner::Node)) => &["node", "--test"],
        (_, None) => return Err(Error::new("found no test script or runner here. Give the suite's command after --.")),
    };
    Ok(words.iter().map(|&word| word.into()).collect())
}

/// As in a package's script, installed programs come first.
fn path_from(cwd: &Path) -> OsString {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let installed = cwd.ancestors().map(|folder| folder.join("node_modules").join(".bin")).filter(|bin| bin.is_dir());
    std::env::join_paths(installed.chain(std::env::split_paths(&inherited))).unwrap_or(inherited)
}

/// The log's path travels inside the preload, because task runners strip other variables than `NODE_OPTIONS`.
fn observe(command: &mut Command, log: &Path, host: &Host) -> io::Result<()> {
    let observer = json!(host.scripts.join("lib").join("suite").join("observe.js").to_string_lossy());
    let preload = log.with_file_name("preload.cjs");
    fs::write(&preload, format!("require({observer}).observe({});\n", json!(log.to_string_lossy())))?;
    let inherited = std::env::var("NODE_OPTIONS").unwrap_or_default();
    command.env("NODE_OPTIONS", format!("{inherited} --require {}", json!(preload.to_string_lossy())).trim_start());
    // Keeps runners out of watch mode.
    command.env("CI", std::env::var_os("CI").unwrap_or_else(|| "true".into()));
    Ok(())
}

fn own_stderr() -> io::Result<Stdio> {
    #[cfg(unix)]
    let copy = std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned();
    #[cfg(windows)]
    let copy = std::os::windows::io::AsHandle::as_handle(&io::stderr()).try_clone_to_owned();
    copy.map(Stdio::from)
}

/// None if it had to be stopped.
fn wait(command: &mut Command, deadline: Instant, host: &Host) -> io::Result<Option<ExitStatus>> {
    // Node closes its standard streams on exec, so inheriting stderr would lose it.
    let mut group = Group::spawn(command.stdout(io::stderr()).stderr(own_stderr()?))?;
    while Instant::now() < deadline && !host.cancel.is_requested() {
        if let Some(status) = group.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(POLL);
    }
    group.interrupt();
    Ok(None)
}
