//! Keeps workers ready for the plans that are coming, and refuses a plan that reaches another machine.

use std::collections::HashSet;

use super::isolation::{Isolator, Spares, Terms, isolator};
use super::protocol::Plan;
use super::shortcuts::Shortcut;
use super::supervise::Limits;
use super::transcript::Transcript;
use super::worker::{Supplies, Worker};
use crate::model::{Context, Error, Result};
use crate::process::{Host, Scratch};
use crate::runners::{Isolation, Launch};

pub struct Pool {
    pub limits: Limits,
    pub spares: Spares,
    /// The first other machine that a test connected to.
    pub remote: Option<String>,
    /// The files that the project's configuration was seen to run in a process with others.
    pub sharing_files: HashSet<String>,
    // Dropped before the supplies, whose folder its workers use.
    ready: Option<Ready>,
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
        let scratch = Scratch::new().context("cannot make a temporary folder")?;
        let supplies = Supplies { host: host.clone(), scratch, shortcuts, allow_remote };
        let (spares, remote, sharing_files, ready) = Default::default();
        Ok(Self { limits, spares, remote, sharing_files, ready, supplies })
    }

    /// Carries out a plan. `batch` holds its files and those of the plans that come next.
    pub fn execute(&mut self, launch: &Launch, batch: &[String], plan: Plan) -> Result<Transcript> {
        let isolation = launch.runner.profile().isolation;
        let bound_to = match isolation {
            Isolation::Sandbox => batch,
            Isolation::FileProcess => &plan.files,
            Isolation::Child | Isolation::SuiteProcess => &[],
        };
        self.ready.take_if(|ready| ready.launch != *launch || !bound_to.iter().all(|file| ready.files.contains(file)));
        let new = || Ready { launch: launch.clone(), files: bound_to.to_vec(), isolator: isolator(isolation) };
        let Ready { files, isolator, .. } = self.ready.get_or_insert_with(new);
        let would_be_used = isolation != Isolation::FileProcess || batch.len() == 1;
        let has_spares = would_be_used && self.supplies.shortcuts.contains(&Shortcut::Spares);
        let terms = Terms {
            start: &|| Worker::start(launch, files, &self.supplies),
            limits: &self.limits,
            spares: Spares { count: if has_spares { self.spares.count } else { 0 }, ..self.spares },
        };
        let transcript = isolator.execute(&plan, &terms)?;
        if transcript.shares_process {
            self.sharing_files.extend(plan.files);
        }
        self.remote = self.remote.take().or(transcript.remote.clone());
        match &transcript.remote {
            Some(address) if !self.supplies.allow_remote => Err(Error::new(format!(
                "the tests tried to connect to {address}, which is not this machine, so flakerad refused and stopped: a \
                 diagnosis reruns a test 50 times or more.\nPass --safe-mode for at most 20 runs, or \
                 --allow-side-effects if reruns do no harm."
            ))),
            _ => Ok(transcript),
        }
    }

    /// Makes the next plan run in a process that has run nothing.
    pub fn refresh(&mut self) {
        self.ready.take_if(|ready| ready.isolator.is_warm());
    }

    pub fn may_stay_warm(&self) -> bool {
        self.supplies.shortcuts.contains(&Shortcut::Warm)
    }

    pub fn retire(&mut self) {
        self.ready = None;
    }
}
