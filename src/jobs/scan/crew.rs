//! Sifts batches on as many cores as the project's own runs may use.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use jiff::tz::TimeZone;

use super::batches::{Batch, NAME_THE_REST};
use crate::diagnose::MOST_LATENT_SLOWDOWN;
use crate::diagnose::sift::{Lead, Sifted, Terms, sift};
use crate::jobs::watch::{inherited_zone, now};
use crate::model::{Account, Error, OnProgress, Options, Progress, Result, TestId, Undiagnosed, count, stopped_harm};
use crate::process::{Host, busy_factor};
use crate::project;
use crate::runners::Launch;
use crate::trial::Sifter;

const MOST_SIFTERS: usize = 8;

/// A test that failed in a sift, and where.
pub struct Suspect {
    pub lead: Lead,
    /// Other files shared its process.
    pub had_company: bool,
    pub project: Option<String>,
}

type IsEdited<'a> = &'a (dyn Fn(&TestId) -> bool + Sync);

pub struct Crew<'a> {
    waiting: VecDeque<Batch>,
    idle: Vec<Sifter<'a>>,
    /// How many batches may run at once. None until one has shown whether the project has a global set-up.
    width: Option<usize>,
    all_files: u32,
    /// The files that no hook can follow, each with the reason.
    unsupported: Vec<(String, String)>,
    is_edited: IsEdited<'a>,
    options: &'a Options,
    host: &'a Host,
    deadline: Instant,
}

impl<'a> Crew<'a> {
    pub fn new(
        batches: Vec<Batch>,
        is_edited: IsEdited<'a>,
        options: &'a Options,
        host: &'a Host,
        deadline: Instant,
    ) -> Self {
        let all_files = batches.iter().map(|batch| batch.files.len() as u32).sum();
        let (idle, unsupported) = Default::default();
        Self { waiting: batches.into(), idle, width: None, all_files, unsupported, is_edited, options, host, deadline }
    }

    /// Nothing runs once it returns, since a proof needs quiet.
    pub fn sift_until_a_lead(
        &mut self,
        account: &mut Account,
        mut is_halted: bool,
        on_progress: OnProgress,
    ) -> Result<Vec<Suspect>> {
        let (mut leads, (sender, results)) = (Vec::new(), mpsc::channel());
        let mut running: Vec<Batch> = Vec::new();
        let busy_factor = if self.is_done() { 1.0 } else { busy_factor() };
        tracing::debug!(busy_factor);
        std::thread::scope(|threads| {
            loop {
                while let Some(batch) = self.next_beside(&running).filter(|_| leads.is_empty() && !is_halted).cloned() {
                    let mut sifter =
                        self.idle.pop().map_or_else(|| Sifter::new(self.options, self.host, self.deadline), Ok)?;
                    running.extend(self.waiting.pop_front());
                    let (terms, sender) = (self.terms(&batch, &sifter, busy_factor), sender.clone());
                    let log = tracing::dispatcher::get_default(Clone::clone);
                    threads.spawn(move || {
                        let _log = tracing::dispatcher::set_default(&log);
                        let mut sifted = Sifted::default();
                        let mut work =
                            || sift(&mut sifter.open(&batch.launch, &batch.files, &batch.coming), &terms, &mut sifted);
                        let ending = std::panic::catch_unwind(std::panic::AssertUnwindSafe(&mut work));
                        let _ = sender.send((sifter, batch, sifted, ending));
                    });
                }
                let Some((mut sifter, batch, mut sifted, ending)) = running.first().and_then(|_| results.recv().ok())
                else {
                    return Ok(());
                };
                let ending = ending.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                running.retain(|it| it.files != batch.files);
                let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_SIFTERS);
                let is_alone = sifter.has_global_setup() || self.options.before_each_run.is_some();
                self.width = Some(if is_alone { 1 } else { self.width.unwrap_or(cores) });
                self.add_other_projects(&batch, &sifter);
                let unsupported = sifter.unsupported.take();
                self.idle.push(sifter);
                is_halted |= matches!(ending, Err(Error::Interrupted));
                if ending.is_ok() || is_halted || batch.files.len() == 1 {
                    leads.extend(sifted.leads.drain(..).map(|lead| Suspect {
                        lead,
                        had_company: batch.files.len() > 1,
                        project: batch.launch.project.clone(),
                    }));
                }
                self.record(batch, sifted, ending, unsupported, account);
                let scanned = account.scanned.unwrap_or_default();
                on_progress(Progress::Sifted { files: scanned.files, all_files: self.all_files, tests: scanned.tests });
            }
        })?;
        // A proof's runner would clash with what their global set-up holds.
        self.idle.retain(|sifter| !sifter.has_global_setup());
        Ok(leads)
    }

    /// A file that is in several of its runner's projects has so far run in the first.
    fn add_other_projects(&mut self, batch: &Batch, sifter: &Sifter) {
        let others = sifter.projects_of(&batch.files[0]).into_iter().skip(1).filter(|_| batch.launch.project.is_none());
        for project in others {
            let launch = Arc::new(Launch { project: Some(project), ..(*batch.launch).clone() });
            let place = self.waiting.iter().rposition(|it| it.launch == launch).map_or(self.waiting.len(), |at| at + 1);
            self.waiting.insert(place, Batch { launch, ..batch.clone() });
            self.all_files += 1;
        }
    }

    /// Each launch may have a global set-up of its own, so two never run at once.
    fn next_beside(&mut self, running: &[Batch]) -> Option<&Batch> {
        let next = self.waiting.front()?;
        let Some(other) = running.first() else { return Some(next) };
        let has_room = running.len() < self.width.unwrap_or(1) && next.launch.is_parallel;
        if other.launch != next.launch {
            self.width = None;
        }
        (has_room && other.launch == next.launch).then_some(next)
    }

    fn terms(&self, Batch { launch, depth, .. }: &Batch, sifter: &Sifter, busy_factor: f64) -> Terms<'a> {
        Terms {
            runner: launch.runner,
            mode: self.options.mode(),
            depth: *depth,
            is_edited: self.is_edited,
            min_margin: self.options.scan.min_margin.unwrap_or(MOST_LATENT_SLOWDOWN),
            has_fast_clock: sifter.has_fast_clock(launch),
            busy_factor,
            now: now(),
            local_zone: TimeZone::system(),
            inherited_zone: inherited_zone(launch),
            entropy: fastrand::u64(..),
        }
    }

    fn record(
        &mut self,
        batch: Batch,
        sifted: Sifted,
        ending: Result<()>,
        unsupported: Option<String>,
        account: &mut Account,
    ) {
        account.margins.extend(sifted.margins);
        let scanned = account.scanned.get_or_insert_default();
        scanned.trials += sifted.rounds;
        if let [(TestId { name, file, .. }, act), others @ ..] = &sifted.barred[..] {
            let others =
                if others.is_empty() { String::new() } else { format!(" and {}", count(others.len(), "more test")) };
            account
                .notes
                .push(format!("Other dates were not tried for \"{name}\" of {file}{others}: {}", stopped_harm(act)));
        }
        match (ending, &batch.files[..]) {
            (Ok(()), [file]) if unsupported.is_some() => {
                self.all_files -= 1;
                match unsupported.unwrap_or_default() {
                    reason if batch.is_named => {
                        account.undiagnosed.push(Undiagnosed::of_file(file.clone(), &format!("it {reason}")))
                    }
                    reason => self.unsupported.push((file.clone(), reason)),
                }
            }
            (Ok(()), [file]) if batch.is_named && sifted.tests == 0 && sifted.unrun.is_empty() => {
                let reason = "it has no test that runs. The runner's configuration may leave it out.";
                account.undiagnosed.push(Undiagnosed::of_file(file.clone(), reason));
            }
            (Ok(()), files) => {
                let left_out = if sifted.tests == 0 { files.len() as u32 } else { 0 };
                scanned.files += files.len() as u32 - left_out;
                scanned.tests += sifted.tests;
                self.all_files -= left_out;
                account
                    .undiagnosed
                    .extend(sifted.unrun.iter().map(|(test, reason)| Undiagnosed::of_test(test, reason)));
                account.undiagnosed.extend(files.iter().filter_map(|file| focused(file, &batch.launch)));
            }
            (Err(Error::Interrupted), _) => self.waiting.push_front(batch),
            (Err(error), [file]) => account.undiagnosed.push(Undiagnosed::of_file(file.clone(), &error.to_string())),
            // One file that does not load must not cost the others.
            (Err(_), files) => {
                for half in files.chunks(files.len().div_ceil(2)).rev() {
                    self.waiting.push_front(Batch { files: half.to_vec(), ..batch.clone() });
                }
            }
        }
    }

    /// Notes the files that no hook can follow. They fail a gate, and a whole scan that has no others.
    pub fn account_for_unsupported(&self, account: &mut Account, is_gate: bool) {
        let Some((file, reason)) = self.unsupported.first() else { return };
        if is_gate || account.shard.is_none() && account.scanned.unwrap_or_default().tests == 0 {
            let way_out = if is_gate { NAME_THE_REST } else { "" };
            let left = self
                .unsupported
                .iter()
                .map(|(file, reason)| Undiagnosed::of_file(file.clone(), &format!("it {reason}{way_out}")));
            return account.undiagnosed.extend(left);
        }
        account.notes.push(format!("Left out: {}. For one, {file} {reason}", count(self.unsupported.len(), "file")));
    }

    pub fn is_done(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Ends the runners, which may hold what another run of the test script has replaced.
    pub fn retire(&mut self) {
        self.idle.clear();
    }

    /// Ends the runners.
    pub fn unreached(self) -> impl Iterator<Item = String> + use<> {
        self.waiting.into_iter().flat_map(|batch| batch.files)
    }
}

/// The runner hides the tests beside a focused one, so they have not been checked.
fn focused(file: &str, launch: &Launch) -> Option<Undiagnosed> {
    let obeys = launch.runner.profile().npm.is_some() || launch.node_args.iter().any(|it| it == "--test-only");
    let line = project::focused_line(&project::read_text(&launch.root.join(file)).filter(|_| obeys)?)?;
    let reason = format!("line {line} focuses on one test or suite, so the others do not run. Remove its `only`.");
    Some(Undiagnosed::of_file(file.to_owned(), &reason))
}
