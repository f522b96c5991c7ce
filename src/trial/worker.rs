//! One runner process and its folder: plans go in as files, records come out as JSON lines.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;

use super::certificates;
use super::protocol::{Plan, Record, Task};
use super::runners::{Start, adapter};
use crate::error::{Context, Result};
use crate::host::Host;
use crate::process::Group;
use crate::project::{Launch, Runner};

pub const POLL: Duration = Duration::from_millis(1);
const TEARDOWN_TIME: Duration = Duration::from_secs(30);
const OUTPUT_BYTES: i64 = 3000;

pub struct Worker {
    // Dropped first, so that nothing writes to a removed folder.
    pub group: Group,
    pub lacks_certificates: bool,
    records: BufReader<File>,
    partial_line: Vec<u8>,
    plans: u32,
    folder: TempDir,
}

/// What a worker is started with.
pub struct Brief<'a> {
    pub launch: &'a Launch,
    pub files: &'a [String],
    pub host: &'a Host,
    /// A folder that outlives the worker.
    pub shared: &'a Path,
    pub defers_certificates: bool,
}

impl Worker {
    pub fn start(brief: &Brief) -> Result<Self> {
        Self::spawn(brief).context(format_args!("cannot start {}", brief.launch.runner))
    }

    fn spawn(&Brief { launch, files, host, shared, defers_certificates }: &Brief) -> std::io::Result<Self> {
        let adapter = adapter(launch.runner);
        let folder = TempDir::with_prefix("flakerad-")?;
        let hooks = host.scripts.join("hooks");
        let is_projects = launch.env.iter().any(|(name, _)| name == certificates::VARIABLE);
        let deferred = std::env::var(certificates::VARIABLE).ok().filter(|_| defers_certificates && !is_projects);
        let late_env: BTreeMap<_, _> = deferred.iter().map(|file| (certificates::VARIABLE, file)).collect();
        let worker = json!({ "folder": folder.path(), "shared": shared, "root": launch.root, "entry": launch.entry });
        for (name, hook) in adapter.hooks {
            let start = format!("require({}).start({worker})", json!(hooks.join("runners").join(hook)));
            let script =
                format!("Object.assign(process.env, {});\nmodule.exports = ({start}) ?? {{}};\n", json!(late_env));
            fs::write(folder.path().join(name), script)?;
        }
        let records =
            File::options().create_new(true).read(true).write(true).open(folder.path().join("records.jsonl"))?;
        let output = File::create(folder.path().join("output.log"))?;

        let mut command = Command::new(launch.node.as_ref().unwrap_or(&host.node));
        command.args((adapter.arguments)(&Start { launch, folder: folder.path(), hooks: &hooks, files }));
        command.current_dir(&launch.cwd).envs(launch.env.iter().cloned()).stderr(output.try_clone()?).stdout(output);
        // A child of `node --test` leaves the global set-up to its parent, which a trial does not have.
        if launch.runner == Runner::Node && !launch.node_args.iter().any(|arg| arg.starts_with("--test-global-setup")) {
            command.env("NODE_TEST_CONTEXT", "child");
        }
        if deferred.is_some() {
            command.env_remove(certificates::VARIABLE);
        }
        let group = Group::spawn(&mut command)?;
        Ok(Self {
            group,
            lacks_certificates: deferred.is_some(),
            records: BufReader::new(records),
            partial_line: Vec::new(),
            plans: 0,
            folder,
        })
    }

    pub fn has_served(&self) -> bool {
        self.plans > 0
    }

    pub fn send(&mut self, plan: &Plan) -> Result<()> {
        let folder = self.folder.path();
        let json = serde_json::to_vec(plan).context("cannot write the plan")?;
        // The signal comes second, so that a hook never reads half a plan.
        let written = fs::write(folder.join("plan.json"), json)
            .and_then(|()| fs::write(folder.join(format!("go-{}", self.plans)), ""));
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
        tail(&self.folder.path().join("output.log"))
    }

    /// Gives a warm runner the time to run the project's global teardown.
    pub fn stop(mut self) {
        let deadline = Instant::now() + TEARDOWN_TIME;
        let is_told = self.send(&Plan { task: Task::Stop, ..Plan::default() }).is_ok();
        while is_told && self.exit_status().is_none() && Instant::now() < deadline {
            std::thread::sleep(POLL);
        }
    }
}

/// The end of a log.
pub fn tail(log: &Path) -> String {
    let mut bytes = Vec::new();
    if let Ok(mut file) = File::open(log) {
        // Fails, and leaves us at the start, when the log is shorter.
        let _ = file.seek(SeekFrom::End(-OUTPUT_BYTES));
        let _ = file.read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).trim().to_owned()
}
