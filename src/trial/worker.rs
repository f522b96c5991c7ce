//! One runner process and its folder: plans go in as files, records come out as JSON lines.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use tracing::debug;

use super::describe::describe;
use super::protocol::{Brief, Event, Plan, Record, Task};
use super::shortcuts::Shortcut;
use crate::model::{Context, Result};
use crate::process::{GRACE, Group, Host, Log, POLL, Scratch, room, write_preload};
use crate::runners::{Isolation, LAUNCH_VARIABLE, Launch, Start};

/// For a global teardown, when nobody is waiting for us to stop.
pub const TEARDOWN_TIME: Duration = Duration::from_secs(30);
const PLAN: &str = "plan.json";
const SIGNAL: &str = "go-";
const RECORDS: &str = "records.jsonl";
const ABANDON: &str = "abandon";
const MARK: &str = "mark";
/// `process::fork` says why. And each fork would compile anew a function whose bytecode its parent had dropped.
const FORK_FLAGS: [&str; 4] = ["--single-threaded", "--v8-pool-size=1", "--no-flush-bytecode", "--require"];
const FORK_HOOK: &str = "fork-start.js";

pub struct Worker {
    // Dropped first, so that nothing writes to a removed folder.
    pub group: Group,
    command: Command,
    pub log: Log,
    records: BufReader<File>,
    partial_line: Vec<u8>,
    plans: u32,
    /// The template that gets the next plan, in place of the worker's first process.
    pub listener: Option<u32>,
    /// It has finished its last plan.
    is_idle: bool,
    folder: TempDir,
}

/// What all the workers of a pool are given.
#[derive(Clone)]
pub struct Supplies {
    pub host: Host,
    /// Holds their folders.
    pub scratch: Arc<Scratch>,
    pub shortcuts: Vec<Shortcut>,
    pub allow_remote: bool,
    pub is_guest: bool,
}

impl Worker {
    pub fn start(launch: &Launch, files: &[String], supplies: &Supplies, forks: bool) -> Result<Self> {
        Self::spawn(launch, files, supplies, forks)
            .map_err(room::explain)
            .context(format_args!("cannot start {}", launch.runner))
    }

    fn spawn(launch: &Launch, files: &[String], supplies: &Supplies, forks: bool) -> io::Result<Self> {
        let Supplies { host, scratch, shortcuts, allow_remote, is_guest } = supplies;
        let folder = TempDir::with_prefix_in("worker-", scratch.path())?;
        let (hooks, at) = (host.scripts.join("hooks"), |name: &str| folder.path().join(name));
        let script_for = |hook: &str| at(&hook.replace('/', "-")).with_extension("cjs");
        let preload = |hook: &str| -> io::Result<PathBuf> {
            let brief = Brief {
                root: launch.root.clone(),
                entry: launch.entry.clone(),
                project: launch.project.clone(),
                preload: script_for(hook),
                plan: at(PLAN),
                signal: at(SIGNAL),
                records: at(RECORDS),
                abandon: at(ABANDON),
                mark: at(MARK),
                commons: scratch.path().to_owned(),
                allow_remote: *allow_remote,
                is_guest: *is_guest,
                is_parallel: launch.is_parallel,
                fork_preload: forks.then(|| script_for(FORK_HOOK)),
                shortcuts: shortcuts.clone(),
            };
            write_preload(&brief.preload, &hooks.join(hook), &brief).map(|()| brief.preload)
        };
        let records = File::options().create_new(true).read(true).write(true).open(at(RECORDS))?;
        let mut command = Command::new(launch.node.as_ref().unwrap_or(&host.node));
        for (name, value) in &launch.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let log = Log::of(command.current_dir(&launch.cwd).env_remove(LAUNCH_VARIABLE))?;
        if forks {
            let script = preload(FORK_HOOK)?;
            // Otherwise it is the runner's children that are forked, and the hook that passes this on.
            if launch.runner.profile().isolation != Isolation::Child {
                command.args(FORK_FLAGS).arg(script);
            }
        }
        (launch.runner.profile().start)(&Start { launch, files, hooks: &hooks, preload: &preload }, &mut command)?;
        let group = Group::spawn_marked(&mut command, &at(MARK))?;
        Ok(Self {
            group,
            command,
            log,
            records: BufReader::new(records),
            partial_line: Vec::new(),
            plans: 0,
            listener: None,
            is_idle: true,
            folder,
        })
    }

    pub fn send(&mut self, plan: &Plan) -> Result<()> {
        debug!(task = ?plan.task, files = ?plan.files, earlier_plans = self.plans, "{}", describe(&self.command));
        let (folder, listener) = (self.folder.path(), self.listener.map(|id| id.to_string()).unwrap_or_default());
        let json = serde_json::to_vec(plan).context("cannot write the plan")?;
        // The signal comes second, so that a hook never reads half a plan.
        let written =
            fs::write(folder.join(PLAN), json).and_then(|()| fs::write(folder.join(format!("{SIGNAL}{listener}")), ""));
        (self.plans, self.is_idle) = (self.plans + 1, false);
        written.map_err(room::explain).context("cannot write the plan")
    }

    pub fn next_record(&mut self) -> Result<Option<Record>> {
        self.records.read_until(b'\n', &mut self.partial_line).context("cannot read the hooks' records")?;
        if !self.partial_line.ends_with(b"\n") {
            return Ok(None);
        }
        let record: Record = serde_json::from_slice(&std::mem::take(&mut self.partial_line))
            .context("cannot read the hooks' records")
            .map_err(|torn| room::check().err().unwrap_or(torn))?;
        self.is_idle |= matches!(record.event, Event::Done { .. } | Event::Ended { .. });
        Ok(Some(record))
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.group.try_wait().ok().flatten()
    }

    /// Gives up the plan, and waits for the runner's `after` hooks. A thread that is stuck gets only `patience`.
    pub fn abandon(&mut self, patience: Duration) {
        let (signal, started) = (self.folder.path().join(ABANDON), Instant::now());
        let _ = fs::write(&signal, "");
        while started.elapsed() < if signal.exists() { patience } else { GRACE } && self.exit_status().is_none() {
            self.log.cap();
            match self.next_record() {
                Ok(Some(_)) if self.is_idle => return,
                Err(_) => return,
                Ok(Some(_)) => {}
                Ok(None) => std::thread::sleep(POLL),
            }
        }
    }

    /// Gives a warm runner the time to run the project's global teardown.
    pub fn stop(mut self, limit: Duration) {
        let deadline = Instant::now() + limit;
        self.listener = None;
        let is_told = self.is_idle && self.send(&Plan { task: Task::Stop, ..Plan::default() }).is_ok();
        let Self { group, log, .. } = &mut self;
        let _ = group.wait_while(|| {
            log.cap();
            is_told && Instant::now() < deadline
        });
    }
}
