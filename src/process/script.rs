//! A project's test script, run for real and stopped wherever a runner starts. `npm/hooks/script` is the other side.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::preload::{ScriptBrief, Substitute, write_preload};
use super::{GRACE, Group, Log, POLL, Scratch, path_with, shims, users_command};

/// Programs whose tests our preload could not follow.
const OUT_OF_REACH: [&str; 8] =
    ["docker", "docker-compose", "podman", "podman-compose", "kubectl", "ssh", "bun", "deno"];
/// For the script's own clean-up, such as stopping a container.
const CLEAN_UP_TIME: Duration = Duration::from_secs(20);
/// While this file exists, a stopped process waits.
const RUNNING: &str = "running";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Script {
    pub folder: PathBuf,
    /// Such as `npm run test`, or what the user gave.
    pub command: Vec<String>,
    /// Goes before our own `PATH`.
    pub programs: Vec<PathBuf>,
    pub substitutes: Vec<Substitute>,
}

/// A process that was about to run tests, with all that the script gave it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Started {
    pub node: PathBuf,
    pub node_args: Vec<String>,
    /// The runner's. None for `node --test`, and for a test file that is run as a program.
    pub package: Option<StartedPackage>,
    pub script: Option<PathBuf>,
    pub args: Vec<String>,
    /// The script and arguments of a program that has the runner in its own process.
    pub wrapper: Vec<String>,
    /// What would run the tests where we cannot follow.
    pub out_of_reach: Option<String>,
    pub cwd: PathBuf,
    #[cfg_attr(test, ts(type = "{ [name: string]: string }"))]
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StartedPackage {
    pub name: String,
    pub folder: PathBuf,
    pub version: Option<String>,
}

/// The scripts of one job. Only one runs at a time, since two may want the same port or database.
#[derive(Debug, Default)]
pub struct Scripts {
    pub running: Option<RunningScript>,
    /// The runners that each has been seen to start.
    pub seen: HashMap<Script, Vec<Started>>,
    /// Why a script starts no more than those.
    pub endings: HashMap<Script, Ending>,
}

#[derive(Clone, Debug)]
pub struct Ending {
    /// None if it was still going when we stopped waiting.
    pub status: Option<ExitStatus>,
    pub last_output: String,
}

/// Dropping it lets the script clean up.
#[derive(Debug)]
pub struct RunningScript {
    pub script: Script,
    /// In order. It waits at the last.
    pub starts: Vec<Started>,
    /// The file that lets it go on from there.
    pass: Option<PathBuf>,
    group: Option<Group>,
    log: Log,
    folder: Scratch,
}

impl RunningScript {
    pub fn start(script: &Script, runners: Vec<String>, node: &Path, hooks: &Path) -> io::Result<Self> {
        let folder = Scratch::new()?;
        let at = |name: &str| folder.path().join(name);
        let brief = ScriptBrief {
            folder: folder.path().to_owned(),
            preload: at("preload.cjs"),
            shims: at("bin"),
            runners,
            out_of_reach: OUT_OF_REACH.map(String::from).into(),
            substitutes: script.substitutes.clone(),
        };
        write_preload(&brief.preload, &hooks.join("script/start.js"), &brief)?;
        let option = format!("--require {}", serde_json::to_string(&brief.preload)?);
        let path = path_with([brief.shims.clone()].into_iter().chain(script.programs.iter().cloned()))?;
        shims::restore_option(&brief.shims, &option, node)?;
        shims::ask_first(&brief, node, &Vec::from_iter(std::env::split_paths(&path).skip(1)))?;
        let options = std::env::var("NODE_OPTIONS").map_or_else(|_| option.clone(), |own| format!("{option} {own}"));
        let mut command = users_command(&script.command, &path);
        // Otherwise pnpm may install before it runs a script, and so replace the project's packages.
        command.env("pnpm_config_verify_deps_before_run", "false");
        let log = Log::of(command.current_dir(&script.folder).env("NODE_OPTIONS", options))?;
        fs::write(at(RUNNING), "").and_then(|()| fs::write(at("mark"), ""))?;
        let group = Some(Group::spawn_marked(&mut command, &at("mark"))?);
        Ok(Self { script: script.clone(), starts: Vec::new(), pass: None, group, log, folder })
    }

    /// Lets the script go on as if the last runner had passed, until the next starts. Otherwise, says why none did.
    pub fn advance(&mut self, should_wait: impl Fn() -> bool) -> io::Result<Option<Ending>> {
        self.pass.take().map_or(Ok(()), |pass| fs::write(pass, ""))?;
        loop {
            let status = self.group.as_mut().map_or(Ok(None), Group::try_wait)?;
            if let Some(file) = self.waiting()? {
                let json = fs::read(&file)?;
                // It holds the variables, and so perhaps secrets.
                fs::remove_file(&file)?;
                self.starts.push(serde_json::from_slice(&json)?);
                self.pass = Some(file.with_extension("passed"));
                return Ok(None);
            }
            if status.is_some() || !should_wait() {
                return Ok(Some(Ending { status, last_output: self.log.last_output() }));
            }
            self.log.cap();
            std::thread::sleep(2 * POLL);
        }
    }

    fn waiting(&self) -> io::Result<Option<PathBuf>> {
        let is_started = |path: &Path| path.extension().is_some_and(|it| it == "started");
        Ok(fs::read_dir(self.folder.path())?.flatten().map(|entry| entry.path()).find(|path| is_started(path)))
    }
}

impl Drop for RunningScript {
    fn drop(&mut self) {
        let Some(mut group) = self.group.take() else { return };
        let _ = fs::remove_file(self.folder.path().join(RUNNING));
        // One that waits at no runner is in the middle of a step.
        let deadline = Instant::now() + if self.pass.is_some() { CLEAN_UP_TIME } else { Duration::ZERO };
        if !matches!(group.wait_while(|| Instant::now() < deadline), Ok(Some(_))) {
            group.interrupt(GRACE);
        }
    }
}
