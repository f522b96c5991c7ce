//! Keeps workers ready for the plans that are coming, and refuses a plan that reaches another machine.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::forking::Forking;
use super::isolation::{Isolator, Spares, Terms, isolator};
use super::protocol::{Plan, Task};
use super::shift;
use super::shortcuts::Shortcut;
use super::supervise::{HangLimit, Limits, SILENCE_LIMIT};
use super::transcript::Transcript;
use super::worker::{Supplies, Worker};
use crate::model::{Context, Error, Result};
use crate::process::{CAN_FORK, Cancel, Host, Scratch};
use crate::project::{self, Wait};
use crate::runners::{Isolation, Launch};

pub struct Pool {
    pub limits: Limits,
    pub spares: Spares,
    /// The first other machine that a test connected to.
    pub remote: Option<String>,
    /// The files that the project's configuration was seen to run in a process with others.
    pub sharing_files: HashSet<String>,
    /// For each file that was seen to be in several of the runner's projects, their names.
    pub projects: HashMap<String, Vec<String>>,
    /// Whether plans go to forks, unless they ask for a fresh process.
    pub forks: bool,
    /// A run that died in a fork has also died without one.
    dies_by_itself: bool,
    pub has_global_setup: bool,
    /// Nobody named them, so one that is refused another machine does not end the job.
    pub runs_many_tests: bool,
    /// From a shifted date.
    pub guards_data: bool,
    // Dropped before the supplies, whose folder their workers use.
    ready: Option<Ready>,
    forking: Option<Ready>,
    supplies: Supplies,
}

/// Workers, and what they were started with.
struct Ready {
    launch: Launch,
    files: Vec<String>,
    isolator: Box<dyn Isolator>,
}

impl Pool {
    pub fn new(host: &Host, limits: Limits, allow_remote: bool, shortcuts: Vec<Shortcut>) -> Result<Self> {
        let scratch = Scratch::new().context("cannot make a temporary folder")?.into();
        let forks = CAN_FORK && [Shortcut::Fork, Shortcut::Warm].iter().all(|it| shortcuts.contains(it));
        Ok(Self::with(
            Supplies { host: host.clone(), scratch, shortcuts, allow_remote, is_guest: false },
            limits,
            forks,
        ))
    }

    fn with(supplies: Supplies, limits: Limits, forks: bool) -> Self {
        let (spares, remote, sharing_files, dies_by_itself, has_global_setup, ready, forking) = Default::default();
        Self {
            limits,
            spares,
            remote,
            sharing_files,
            projects: HashMap::new(),
            forks,
            dies_by_itself,
            has_global_setup,
            runs_many_tests: false,
            guards_data: true,
            ready,
            forking,
            supplies,
        }
    }

    /// One for other tests than the target. It starts without forks, and its tests may take their time.
    pub fn another(&self, allow_remote: bool) -> Self {
        let limits = Limits { hang: HangLimit::AtLeast(SILENCE_LIMIT), ..self.limits.clone() };
        Self::with(
            Supplies { allow_remote: allow_remote && self.allows_remote(), ..self.supplies.clone() },
            limits,
            false,
        )
    }

    /// One like this, to run beside it. It ends when `cancel` is requested.
    pub fn guest(&self, cancel: Cancel) -> Self {
        let supplies = Supplies { is_guest: true, ..self.supplies.clone() };
        let guest = Self::with(supplies, Limits { cancel, ..self.limits.clone() }, self.forks);
        Self { runs_many_tests: self.runs_many_tests, guards_data: self.guards_data, ..guest }
    }

    /// Carries out a plan. `batch` holds its files and those of the plans that come next.
    pub fn execute(&mut self, launch: &Launch, batch: &[String], plan: Plan) -> Result<Transcript> {
        if self.forks && plan.files.len() > 1 && launch.runner.profile().isolation == Isolation::Child {
            self.stop_forking("several files share a worker");
        }
        if launch.runner.profile().has_browser() {
            self.stop_forking("the tests drive a browser");
        }
        if !self.forks {
            return self.on_workers(launch, batch, &plan, false);
        }
        let forked = self.on_workers(launch, batch, &plan, true)?;
        if let Some(reason) = &forked.unforkable {
            self.stop_forking(reason);
        } else if self.dies_by_itself || !forked.is_from_fork() || !forked.has_died() {
            return Ok(forked);
        }
        let transcript = self.on_workers(launch, batch, &plan, false)?.after(&forked, &plan);
        self.dies_by_itself |= transcript.has_died();
        if !self.dies_by_itself {
            self.stop_forking("a fork hung or crashed, and a plain run did not");
        }
        Ok(transcript)
    }

    /// Loads the files up to a template, and runs no test. Their runs must be known to write nothing.
    pub fn make_template(&mut self, launch: &Launch, files: Vec<String>, whole_suite: bool) -> Result<()> {
        // Otherwise Jest's template would have to load the transformers, and might be held too early for them.
        if launch.runner.profile().isolation == Isolation::Sandbox {
            self.warm_up(launch, &files)?;
        }
        let plan = Plan { files: files.clone(), whole_suite, ..Plan::default() };
        self.execute(launch, &files, plan).map(drop)
    }

    /// Loads the first of `files`, in a runner that is started for them all. For a browser, that sets the stage.
    pub fn warm_up(&mut self, launch: &Launch, files: &[String]) -> Result<()> {
        self.execute(launch, files, Plan { task: Task::List, files: files[..1].to_vec(), ..Plan::default() }).map(drop)
    }

    pub fn execute_unforked(&mut self, launch: &Launch, batch: &[String], plan: Plan) -> Result<Transcript> {
        self.on_workers(launch, batch, &plan, false)
    }

    pub fn stop_forking(&mut self, reason: &str) {
        if std::mem::take(&mut self.forks) {
            tracing::debug!(reason, "no more forks");
        }
        self.forking = None;
    }

    fn on_workers(&mut self, launch: &Launch, batch: &[String], plan: &Plan, forks: bool) -> Result<Transcript> {
        let (launch, isolation) = (&self.current(launch)?, launch.runner.profile().isolation);
        let bound_to = match isolation {
            Isolation::Sandbox | Isolation::Staged => batch,
            Isolation::FileProcess => &plan.files,
            Isolation::Child | Isolation::SuiteProcess => &[],
        };
        let (own, other) =
            if forks { (&mut self.forking, &mut self.ready) } else { (&mut self.ready, &mut self.forking) };
        other.take_if(|_| self.has_global_setup);
        own.take_if(|ready| ready.launch != *launch || !bound_to.iter().all(|file| ready.files.contains(file)));
        let Ready { files, isolator, .. } = own.get_or_insert_with(|| Ready {
            launch: launch.clone(),
            files: bound_to.to_vec(),
            isolator: if forks { Box::new(Forking::new(launch)) } else { isolator(isolation) },
        });
        let would_be_used = isolation != Isolation::FileProcess || batch.len() == 1;
        let has_spares = would_be_used && self.supplies.shortcuts.contains(&Shortcut::Spares);
        let terms = Terms {
            start: &|| Worker::start(launch, files, &self.supplies, forks),
            limits: &self.limits,
            spares: Spares { count: if has_spares { self.spares.count } else { 0 }, ..self.spares },
        };
        let shift = shift::of(&plan.setting, Timestamp::now(), &TimeZone::system()).filter(|_| self.guards_data);
        let transcript = isolator.execute(&Plan { shift, ..plan.clone() }, &terms)?;
        // What was stopped half-way may have left a module or a connection broken.
        if transcript.has_harm() {
            self.refresh();
        }
        self.has_global_setup |= transcript.has_global_setup;
        if transcript.shares_process {
            self.sharing_files.extend(plan.files.clone());
        }
        if let (Some(file), [_, _, ..]) = (plan.files.last(), &transcript.projects[..]) {
            self.projects.insert(file.clone(), transcript.projects.clone());
        }
        self.remote = self.remote.take().or(transcript.remote.clone());
        match &transcript.remote {
            // The others have run by now.
            Some(_) if self.runs_many_tests && transcript.has_begun() => Ok(transcript),
            Some(address) if !self.allows_remote() => Err(Error::Refused(format!(
                "the tests tried to connect to {address}, which is not this machine, so flakerad refused and stopped: a \
                 diagnosis reruns a test 50 times or more.\nPass --safe-mode for at most 20 runs, or \
                 --allow-side-effects if reruns do no harm."
            ))),
            _ => Ok(transcript),
        }
    }

    pub fn current(&self, launch: &Launch) -> Result<Launch> {
        project::current(launch, Wait { host: &self.supplies.host, deadline: self.limits.deadline })
    }

    /// A file from which our own replay command takes the launch.
    pub fn hand_over(&self, launch: &Launch) -> Result<PathBuf> {
        let attempt = "cannot write to the temporary folder";
        let json = serde_json::to_vec(&self.current(launch)?).context(attempt)?;
        let (_, file) =
            tempfile::NamedTempFile::new_in(self.supplies.scratch.path()).context(attempt)?.keep().context(attempt)?;
        std::fs::write(&file, json).context(attempt).map(|()| file)
    }

    /// Makes the next plan run in a process that has run nothing.
    pub fn refresh(&mut self) {
        self.ready.take_if(|ready| ready.isolator.is_warm());
    }

    pub fn allows_remote(&self) -> bool {
        self.supplies.allow_remote
    }

    pub fn may_use(&self, shortcut: Shortcut) -> bool {
        self.supplies.shortcuts.contains(&shortcut)
    }

    /// Before another runner starts, which would clash with what the global set-up of ours holds.
    pub fn retire(&mut self) {
        self.ready = None;
        self.forking.take_if(|_| self.has_global_setup);
    }
}
