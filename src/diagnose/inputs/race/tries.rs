//! Which schedules to try: on this machine or the prompt one, and to make the test fail or pass.

use fastrand::Rng;

use super::points::{Point, points};
use super::schedules::{self, Family, Licence, Schedule, interleaved};
use crate::diagnose::{Budget, Evidence, Experiment, Seen, Tendency};
use crate::model::{Delay, DelayKind, Pace, Setting, Source};

/// Above this failure rate, a schedule's effect on a real machine cannot be told from luck in a few runs.
const RARELY: f64 = 0.6;
/// Makes a second of the usual delay in a browser.
const LENGTHENING_MS: u32 = 750;

/// A schedule to try, and the half that it would be paired with.
#[derive(Clone)]
pub struct Try {
    pub schedule: Schedule,
    pub is_prompt: bool,
    pub wanted: Seen,
    pub other: Setting,
}

pub struct Chooser<'a> {
    pub evidence: &'a Evidence<'a>,
    /// It has been run.
    pub prompt: &'a Setting,
    pub budget: Budget,
    pub is_rival: bool,
}

impl Chooser<'_> {
    /// Exact, so it goes before delays that would fail a test that is failing anyway.
    pub fn early_timers(&self) -> Option<Experiment> {
        let is_timed =
            [Source::Clock, Source::Stopwatch].into_iter().any(|source| self.evidence.facts().touches(source));
        let has_timer = self.points(true).iter().any(|it| it.has_ended && it.site.source == Source::Timer);
        let early = Setting { pace: Some(Pace::Early), ..self.prompt.clone() };
        (is_timed
            && has_timer
            && !self.evidence.has_browser()
            && self.evidence.latest(self.prompt) == Some(Seen::Passed))
        .then(|| Experiment::when(&early, Seen::Failed, 1, [Experiment::confirm(&early, self.prompt)]))
    }

    pub fn first_tries(&self) -> Vec<Try> {
        self.tries_in(self.hands())
    }

    /// For a lead whose proof has just failed. A browser that is cold or busy may have outlasted its delays.
    pub fn lengthened(&self, lead: Try) -> Option<Try> {
        let narrowed = self.evidence.entries().iter().rfind(|entry| entry.seen == Seen::Failed)?.setting.delays();
        let are_late = !narrowed.is_empty() && narrowed.iter().all(|delay| delay.kind == DelayKind::Late);
        let delays = narrowed.iter().map(|delay| Delay { ms: delay.ms + LENGTHENING_MS, ..delay.clone() }).collect();
        (self.evidence.has_browser() && lead.wanted == Seen::Failed && are_late)
            .then_some(Try { schedule: Schedule { delays, ..lead.schedule }, ..lead })
    }

    /// So that every kind of delay gets its share of one turn.
    fn hands(&self) -> usize {
        (self.budget.schedules as usize / 6).max(2)
    }

    fn tries_in(&self, hands: usize) -> Vec<Try> {
        let (on_prompt, on_real, hands) = (self.points(true), self.points(false), Some(hands));
        let (licence, unheld) = (licence(self.evidence), Setting { pace: None, ..self.prompt.clone() });
        let passes_by_itself = self.evidence.tendency() == Tendency::Passes;
        let failing_on =
            |is_prompt, families: &[Family], other: &Setting| tries(families, hands, is_prompt, Seen::Failed, other);
        let slices = || failing_on(true, &[Family::time_slices(&on_prompt)], self.prompt);
        match self.evidence.latest(self.prompt) {
            Some(Seen::Passed) if passes_by_itself => {
                let mut all = failing_on(false, &Family::all(&on_real, licence), self.prompt);
                slices().into_iter().enumerate().for_each(|(n, it)| all.insert(all.len().min(4 * n + 2), it));
                self.with_landings(all)
            }
            // Where it fails anyway any delay looks guilty. Only with the rest prompt does one show its own effect.
            Some(Seen::Passed) => {
                let mut families = Family::all(&on_prompt, licence);
                families.push(Family::time_slices(&on_prompt));
                let mut all = failing_on(true, &families, self.prompt);
                if self.evidence.natural().failure_rate() < RARELY {
                    // Work that a library leaves for later, as React does, is put off only on a real machine.
                    let on_real = failing_on(false, &Family::against_tasks(&on_real), self.prompt);
                    on_real.into_iter().enumerate().for_each(|(n, it)| all.insert(all.len().min(2 * n), it));
                }
                self.with_landings(all)
            }
            _ if self.is_rival && !passes_by_itself => Vec::new(),
            seen => {
                // Some tests pass only because the machine is slow. With no failure to match, it must be by a hair,
                // and not the doing of the prompt machine's stopped clock.
                let reads_clock = on_prompt
                    .iter()
                    .any(|it| matches!(it.site.source, Source::Clock | Source::Stopwatch) && it.site.library.is_none());
                let families = match licence {
                    _ if seen != Some(Seen::Failed) => Vec::new(),
                    Licence::Matching => Family::all(&on_prompt, Licence::Latent),
                    Licence::Latent => Vec::from_iter((!reads_clock).then(|| Family::brief_turns(&on_prompt))),
                };
                let mut all = tries(&families, hands, true, Seen::Passed, self.prompt);
                if passes_by_itself {
                    // If it also fails by itself, an undelayed run is a poor passing half.
                    let at = if self.evidence.natural().has_failed() { all.len() } else { 0 };
                    // A page's requests are held through a route, as on the prompt machine. That turns its cache off.
                    let points = Vec::from_iter(on_real.into_iter().filter(|it| it.site.source != Source::Request));
                    all.splice(at..at, failing_on(false, &Family::all(&points, licence), &unheld));
                }
                all
            }
        }
    }

    /// The window is too narrow to accuse a test that is not known to fail.
    fn with_landings(&self, mut all: Vec<Try>) -> Vec<Try> {
        if licence(self.evidence) == Licence::Matching {
            for (n, schedule) in schedules::landings(&self.points(true)).into_iter().enumerate() {
                let landing = Try { schedule, is_prompt: true, wanted: Seen::Failed, other: self.prompt.clone() };
                all.insert(all.len().min(3 * n + 1), landing);
            }
        }
        all
    }

    /// Less likely points. For a failure that is known to exist: the other machine, and then delays at random.
    pub fn further_tries(&self, rng: &mut Rng) -> Vec<Try> {
        if licence(self.evidence) == Licence::Latent || self.evidence.latest(self.prompt) != Some(Seen::Passed) {
            let tried: Vec<_> = self.evidence.entries().iter().flat_map(|it| it.setting.delays()).collect();
            let mut all = self.tries_in(2 * self.hands());
            all.retain(|it| it.schedule.delays.iter().any(|delay| !tried.contains(delay)));
            return all;
        }
        let (on_prompt, on_real) = (self.points(true), self.points(false));
        let (prompt_families, real_families) =
            (Family::all(&on_prompt, Licence::Matching), Family::all(&on_real, Licence::Matching));
        let passes_by_itself = self.evidence.tendency() == Tendency::Passes;
        let mut all = match passes_by_itself {
            true => tries(&prompt_families, Some(self.hands()), true, Seen::Failed, self.prompt),
            false => tries(&real_families, None, false, Seen::Failed, self.prompt),
        };
        all.truncate(self.budget.draws as usize / 2);
        let (families, count) =
            if passes_by_itself { (real_families, on_real.len()) } else { (prompt_families, on_prompt.len()) };
        for _ in 0..(4 * count).min(self.budget.draws as usize / 2) {
            let schedule = schedules::random(&families, rng);
            all.push(Try { schedule, is_prompt: !passes_by_itself, wanted: Seen::Failed, other: self.prompt.clone() });
        }
        all
    }

    /// Those of the prompt run or, for a real machine, of the probe and then any that only the prompt run reached.
    fn points(&self, is_prompt: bool) -> Vec<Point> {
        let failure = self
            .evidence
            .last_failure()
            .filter(|_| self.evidence.natural().has_failed())
            .and_then(|it| it.position.as_ref());
        let in_context = self
            .evidence
            .entries()
            .iter()
            .filter(|it| it.setting.order == self.prompt.order && it.outcome.status.counts());
        let probe = in_context
            .clone()
            .rfind(|it| !is_prompt && it.setting.pace.is_none() && !it.outcome.trace.moments.is_empty());
        let mut all: Vec<Point> = Vec::new();
        for entry in probe.into_iter().chain(in_context.clone().rfind(|it| it.setting == *self.prompt)) {
            let new = points(&entry.outcome.trace, failure).into_iter();
            all.extend(Vec::from_iter(new.filter(|point| all.iter().all(|known| known.call != point.call))));
        }
        all
    }
}

fn licence(evidence: &Evidence) -> Licence {
    if evidence.natural().knows_a_failure() { Licence::Matching } else { Licence::Latent }
}

fn tries(families: &[Family], hands: Option<usize>, is_prompt: bool, wanted: Seen, other: &Setting) -> Vec<Try> {
    let schedules = interleaved(families, hands).into_iter();
    schedules.map(|schedule| Try { schedule, is_prompt, wanted, other: other.clone() }).collect()
}
