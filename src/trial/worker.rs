//! One runner process and its folder: plans go in as files, records come out as JSON lines.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use serde::Serialize;
use tempfile::TempDir;
use tracing::debug;

use super::command::{describe, last_output};
use super::protocol::{Brief, Plan, Record, Task};
use super::shortcuts::Shortcut;
use crate::model::{Context, Result};
use crate::process::{Group, Host};
use crate::runners::{Launch, Start};

const TEARDOWN_TIME: Duration = Duration::from_secs(30);
const PLAN: &str = "plan.json";
const SIGNAL: &str = "go-";
const RECORDS: &str = "records.jsonl";
const OUTPUT: &str = "output.log";

pub struct Worker {
    // Dropped first, so that nothing writes to a removed folder.
    pub group: Group,
    command: Command,
    records: BufReader<File>,
    partial_line: Vec<u8>,
    plans: u32,
    folder: TempDir,
}

/// What all the workers of a pool are given.
pub struct Supplies {
    pub host: Host,
    /// A folder that outlives each worker.
    pub shared: TempDir,
    pub shortcuts: Vec<Shortcut>,
}

/// Writes a script that gives `brief` to `start` in `hook`. Task runners strip variables, so the script holds it.
pub fn write_preload(script: &Path, hook: &Path, brief: &impl Serialize) -> io::Result<()> {
    let (hook, brief) = (serde_json::to_string(hook)?, serde_json::to_string(brief)?);
    fs::write(script, format!("module.exports = require({hook}).start({brief}) ?? {{}};\n"))
}

impl Worker {
    pub fn start(launch: &Launch, files: &[String], supplies: &Supplies) -> Result<Self> {
        Self::spawn(launch, files, supplies).context(format_args!("cannot start {}", launch.runner))
    }

    fn spawn(launch: &Launch, files: &[String], Supplies { host, shared, shortcuts }: &Supplies) -> io::Result<Self> {
        let folder = TempDir::with_prefix("flakerad-")?;
        let (hooks, at) = (host.scripts.join("hooks"), |name: &str| folder.path().join(name));
        let preload = |hook: &str| -> io::Result<PathBuf> {
            let brief = Brief {
                root: launch.root.clone(),
                entry: launch.entry.clone(),
                preload: at(&hook.replace('/', "-")).with_extension("cjs"),
                plan: at(PLAN),
                signal: at(SIGNAL),
                records: at(RECORDS),
                shared: shared.path().to_owned(),
                shortcuts: shortcuts.clone(),
            };
            write_preload(&brief.preload, &hooks.join(hook), &brief).map(|()| brief.preload)
        };
        let records = File::options().create_new(true).read(true).write(true).open(at(RECORDS))?;
        let output = File::create(at(OUTPUT))?;
        let mut command = Command::new(launch.node.as_ref().unwrap_or(&host.node));
        command.current_dir(&launch.cwd).envs(launch.env.iter().cloned()).stderr(output.try_clone()?).stdout(output);
        (launch.runner.profile().start)(&Start { launch, files, hooks: &hooks, preload: &preload }, &mut command)?;
        let group = Group::spawn(&mut command)?;
        Ok(Self { group, command, records: BufReader::new(records), partial_line: Vec::new(), plans: 0, folder })
    }

    pub fn send(&mut self, plan: &Plan) -> Result<()> {
        debug!(task = ?plan.task, files = ?plan.files, earlier_plans = self.plans, "{}", describe(&self.command));
        let folder = self.folder.path();
        let json = serde_json::to_vec(plan).context("cannot write the plan")?;
        // The signal comes second, so that a hook never reads half a plan.
        let written = fs::write(folder.join(PLAN), json)
            .and_then(|()| fs::write(folder.join(format!("{SIGNAL}{}", self.plans)), ""));
        self.plans += 1;
        written.context("cannot write the plan")
    }

    pub fn next_record(&mut self) -> Result<Option<Record>> {
        self.records.read_until(b'\n', &mut self.partial_line).context("cannot read the hooks' records")?;
        if !self.partial_line.ends_with(b"\n") {
            return Ok(None);
        }
        serde_json::from_slice(&std::mem::take(&mut self.partial_line)).context("cannot read the hooks' records")
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.group.try_wait().ok().flatten()
    }

    pub fn last_output(&self) -> String {
        last_output(&self.folder.path().join(OUTPUT))
    }

    /// Gives a warm runner the time to run the project's global teardown.
    pub fn stop(mut self) {
        let deadline = Instant::now() + TEARDOWN_TIME;
        let is_told = self.send(&Plan { task: Task::Stop, ..Plan::default() }).is_ok();
        let _ = self.group.wait_while(|| is_told && Instant::now() < deadline);
    }
}
