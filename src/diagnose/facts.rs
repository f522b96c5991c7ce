//! What the traces of many runs say about the test.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use super::trials::{Outcome, Status};
use crate::model::{
    CallId, CallSite, ClockRead, Neighbour, Observed, Pace, Position, Setting, Source, Timer, Trace, Waits,
};

/// A judgement: for delays this much shorter than a timeout to trip it, the test must have used most of it already.
const AMPLE_FACTOR: u32 = 4;
/// Of each sort, in a diagnosis.
const MOST_TIMERS: usize = 30;

#[derive(Debug, Default)]
pub struct Facts {
    pub sites: Vec<CallSite>,
    /// Each with the shortest gap seen.
    pub clock_reads: Vec<ClockRead>,
    pub neighbour_sources: Vec<Source>,
    pub unsettled: Vec<Neighbour>,
    /// The `TZ` variable, when no zone was held.
    pub zone: Option<String>,
    /// The target's longest time when nothing slowed it.
    pub duration: Duration,
    /// The same, of runs that passed.
    pub passing_duration: Duration,
    /// The runner's limit for it.
    pub timeout: Option<Duration>,
    /// For each timer site and delay in a passing run, the most times that it fired in one.
    passing_timers: HashMap<(String, u32), u32>,
    /// The timer sites of which one has fired, or was set for longer than a moment.
    lasting_timers: HashSet<String>,
    /// For a call that a helper such as `sleep` made, the line that called the helper.
    callers: HashMap<CallId, Position>,
    observed: Observed,
}

fn add_new<T: PartialEq + Clone>(known: &mut Vec<T>, seen: &[T]) {
    for item in seen {
        if !known.contains(item) {
            known.push(item.clone());
        }
    }
}

/// How many times each timer site fired, by delay. An interval is one call, so its ends are counted.
fn firings(trace: &Trace) -> HashMap<(String, u32), u32> {
    let mut ends: HashMap<&CallId, u32> = HashMap::new();
    trace.moments.iter().filter(|moment| moment.is_end).for_each(|moment| *ends.entry(&moment.call).or_default() += 1);
    let mut firings = HashMap::new();
    for timer in &trace.timers {
        let times = if timer.fired { ends.get(&timer.call).copied().unwrap_or(1) } else { 0 };
        *firings.entry((timer.call.site().to_owned(), timer.ms)).or_default() += times;
    }
    firings
}

/// Whether a run waited and gave up, going by one that passed: a timer fired that that one cleared, or a poll went on.
pub fn is_own_timeout(passed: &Outcome, failed: &Outcome) -> bool {
    let mut facts = Facts::default();
    facts.learn(&Setting::default(), passed);
    facts.has_polled_longer(&failed.trace)
}

impl Facts {
    pub fn learn(&mut self, setting: &Setting, Outcome { trace, status, duration, .. }: &Outcome) {
        for site in &trace.sites {
            match self.sites.iter_mut().find(|known| known.id == site.id) {
                Some(known) => known.position = site.position.clone().or(known.position.take()),
                None => self.sites.push(site.clone()),
            }
        }
        if setting.reads.is_none() {
            trace.clock_reads.iter().for_each(|read| self.learn_read(read));
        }
        if *status == Status::Passed {
            for (timer, times) in firings(trace) {
                let most = self.passing_timers.entry(timer).or_default();
                *most = times.max(*most);
            }
        }
        let lasting = trace.timers.iter().filter(|timer| timer.is_lasting());
        self.lasting_timers.extend(lasting.map(|timer| timer.call.site().to_owned()));
        let callers = trace.moments.iter().filter_map(|moment| Some((moment.call.clone(), moment.caller.clone()?)));
        self.callers.extend(callers);
        add_new(&mut self.neighbour_sources, &trace.neighbour_sources);
        add_new(&mut self.unsettled, &trace.unsettled);
        add_new(&mut self.observed.reads, &trace.reads);
        add_new(&mut self.observed.writes, &trace.writes);
        add_new(&mut self.observed.deletes, &trace.deletes);
        add_new(&mut self.observed.misses, &trace.misses);
        add_new(&mut self.observed.connections, &trace.connections);
        add_new(&mut self.observed.programs, &trace.programs);
        if setting.zone.is_none() {
            self.zone = self.zone.take().or(trace.zone.clone());
        }
        self.timeout = trace.timeout.filter(|_| setting.timeout_factor.is_none()).or(self.timeout);
        if setting.pace.is_none() {
            self.duration = self.duration.max(*duration);
        }
        if setting.pace.is_none() && *status == Status::Passed {
            self.passing_duration = self.passing_duration.max(*duration);
        }
    }

    fn learn_read(&mut self, read: &ClockRead) {
        match self.clock_reads.iter_mut().find(|known| known.call == read.call) {
            Some(known) => known.gap_ms = known.gap_ms.zip(read.gap_ms).map(|(a, b)| a.min(b)),
            None => self.clock_reads.push(read.clone()),
        }
    }

    pub fn touches(&self, source: Source) -> bool {
        self.sites.iter().any(|site| site.source == source)
    }

    /// Whether it waits for something that may be late.
    pub fn waits(&self) -> bool {
        self.sites.iter().any(|site| match site.source {
            // A library may set one as it loads, and clear it at once, only to see what it gets.
            Source::Timer => site.library.is_none() || self.lasting_timers.contains(&site.id),
            source => matches!(source, Source::Operation | Source::Action | Source::Frame),
        })
    }

    pub fn reads_time(&self) -> bool {
        self.touches(Source::Clock) || self.touches(Source::Stopwatch)
    }

    pub fn drives_a_page(&self) -> bool {
        self.touches(Source::Action)
    }

    pub fn sites_of(&self, source: Source) -> Vec<CallSite> {
        self.sites.iter().filter(|site| site.source == source).cloned().collect()
    }

    pub fn site_making(&self, call: &CallId) -> Option<CallSite> {
        let site = self.sites.iter().find(|site| site.id == call.site())?.clone();
        Some(CallSite { position: self.callers.get(call).cloned().or(site.position), ..site })
    }

    /// The site at the line that called its helper, if it is in one and only one line did.
    pub fn outside_its_helper(&self, site: CallSite) -> CallSite {
        let mut callers = self.callers.iter().filter(|(call, _)| call.site() == site.id).map(|(_, at)| at);
        let only = callers.next().filter(|first| callers.all(|other| other == *first)).cloned();
        CallSite { position: only.or(site.position), ..site }
    }

    /// Whether the test's own timeout fired, a timer that passing runs set but never let fire, because the setting left it
    /// too little time. One that is far longer than the delays waited for something that never came.
    pub fn has_guard_fired(&self, setting: &Setting, trace: &Trace) -> bool {
        let is_bounded = !setting.delays().is_empty() && !setting.pace.as_ref().is_some_and(Pace::is_prompt);
        let delayed_ms = setting.delayed_ms();
        let is_ample = |timer: &Timer| is_bounded && timer.ms > AMPLE_FACTOR * delayed_ms;
        self.fired_guards(trace).any(|timer| !is_ample(timer))
    }

    /// The timers that fired, of those that passing runs set but never let fire.
    pub fn fired_guards<'a>(&'a self, trace: &'a Trace) -> impl Iterator<Item = &'a Timer> {
        let is_guard = |timer: &Timer| self.passing_timers.get(&(timer.call.site().to_owned(), timer.ms)) == Some(&0);
        trace.timers.iter().filter(move |timer| timer.fired && is_guard(timer))
    }

    /// Whether a timer fired more often than in any passing run, as that of a poll that ran out does.
    pub fn has_polled_longer(&self, trace: &Trace) -> bool {
        firings(trace).iter().any(|(timer, &times)| times > self.passing_timers.get(timer).copied().unwrap_or(1))
    }

    /// The same, of the project's own timers alone.
    pub fn has_own_poll_run_out(&self, trace: &Trace) -> bool {
        let own =
            trace.timers.iter().filter(|it| self.sleeps().any(|(site, ms)| site.id == it.call.site() && ms == it.ms));
        self.has_polled_longer(&Trace {
            timers: own.cloned().collect(),
            moments: trace.moments.clone(),
            ..Trace::default()
        })
    }

    /// Those that the project set in a passing run, each with its length and whether it fired.
    pub fn own_timers(&self) -> impl Iterator<Item = (&CallSite, u32, bool)> {
        let own = |id: &String| self.sites.iter().find(|it| it.id == *id && it.library.is_none());
        self.passing_timers.iter().filter_map(move |((id, ms), times)| Some((own(id)?, *ms, *times > 0)))
    }

    pub fn sleeps(&self) -> impl Iterator<Item = (&CallSite, u32)> {
        self.own_timers().filter_map(|(site, ms, has_fired)| has_fired.then_some((site, ms)))
    }

    pub fn timers(&self) -> Waits {
        let guards = self.passing_timers.iter().filter(|(_, times)| **times == 0).map(|((_, ms), _)| *ms);
        let limits = guards.chain(self.timeout.and_then(|limit| u32::try_from(limit.as_millis()).ok()));
        let longest =
            |all: BTreeSet<u32>| Vec::from_iter(all.iter().skip(all.len().saturating_sub(MOST_TIMERS)).copied());
        Waits { sleeps_ms: longest(self.sleeps().map(|(_, ms)| ms).collect()), limits_ms: longest(limits.collect()) }
    }

    pub fn observed(&self) -> Observed {
        let mut seen = HashSet::new();
        let calls = self.sites.iter().map(CallSite::label).filter(|label| seen.insert(label.clone())).collect();
        Observed { calls, ..self.observed.clone() }
    }
}
