//! Which schedules to try: on this machine or the prompt one, and to make the test fail or pass.

use std::time::Duration;

use fastrand::Rng;

use super::points::{Point, points};
use super::schedules::{self, Family, Licence, Schedule, interleaved};
use crate::diagnose::budget::Budget;
use crate::diagnose::evidence::{Evidence, Seen, Tendency};
use crate::model::{DelayKind, Pace, Setting, Source};

/// Above this failure rate, a schedule's effect on a real machine cannot be told from luck in a few runs.
const RARELY: f64 = 0.6;

/// A schedule to try, and the outcome that would make it a lead.
#[derive(Clone)]
pub struct Try {
    pub schedule: Schedule,
    pub is_prompt: bool,
    pub wanted: Seen,
}

/// It gives the same tries in every turn, so it goes by the first runs of each kind.
pub struct Chooser<'a> {
    pub evidence: &'a Evidence<'a>,
    /// It has been run.
    pub prompt: &'a Setting,
    pub budget: Budget,
}

impl Chooser<'_> {
    /// For a test that may measure a timer by the clock.
    pub fn early_timers(&self) -> Option<Setting> {
        let points = self.points(true);
        let has_timer = points.iter().any(|it| it.has_ended && it.site.source == Source::Timer);
        let is_timed = points.iter().any(|it| it.site.reads_time() && !it.site.is_of_ui_library());
        (is_timed
            && has_timer
            && !self.evidence.seeks_a_timeout()
            && !self.evidence.facts().drives_a_page()
            && self.on_time() == Seen::Passed)
            .then(|| Setting { pace: Some(Pace::Early), ..self.prompt.clone() })
    }

    /// The likely ones, then the rest, and whether even those leave some out.
    pub fn tries(&self) -> (Vec<Try>, Vec<Try>, bool) {
        let mut likely = self.with_long_holds(self.tries_in(self.hands()));
        likely.retain(|it| self.leaves_time(&it.schedule));
        let mut further = likely.split_off(likely.len().min(self.budget.schedules as usize));
        further.extend(self.further_tries(&likely).into_iter().filter(|it| self.leaves_time(&it.schedule)));
        let most = if self.evidence.sought().is_some() { self.budget.draws } else { self.budget.schedules } as usize;
        let is_cut_short = further.len() > most;
        further.truncate(most);
        (likely, further, is_cut_short)
    }

    fn on_time(&self) -> Seen {
        self.evidence.runs_of(self.prompt).map(|it| it.seen).find(|&seen| seen != Seen::Other).unwrap_or(Seen::Other)
    }

    /// So that every kind of delay gets its share of one turn.
    fn hands(&self) -> usize {
        (self.budget.schedules as usize / 6).max(2)
    }

    fn tries_in(&self, hands: usize) -> Vec<Try> {
        let (on_prompt, on_real, hands) = (self.points(true), self.points(false), Some(hands));
        let licence = licence(self.evidence);
        let passes_by_itself = self.evidence.tendency() == Tendency::Passes;
        let failing_on = |is_prompt, families: &[Family]| tries(families, hands, is_prompt, Seen::Failed);
        let slices = || failing_on(true, &[Family::time_slices(&on_prompt)]);
        match self.on_time() {
            Seen::Passed if passes_by_itself => {
                let mut all = failing_on(false, &Family::all(&on_real, licence));
                slices().into_iter().enumerate().for_each(|(n, it)| all.insert(all.len().min(4 * n + 2), it));
                self.with_landings(all)
            }
            // Where it fails anyway any delay looks guilty. Only with the rest prompt does one show its own effect.
            Seen::Passed => {
                let mut families = Family::all(&on_prompt, licence);
                families.push(Family::time_slices(&on_prompt));
                let mut all = failing_on(true, &families);
                if self.evidence.failure_rate() < RARELY {
                    // Work that a library leaves for later, as React does, is put off only on a real machine.
                    let on_real = failing_on(false, &Family::against_tasks(&on_real));
                    on_real.into_iter().enumerate().for_each(|(n, it)| all.insert(all.len().min(2 * n), it));
                }
                self.with_landings(all)
            }
            seen => {
                // Some tests pass only because the machine is slow. With no failure to match, it must be by a hair,
                // and not the doing of the prompt machine's stopped clock.
                let reads_clock = on_prompt.iter().any(|it| it.site.reads_time() && it.site.library.is_none());
                let families = match licence {
                    _ if seen != Seen::Failed => Vec::new(),
                    Licence::Matching => Family::all(&on_prompt, Licence::Latent),
                    Licence::Latent => Vec::from_iter((!reads_clock).then(|| Family::brief_turns(&on_prompt))),
                };
                let mut all = tries(&families, hands, true, Seen::Passed);
                if passes_by_itself {
                    // A known failure has just been reproduced, so that lead goes first.
                    let at = if licence == Licence::Matching { all.len() } else { 0 };
                    // A page's requests are held through a route, as on the prompt machine. That turns its cache off.
                    let points = Vec::from_iter(on_real.into_iter().filter(|it| it.site.source != Source::Request));
                    all.splice(at..at, failing_on(false, &Family::all(&points, licence)));
                }
                all
            }
        }
    }

    /// They would accuse a test that is not known to fail. A hang needs its event to come and go, so there they go first,
    /// with the other late work.
    fn with_long_holds(&self, mut all: Vec<Try>) -> Vec<Try> {
        let it = self.evidence;
        if it.sought().is_none() || it.facts().drives_a_page() || it.tendency() != Tendency::Passes {
            return all;
        }
        let points = self.points(false);
        let failing = |schedule| Try { schedule, is_prompt: false, wanted: Seen::Failed };
        if it.seeks_a_timeout() {
            all.sort_by_key(|it| it.schedule.delays.iter().all(|delay| delay.kind != DelayKind::Late));
        }
        let (first, step) = if it.seeks_a_timeout() { (0, 2) } else { (3, 3) };
        for (n, schedule) in schedules::long_holds(&points).into_iter().enumerate() {
            all.insert(all.len().min(first + step * n), failing(schedule));
        }
        // Last, since it names no line.
        all.push(failing(schedules::thread_pool(&points)));
        all
    }

    /// Delays that use the limit up time any test out. A hang has time to spare.
    fn leaves_time(&self, schedule: &Schedule) -> bool {
        let delayed = Duration::from_millis(schedule.delays.iter().map(|delay| u64::from(delay.ms)).sum());
        let limit = self.evidence.time_limit().filter(|_| self.evidence.seeks_a_timeout());
        limit.is_none_or(|limit| delayed + self.evidence.facts().passing_duration < limit / 4 * 3)
    }

    /// The window is too narrow to accuse a test that is not known to fail.
    fn with_landings(&self, mut all: Vec<Try>) -> Vec<Try> {
        if licence(self.evidence) == Licence::Matching {
            for (n, schedule) in schedules::landings(&self.points(true)).into_iter().enumerate() {
                let landing = Try { schedule, is_prompt: true, wanted: Seen::Failed };
                all.insert(all.len().min(3 * n + 1), landing);
            }
        }
        all
    }

    /// Less likely points. For a failure that is known to exist: the other machine and single delays, and then
    /// delays at random.
    fn further_tries(&self, likely: &[Try]) -> Vec<Try> {
        if licence(self.evidence) == Licence::Latent || self.on_time() != Seen::Passed {
            let tried = Vec::from_iter(likely.iter().flat_map(|it| &it.schedule.delays));
            let mut all = self.tries_in(2 * self.hands());
            all.retain(|it| it.schedule.delays.iter().any(|delay| !tried.contains(&delay)));
            return all;
        }
        let rng = &mut Rng::with_seed(self.evidence.subject.entropy);
        let (on_prompt, on_real) = (self.points(true), self.points(false));
        let (prompt_families, real_families) =
            (Family::all(&on_prompt, Licence::Matching), Family::all(&on_real, Licence::Matching));
        let passes_by_itself = self.evidence.tendency() == Tendency::Passes;
        let on_time = tries(&prompt_families, passes_by_itself.then(|| self.hands()), true, Seen::Failed);
        let singly = tries(&real_families, None, false, Seen::Failed);
        let mut all = schedules::round_robin([on_time, singly]);
        all.truncate(self.budget.draws as usize / 2);
        let (families, count) =
            if passes_by_itself { (real_families, on_real.len()) } else { (prompt_families, on_prompt.len()) };
        for _ in 0..(4 * count).min(self.budget.draws as usize / 2) {
            let schedule = schedules::random(&families, rng);
            all.push(Try { schedule, is_prompt: !passes_by_itself, wanted: Seen::Failed });
        }
        all
    }

    /// Those of the prompt run or, for a real machine, of the probe and then any that only the prompt run reached.
    fn points(&self, is_prompt: bool) -> Vec<Point> {
        let failure = self.evidence.sought().and_then(|it| it.error.position.as_ref());
        let traced = || {
            self.evidence
                .entries()
                .iter()
                .filter(|it| it.setting().order == self.prompt.order && !it.outcome.trace.moments.is_empty())
        };
        // A run that passed has gone furthest.
        let best = |is_wanted: &dyn Fn(&Setting) -> bool| {
            traced().filter(|it| is_wanted(it.setting())).min_by_key(|it| it.seen as u8)
        };
        let probe = best(&|it| !is_prompt && it.pace.is_none() && it.linger.is_none());
        let mut all: Vec<Point> = Vec::new();
        for entry in probe.into_iter().chain(best(&|it| it == self.prompt)) {
            let new = points(&entry.outcome.trace, failure).into_iter();
            all.extend(Vec::from_iter(new.filter(|point| all.iter().all(|known| known.call != point.call))));
        }
        all
    }
}

fn licence(evidence: &Evidence) -> Licence {
    if evidence.sought().is_some() { Licence::Matching } else { Licence::Latent }
}

fn tries(families: &[Family], hands: Option<usize>, is_prompt: bool, wanted: Seen) -> Vec<Try> {
    let schedules = interleaved(families, hands).into_iter();
    schedules.map(|schedule| Try { schedule, is_prompt, wanted }).collect()
}
