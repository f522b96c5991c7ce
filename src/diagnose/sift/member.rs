//! A test that has passed a sift's probe: what it touches, and what it has cost.

use std::time::Duration;

use super::terms::{Round, Terms};
use crate::diagnose::search::hold::brief_schedules;
use crate::diagnose::search::leftovers::LINGER_MS;
use crate::diagnose::{Outcome, Status};
use crate::model::{CallSite, Delay, Source, TestId, Thrown, Trace};

/// A test joins no further round once it has taken this many times its probe's time.
const COST_FACTOR: u32 = 6;
/// One that fails at this many shifted instants, and passes at none, compares the clock with another.
const MOST_STRIKES: u32 = 4;
/// One this quick joins a round that has nothing for it, since another test's draw may break it.
const QUICK: Duration = Duration::from_millis(5);

pub struct Member {
    pub test: TestId,
    pub trace: Trace,
    /// As on the idle machine.
    pub duration: Duration,
    pub schedules: Vec<Vec<Delay>>,
    pub is_lead: bool,
    /// It tried to do harm under a shifted date, and gets no other.
    pub is_barred: bool,
    allowance: Duration,
    shifts: Shifts,
}

/// How it has fared at shifted instants.
enum Shifts {
    Untried,
    Passed,
    OnlyFailed(Thrown, u32),
}

impl Member {
    /// `share` is the time that it may take, however quick it is.
    pub fn new(test: TestId, Outcome { trace, duration, .. }: Outcome, share: Duration, terms: &Terms) -> Self {
        let duration = duration.div_f64(terms.busy_factor);
        let (allowance, schedules) = ((duration * (COST_FACTOR - 1)).max(share), brief_schedules(&trace));
        Self { test, trace, duration, schedules, is_lead: false, is_barred: false, allowance, shifts: Shifts::Untried }
    }

    pub fn touches(&self, source: Source) -> bool {
        self.trace.sites.iter().any(|site| site.source == source)
    }

    pub fn reads_time(&self) -> bool {
        self.touches(Source::Clock) || self.touches(Source::Stopwatch)
    }

    /// Whether it meets something that no control holds, which only more runs can vary.
    pub fn reaches_outside(&self) -> bool {
        self.may_leave_state() || !self.trace.reads.is_empty() || !self.trace.misses.is_empty()
    }

    pub fn may_leave_state(&self) -> bool {
        let Trace { writes, deletes, connections, programs, .. } = &self.trace;
        [writes, deletes, connections, programs].iter().any(|list| !list.is_empty())
    }

    pub fn is_quick(&self) -> bool {
        self.duration < QUICK
    }

    pub fn can_afford(&self) -> bool {
        !self.allowance.is_zero() || self.is_in_doubt()
    }

    /// It has failed at shifted instants, and one that passes would make it a lead.
    pub fn is_in_doubt(&self) -> bool {
        !self.is_barred && matches!(self.shifts, Shifts::OnlyFailed(_, ..MOST_STRIKES))
    }

    pub fn bears_a_shift(&self) -> bool {
        !self.is_barred && !matches!(self.shifts, Shifts::OnlyFailed(_, MOST_STRIKES..))
    }

    /// How long the work that it leaves takes to end, of that which ends soon.
    pub fn leftover_ms(&self) -> Option<u32> {
        let own = self.trace.leftovers.iter().filter(|call| self.trace.has_call(call));
        let delays = own.map(|call| self.trace.timers.iter().find(|it| it.call == *call).map_or(0, |timer| timer.ms));
        delays.filter(|&ms| ms <= LINGER_MS).max()
    }

    pub fn leaves(&self, site: &CallSite) -> bool {
        self.trace.leftovers.iter().any(|call| call.site() == site.id && self.trace.has_call(call))
    }

    /// Returns its failure, if that makes it a lead.
    pub fn learn(&mut self, Round { setting, .. }: &Round, outcome: Outcome, terms: &Terms) -> Option<Thrown> {
        self.allowance = self.allowance.saturating_sub(outcome.duration.div_f64(terms.busy_factor));
        let is_shifted = setting.clock.is_some() && self.touches(Source::Clock);
        let is_timeout = |failure: &Thrown| match outcome.trace.idle_ms {
            Some(_) => outcome.trace.was_cut_short(failure, setting),
            None => terms.runner.profile().is_timeout(failure),
        };
        let failure = match (outcome.status, &mut self.shifts) {
            (Status::Passed, shifts) if is_shifted => match std::mem::replace(shifts, Shifts::Passed) {
                Shifts::OnlyFailed(failure, _) => failure,
                _ => return None,
            },
            (Status::Passed | Status::Void(_), _) => return None,
            (Status::Failed(failure), _) if setting.pace.is_some() && is_timeout(&failure) => {
                self.allowance = Duration::ZERO;
                return None;
            }
            (Status::Failed(failure), shifts @ Shifts::Untried) if is_shifted => {
                *shifts = Shifts::OnlyFailed(failure, 1);
                return None;
            }
            (Status::Failed(_), Shifts::OnlyFailed(_, strikes)) if is_shifted => {
                *strikes += 1;
                return None;
            }
            (Status::Failed(failure), _) => failure,
        };
        self.is_lead = true;
        Some(failure)
    }
}
