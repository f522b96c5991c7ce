//! The ways to give each plan fresh state, behind one trait.

use super::protocol::Plan;
use super::supervise::{Limits, supervise};
use super::transcript::{Ending, Transcript};
use super::worker::{TEARDOWN_TIME, Worker};
use crate::model::Result;
use crate::process::GRACE;
use crate::runners::Isolation;

/// Dropping one ends its workers.
pub trait Isolator: Send {
    fn execute(&mut self, plan: &Plan, terms: &Terms) -> Result<Transcript>;

    /// Whether the next plan would run in a process that has run another.
    fn is_warm(&self) -> bool;
}

/// What one plan is carried out with.
pub struct Terms<'a> {
    pub start: &'a dyn Fn() -> Result<Worker>,
    pub limits: &'a Limits,
    pub spares: Spares,
}

/// Processes that are started ahead of their plans.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spares {
    pub count: usize,
    /// The target is sensitive to their load, so they wait while it runs.
    pub must_be_quiet: bool,
}

pub fn isolator(isolation: Isolation) -> Box<dyn Isolator> {
    if isolation.is_warm() { Box::new(Restarting(Warm(None))) } else { Box::new(Fresh(Vec::new())) }
}

/// One worker serves plan after plan, for as long as it says that it can.
struct Warm(Option<Worker>);

impl Isolator for Warm {
    fn execute(&mut self, plan: &Plan, terms: &Terms) -> Result<Transcript> {
        let mut worker = self.0.take().map_or_else(terms.start, Ok)?;
        let transcript = supervise(&mut worker, plan, terms.limits, &[]);
        match transcript.as_ref().map(|transcript| transcript.ending) {
            Ok(Some(Ending::Done { reusable: true })) => self.0 = Some(worker),
            Ok(_) => worker.stop(TEARDOWN_TIME),
            Err(_) => worker.stop(GRACE),
        }
        transcript
    }

    fn is_warm(&self) -> bool {
        self.0.is_some()
    }
}

impl Drop for Warm {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|worker| worker.stop(TEARDOWN_TIME));
    }
}

/// Each plan gets a worker of its own. These are the spares, oldest first.
struct Fresh(Vec<Worker>);

impl Isolator for Fresh {
    fn execute(&mut self, plan: &Plan, terms: &Terms) -> Result<Transcript> {
        while self.0.len() <= terms.spares.count {
            self.0.push((terms.start)()?);
        }
        let mut worker = self.0.remove(0);
        supervise(&mut worker, plan, terms.limits, if terms.spares.must_be_quiet { &self.0 } else { &[] })
    }

    fn is_warm(&self) -> bool {
        false
    }
}

/// Tries again when what the last plan left behind ended the worker before this one ran anything.
struct Restarting<I>(I);

impl<I: Isolator> Isolator for Restarting<I> {
    fn execute(&mut self, plan: &Plan, terms: &Terms) -> Result<Transcript> {
        let was_warm = self.0.is_warm();
        let transcript = self.0.execute(plan, terms)?;
        if was_warm && transcript.has_died_waiting() { self.0.execute(plan, terms) } else { Ok(transcript) }
    }

    fn is_warm(&self) -> bool {
        self.0.is_warm()
    }
}
