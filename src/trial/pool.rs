//! Keeps workers ready, so that a plan rarely waits for a runner to start.

use std::collections::HashSet;

use tempfile::TempDir;

use super::certificates::Certificates;
use super::protocol::Plan;
use super::runners::adapter;
use super::supervise::{Limits, supervise};
use super::transcript::{Ending, Transcript};
use super::worker::{Brief, Worker};
use crate::error::{Context, Error, Result};
use crate::host::Host;
use crate::project::Launch;

pub struct Pool {
    host: Host,
    pub limits: Limits,
    pub allow_remote: bool,
    /// How many processes to start ahead, for a runner that cannot stay warm.
    pub spares: usize,
    /// Whether the target is sensitive to the load of spares that are starting.
    pub needs_quiet: bool,
    /// The first other machine that a test connected to.
    pub remote: Option<String>,
    /// The files that the project's configuration was seen to run in a process with others.
    pub sharing_files: HashSet<String>,
    /// What the ready workers were started with.
    started_for: Option<(Launch, Vec<String>)>,
    ready: Vec<Worker>,
    certificates: Certificates,
    shared: TempDir,
}

impl Pool {
    pub fn new(host: &Host, limits: Limits, allow_remote: bool) -> Result<Self> {
        Ok(Self {
            host: host.clone(),
            limits,
            allow_remote,
            spares: 0,
            needs_quiet: false,
            remote: None,
            sharing_files: HashSet::new(),
            started_for: None,
            ready: Vec::new(),
            certificates: Certificates::default(),
            shared: TempDir::with_prefix("flakerad-").context("cannot make a temporary folder")?,
        })
    }

    /// Carries out a plan. `batch` holds its files and those of the plans that come next.
    pub fn execute(&mut self, launch: &Launch, batch: &[String], plan: Plan) -> Result<Transcript> {
        let adapter = adapter(launch.runner);
        let defers_certificates = adapter.forks && self.certificates.can_wait();
        let forks_ahead = self.spares > 0 && !self.needs_quiet;
        let plan = Plan { allow_remote: self.allow_remote, defers_certificates, forks_ahead, ..plan };
        let files = self.prepare(launch, if adapter.stays_warm { batch } else { &plan.files });
        let transcript = loop {
            let defers_certificates = !adapter.stays_warm && self.certificates.can_wait();
            let brief =
                Brief { launch, files: &files, host: &self.host, shared: self.shared.path(), defers_certificates };
            let mut worker = if self.ready.is_empty() { Worker::start(&brief)? } else { self.ready.remove(0) };
            let has_served = worker.has_served();
            let would_be_used = !adapter.stays_warm && (!adapter.is_bound_to_files || batch.len() == 1);
            while would_be_used && self.ready.len() < self.spares {
                self.ready.push(Worker::start(&brief)?);
            }
            let bystanders = if self.needs_quiet { &self.ready[..] } else { &[] };
            let mut transcript = supervise(&mut worker, &plan, &self.limits, bystanders)?;
            self.certificates.learn(&transcript);
            if (worker.lacks_certificates || plan.defers_certificates) && transcript.has_loaded_tls {
                transcript.void = Some("it used TLS without the extra certificates".to_owned());
                self.ready.retain(Worker::has_served);
            }
            match transcript.ending {
                Some(Ending::Done { reusable: true }) => self.ready.push(worker),
                Some(Ending::Done { reusable: false }) if adapter.stays_warm => worker.stop(),
                // What the last plan left behind ended the worker before this one ran anything.
                Some(Ending::Exited(_)) if has_served && !transcript.is_loaded => continue,
                _ => {}
            }
            break transcript;
        };
        if transcript.shares_process {
            self.sharing_files.extend(plan.files);
        }
        self.remote = self.remote.take().or(transcript.remote.clone());
        match &transcript.remote {
            Some(address) if !self.allow_remote => Err(Error::new(format!(
                "the tests tried to connect to {address}, which is not this machine, so flakerad refused and stopped: a \
                 diagnosis reruns a test 50 times or more.\nPass --safe-mode for at most 20 runs, or \
                 --allow-side-effects if reruns do no harm."
            ))),
            _ => Ok(transcript),
        }
    }

    /// Retires workers that cannot serve `files`, and returns the files to start new ones with.
    fn prepare(&mut self, launch: &Launch, files: &[String]) -> Vec<String> {
        let is_bound = adapter(launch.runner).is_bound_to_files;
        let serves = |(known, served): &(Launch, Vec<String>)| {
            known == launch && (!is_bound || files.iter().all(|file| served.contains(file)))
        };
        if !self.started_for.as_ref().is_some_and(serves) {
            self.retire();
        }
        self.started_for.get_or_insert_with(|| (launch.clone(), files.to_vec())).1.clone()
    }

    /// Makes the next plan run in a process that has run nothing.
    pub fn refresh(&mut self) {
        if self.ready.iter().any(Worker::has_served) {
            self.retire();
        }
    }

    pub fn retire(&mut self) {
        self.started_for = None;
        self.ready.drain(..).filter(Worker::has_served).for_each(Worker::stop);
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.retire();
    }
}
