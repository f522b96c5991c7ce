//! Runs the project's own test command once, and sees which tests fail.
//! Only that command can say whether the build is green: it may build, lint or start several runners.

use std::fs;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use indexmap::IndexSet;

use super::protocol::{Event, Record, SuiteBrief};
use crate::junit::{TestResult, TestStatus};
use crate::model::{Context, Error, Result, Selection, shell};
use crate::process::{self, GRACE, Group, Host, Scratch, room, write_preload};
use crate::project;
use crate::runners::PROFILES;

pub struct WholeRun {
    pub command: String,
    /// Its exit code says only whether a runner's tests passed, and no command follows that runner.
    pub is_only_a_runner: bool,
    /// None if it had to be stopped.
    pub status: Option<ExitStatus>,
    pub failures: Vec<TestResult>,
    /// The errors that nothing caught, each after the test file that was running, if that is known.
    pub strays: IndexSet<(Option<String>, String)>,
    /// The files and runs that began, and did not reach their end.
    pub unfinished: IndexSet<(u32, String)>,
}

/// The suite's output goes to stderr.
pub fn run(selection: &Selection, deadline: Instant, host: &Host) -> Result<WholeRun> {
    host.end_test_script();
    let project::TestCommand { words, is_only_a_runner, drops_options } = project::test_command(selection)?;
    let name = match &words[..] {
        [line] => line.clone(),
        [sh, flag, line] if sh == "sh" && flag == "-c" => line.clone(),
        _ => shell::command(&words),
    };
    let scratch = Scratch::new().context("cannot make a temporary folder")?;
    // Only where it is needed, since every `node` of the tests then goes through a shell.
    let shims = drops_options.then(|| scratch.path().join("bin"));
    let path = process::path_with(shims.iter().cloned().chain(project::programs_of(&selection.cwd)))
        .context("cannot set the PATH")?;
    let mut command = process::users_command(&words, &path);
    command.current_dir(&selection.cwd);
    let records = scratch.path().join("records.jsonl");
    let status = observe(&mut command, &records, shims.as_deref(), host)
        .map_err(room::explain)
        .and_then(|()| wait(&mut command, deadline, host))
        .context(format_args!("cannot run {name}"))?;
    if host.cancel.is_requested() {
        return Err(Error::Interrupted);
    }
    // A failure whose record was lost must not go unseen beside one that is excused.
    room::check()?;
    let lines = fs::read_to_string(&records).unwrap_or_default();
    let (failures, strays, unfinished) = Default::default();
    let mut run = WholeRun { command: name, is_only_a_runner, status, failures, strays, unfinished };
    for record in lines.lines().filter_map(|line| serde_json::from_str::<Record>(line).ok()) {
        match record.event {
            Event::Failure {
                name: id,
                file,
                message,
                stack: details,
                is_outside_test: outside_test,
                has_passed_on_retry: passed_on_retry,
            } => {
                let status = if passed_on_retry { TestStatus::Passed } else { TestStatus::Failed };
                run.failures.push(TestResult {
                    id,
                    status,
                    file,
                    message,
                    details,
                    outside_test,
                    passed_on_retry,
                    ..TestResult::default()
                });
            }
            Event::Stray { file, text } => _ = run.strays.insert((file, text)),
            Event::Part { name, is_over: false } => _ = run.unfinished.insert((record.realm.process, name)),
            Event::Part { name, is_over: true } => _ = run.unfinished.shift_remove(&(record.realm.process, name)),
            _ => {}
        }
    }
    Ok(run)
}

/// Task runners strip other variables than `NODE_OPTIONS`.
fn observe(command: &mut Command, records: &Path, shims: Option<&Path>, host: &Host) -> io::Result<()> {
    let (hooks, preload) = (host.scripts.join("hooks"), records.with_file_name("preload.cjs"));
    let brief =
        SuiteBrief { hooks: PROFILES.iter().map(|it| hooks.join(it.hook)).collect(), records: records.to_owned() };
    write_preload(&preload, &hooks.join("suite.js"), &brief)?;
    let inherited = std::env::var("NODE_OPTIONS").unwrap_or_default();
    let option = format!("--require {}", serde_json::to_string(&preload)?);
    command.env("NODE_OPTIONS", format!("{inherited} {option}").trim_start());
    shims.map_or(Ok(()), |folder| process::restore_option(folder, &option, &host.node))?;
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
    let status = group.wait_while(|| Instant::now() < deadline && !host.cancel.is_requested())?;
    tracing::debug!(?status, "{}", super::describe::describe(command));
    if status.is_none() {
        group.interrupt(GRACE);
    }
    Ok(status)
}
