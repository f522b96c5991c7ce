//! A sift's rounds for real: one pool serves batch after batch of files.

use std::time::{Duration, Instant};

use super::pool::Pool;
use super::protocol::Plan;
use super::shortcuts::Shortcut;
use super::supervise::HangLimit;
use super::{Expect, command, listing, pool_for};
use crate::diagnose::Outcome;
use crate::diagnose::sift::{Round, Rounds};
use crate::model::{Error, Options, Order, Result, TestId};
use crate::process::Host;
use crate::runners::Launch;

/// After this many batches in a row that could not be forked, the reason is the project's and not a file's.
const MOST_REFUSALS: u32 = 2;

pub struct Sifter<'a> {
    pool: Pool,
    options: &'a Options,
    may_fork: bool,
    refusals: u32,
    /// Why the latest batch's file is out of the hooks' reach.
    pub unsupported: Option<String>,
}

pub struct BatchRounds<'a, 'b> {
    sifter: &'b mut Sifter<'a>,
    launch: &'b Launch,
    files: &'b [String],
    coming: &'b [String],
    started: Instant,
}

impl<'a> Sifter<'a> {
    pub fn new(options: &'a Options, host: &Host, deadline: Instant) -> Result<Self> {
        let mut pool = pool_for(options, host, Instant::now(), Expect::Many)?;
        (pool.limits.deadline, pool.runs_many_tests) = (deadline, true);
        Ok(Self { may_fork: pool.forks, pool, options, refusals: 0, unsupported: None })
    }

    /// Whether a second runner would clash with this one.
    pub fn has_global_setup(&self) -> bool {
        self.pool.has_global_setup
    }

    pub fn has_fast_clock(&self, launch: &Launch) -> bool {
        self.pool.may_use(Shortcut::FastClock) && !launch.runner.profile().has_browser()
    }

    /// The runner's projects that have the file, if several do.
    pub fn projects_of(&self, file: &str) -> Vec<String> {
        self.pool.projects.get(file).cloned().unwrap_or_default()
    }

    /// `coming` holds the files, and those that the same runner will be given next.
    pub fn open<'b>(
        &'b mut self,
        launch: &'b Launch,
        files: &'b [String],
        coming: &'b [String],
    ) -> BatchRounds<'a, 'b> {
        self.refusals = if self.pool.forks { 0 } else { self.refusals + 1 };
        self.pool.forks = self.may_fork && self.refusals < MOST_REFUSALS;
        self.pool.limits.hang =
            self.options.timeout.map_or(HangLimit::AtLeast(super::FIRST_HANG_LIMIT), HangLimit::Exactly);
        BatchRounds { sifter: self, launch, files, coming, started: Instant::now() }
    }
}

impl Rounds for BatchRounds<'_, '_> {
    fn run(&mut self, Round { setting, schedules, is_probe }: &Round) -> Result<Vec<(TestId, Outcome)>> {
        let Sifter { pool, options, unsupported, .. } = &mut *self.sifter;
        let _background = command::reset_outside_state(options, &pool.limits)?;
        let chosen = match &setting.order {
            Order::After { tests } => Some(Vec::from_iter(tests.iter().cloned().map(TestId::from))),
            _ => None,
        };
        let plan = Plan {
            files: self.files.to_vec(),
            target: chosen.as_ref().and_then(|tests| tests.last().cloned()).filter(|_| setting.linger.is_some()),
            setting: setting.clone(),
            probe: *is_probe,
            lists: *is_probe,
            round: Some(schedules.clone()),
            ..Plan::default()
        };
        let transcript = match (&chosen, setting.linger) {
            (None, _) => listing::load(pool, self.launch, self.coming, plan)?,
            (_, None) => pool.execute(self.launch, self.coming, plan)?,
            _ => pool.execute_unforked(self.launch, self.coming, plan)?,
        };
        tracing::debug!(files = ?self.files, tests = chosen.as_ref().map(Vec::len), took = ?self.started.elapsed(), "a round");
        unsupported.clone_from(&transcript.unsupported);
        let tests = match (chosen, &transcript.listed, &transcript.unloadable) {
            (Some(tests), ..) => tests,
            (None, Some(listed), None) => listed.iter().filter(|it| !it.skipped).map(|it| it.id.clone()).collect(),
            _ if !transcript.is_loaded && listing::is_left_out(self.launch, &transcript) => Vec::new(),
            _ => return Err(Error::new(transcript.fault())),
        };
        Ok(transcript.outcomes_of(tests, pool.allows_remote()))
    }

    fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }
}
