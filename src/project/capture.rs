//! Runs a test script up to a runner's start, and keeps it waiting there for as long as trials need what it provides.

use std::path::Path;
use std::time::Instant;

use super::{Launch, files, launch};
use crate::model::{Context, Error, Result, mask, printable, secrets, shell};
use crate::process::{Ending, Host, RunningScript, Script, Scripts, Started};
use crate::runners::{PROFILES, unsupported};

/// For how long a script may run.
#[derive(Clone, Copy)]
pub struct Wait<'a> {
    pub host: &'a Host,
    pub deadline: Instant,
}

/// The first `count` runners that the script starts, or how it ended before that.
pub fn starts(script: &Script, count: usize, wait: Wait) -> Result<std::result::Result<Vec<Started>, Ending>> {
    let mut scripts = wait.host.test_scripts();
    let known = scripts.seen.get(script).and_then(|seen| seen.get(..count));
    if let Some(known) = known.map(|it| Ok(it.to_vec())).or_else(|| scripts.endings.get(script).cloned().map(Err)) {
        return Ok(known);
    }
    let starts = run_until(&mut scripts, script, wait, |starts| starts.len() >= count)?;
    match &starts {
        Ok(starts) => _ = scripts.seen.insert(script.clone(), starts.clone()),
        Err(ending) => _ = scripts.endings.insert(script.clone(), ending.clone()),
    }
    Ok(starts)
}

/// The launch, with its script waiting at its runner. If that had to be run again, a port or a path may be another.
pub fn current(launch: &Launch, wait: Wait) -> Result<Launch> {
    let Some((origin, first)) = launch.origin.as_ref().and_then(|it| Some((it, it.starts.last()?))) else {
        return Ok(launch.clone());
    };
    let mut scripts = wait.host.test_scripts();
    let waiting = scripts.running.as_ref().filter(|running| running.script == origin.script);
    if waiting.is_some_and(|running| running.starts == origin.starts) {
        return Ok(launch.clone());
    }
    // Commands that run at once may start their runners in another order.
    let is_alike =
        |other: &&Started| (&other.cwd, mask(&other.args.join(" "))) == (&first.cwd, mask(&first.args.join(" ")));
    let place = |starts: &[Started]| starts.iter().filter(is_alike).count();
    let is_there =
        |starts: &[Started]| starts.last().is_some_and(|it| is_alike(&it)) && place(starts) == place(&origin.starts);
    let most = scripts.seen.get(&origin.script).map_or(1, Vec::len);
    let starts = run_until(&mut scripts, &origin.script, wait, |starts| is_there(starts) || starts.len() >= most)?;
    let starts = starts.map_err(|ending| ended_early(&origin.script, &ending))?;
    let Some(now) = starts.last().filter(|_| is_there(&starts)) else {
        let command = shown(&origin.script);
        return Err(Error::new(format!("`{command}` did not start the same runner again. {WAY_OUT}")));
    };
    let renew = |word: &String| {
        first.args.iter().position(|it| it == word).and_then(|at| now.args.get(at)).unwrap_or(word).clone()
    };
    Ok(Launch { env: launch::variables(now), args: launch.args.iter().map(renew).collect(), ..launch.clone() })
}

fn run_until(
    scripts: &mut Scripts,
    script: &Script,
    Wait { host, deadline }: Wait,
    is_far_enough: impl Fn(&[Started]) -> bool,
) -> Result<std::result::Result<Vec<Started>, Ending>> {
    let attempt = format!("cannot run `{}`", shown(script));
    let has_passed =
        |running: &RunningScript| (1..running.starts.len()).any(|end| is_far_enough(&running.starts[..end]));
    scripts.running.take_if(|running| running.script != *script || has_passed(running));
    let mut running = match scripts.running.take() {
        Some(running) => running,
        None => {
            tracing::debug!(folder = ?script.folder, ?script.substitutes, "running {} up to a runner", shown(script));
            let packages = PROFILES.iter().flat_map(|profile| profile.packages()).chain(unsupported::PACKAGES);
            RunningScript::start(script, packages.map(String::from).collect(), &host.node, &host.scripts.join("hooks"))
                .context(&attempt)?
        }
    };
    while running.starts.is_empty() || !is_far_enough(&running.starts) {
        let ending = running.advance(|| !host.cancel.is_requested() && Instant::now() < deadline).context(&attempt)?;
        match ending {
            _ if host.cancel.is_requested() => return Err(Error::Interrupted),
            Some(ending) => return Ok(Err(ending)),
            None => running.starts.last().into_iter().for_each(learn_secrets),
        }
    }
    Ok(Ok(scripts.running.insert(running).starts.clone()))
}

fn learn_secrets(started: &Started) {
    secrets::learn(&started.env);
    learn_dot_envs(&started.cwd);
}

/// The secrets in the `.env` files of the folder and those above it, which the tests may load themselves.
pub fn learn_dot_envs(folder: &Path) {
    let root = super::root(folder);
    let folders = folder.ancestors().take_while(|folder| folder.starts_with(root));
    let entries = folders.flat_map(std::fs::read_dir).flatten().flatten();
    // Only a plain file: a secrets manager may put a pipe there.
    let dot_envs = entries.filter(|it| it.file_name().to_string_lossy().starts_with(".env") && it.path().is_file());
    dot_envs.filter_map(|entry| files::read_searchable(&entry.path())).for_each(|text| secrets::learn_file(&text));
}

pub const WAY_OUT: &str =
    "To start the runner another way, give its command after `--`, with the variables that it needs.";

pub fn shown(script: &Script) -> String {
    match &secrets::mask_words(&script.command)[..] {
        [line] => line.clone(),
        words => shell::command(words),
    }
}

pub fn ended_early(script: &Script, Ending { status, last_output }: &Ending) -> Error {
    let what = match status {
        Some(status) if status.success() => "ended without starting a runner for this file".to_owned(),
        Some(status) => format!("failed ({status}) before it started a runner for this file"),
        None => "had not started a runner for this file when the time ran out. Raise --max-time".to_owned(),
    };
    let output = printable(last_output).replace('\n', "\n  ");
    Error::new(format!("`{}` {what}. Its last output:\n  {output}\n{WAY_OUT}", shown(script)))
}
