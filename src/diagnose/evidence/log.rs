//! The log, and the rules by which each run in it is judged.

use std::time::Duration;

use super::entry::{Entry, Purpose, Seen, Tendency, commonest, score_of};
use crate::diagnose::cut_offs::SHORT_HOLD_MS;
use crate::diagnose::facts::Facts;
use crate::diagnose::failure::{Likeness, Sought};
use crate::diagnose::statistics::Score;
use crate::diagnose::subject::Subject;
use crate::diagnose::trials::{Outcome, Status, Trial};
use crate::model::{
    CallId, ConditionName, Delay, DelayKind, FailureClass, Mode, Neighbour, Order, Pace, Search, Setting, Source,
    Thrown,
};
use crate::runners::Idioms;

pub struct Evidence<'a> {
    pub subject: &'a Subject,
    log: Vec<Entry>,
    /// Earlier entries came from forks or a warm runner that proved to matter, and no longer count.
    counts_from: usize,
    /// The places in the log of the runs that held nothing.
    plain: Vec<usize>,
    /// Call ids depend on the order, so each has its own facts: alone, declared, and all the rest.
    facts: [Facts; 3],
    sought: Option<Sought>,
    /// The first failure that was beyond doubt the sought one. From then on, a near match must come from its place.
    exact: Option<Thrown>,
    /// A near match was counted before that came.
    pub is_misjudged: bool,
    /// The order in which the other inputs are searched.
    context: Order,
    /// The one that the fixed-seed condition holds.
    pub seed: u32,
    /// The test fails when a seed is used a second time, so none can be held.
    pub seeds_clash: bool,
    /// No real run has the test alone, so its failures there are no flake.
    never_runs_alone: bool,
    has_harm: bool,
}

/// What the lab records.
impl<'a> Evidence<'a> {
    pub fn new(subject: &'a Subject, seed: u32) -> Self {
        let (log, counts_from, plain, facts, exact, context, seeds_clash, never_runs_alone, has_harm) =
            Default::default();
        let sought = subject.reported.clone();
        Self {
            subject,
            log,
            counts_from,
            plain,
            facts,
            sought,
            exact,
            is_misjudged: false,
            context,
            seed,
            seeds_clash,
            never_runs_alone,
            has_harm,
        }
    }

    pub fn append(&mut self, trial: Trial, purpose: Purpose, outcome: Outcome, cost: Duration) -> &Entry {
        let setting = &trial.setting;
        self.has_harm |= outcome.trace.harm.is_some();
        if outcome.status.counts() && !trial.is_timed() {
            self.facts[index_of(&setting.order)].learn(setting, &outcome);
        }
        // A seed holds nothing in a run that draws nothing, so that is one more plain run.
        let draws = self.facts_in(&setting.order).touches(Source::Random) || self.neighbours_touch(Source::Random);
        let idle_seed = setting.seed.filter(|_| !draws && matches!(purpose, Purpose::Condition(_)));
        let is_plain = *setting == Setting { seed: idle_seed, ..Setting::in_order(setting.order.clone()) };
        let is_real_order = setting.order == Order::Declared || setting.order == Order::Alone && !self.never_runs_alone;
        if is_plain && is_real_order && !trial.is_timed() && outcome.status.counts() {
            self.plain.push(self.log.len());
        }
        let failure = outcome.status.failure();
        if self.exact.is_none()
            && self.sought.as_ref().zip(failure).is_some_and(|(it, error)| it.compare(error) == Likeness::Same)
        {
            self.exact = failure.cloned();
            self.is_misjudged =
                self.entries().iter().any(|it| it.seen != self.judge(&it.trial, it.purpose, &it.outcome));
        }
        let (seen, signature) = (self.judge(&trial, purpose, &outcome), failure.map(Thrown::signature));
        self.log.push(Entry { trial, purpose, outcome, cost, seen, signature });
        &self.log[self.log.len() - 1]
    }

    /// Decides anew which failure is sought, and where. Never during a search, whose runs must all be judged alike.
    pub fn settle(&mut self) {
        let sought = self.subject.reported.clone().or_else(|| {
            let commonest_in = |order| commonest(self.plain(order)).into_iter().next();
            let own = [Order::Declared, Order::Alone].into_iter().find_map(commonest_in)?;
            Some(Sought::seen(&own.thrown(), self.subject.runner))
        });
        if sought.as_ref().map(|it| &it.error) != self.sought.as_ref().map(|it| &it.error) {
            (self.exact, self.sought, self.is_misjudged) = (sought.as_ref().map(|it| it.error.clone()), sought, true);
        }
        if std::mem::take(&mut self.is_misjudged) {
            for at in self.counts_from..self.log.len() {
                let Entry { trial, purpose, outcome, .. } = &self.log[at];
                self.log[at].seen = self.judge(trial, *purpose, outcome);
            }
        }
        let has_a_place =
            self.plain(Order::Declared).any(|it| it.seen != Seen::Other || !it.outcome.neighbours.is_empty());
        let needs_it = has_a_place && self.tendency_in(Order::Alone) == Tendency::FailsOtherwise;
        self.context = if needs_it { Order::Declared } else { Order::Alone };
    }

    /// The runs so far say more about how they were made than about the test.
    pub fn forget(&mut self) {
        self.counts_from = self.log.len();
        (self.plain, self.facts, self.context, self.seeds_clash) = Default::default();
    }

    /// The failures under this setting only measure the margin.
    pub fn discount(&mut self, setting: &Setting) {
        for entry in self.log.iter_mut().filter(|it| it.setting() == setting && it.seen == Seen::Failed) {
            (entry.purpose, entry.seen) = (Purpose::Margin, Seen::Other);
        }
    }

    pub fn forget_runs_alone(&mut self) {
        self.never_runs_alone = true;
        self.plain.retain(|&at| self.log[at].setting().order != Order::Alone);
    }

    /// The rules of evidence.
    fn judge(&self, Trial { setting, .. }: &Trial, purpose: Purpose, outcome: &Outcome) -> Seen {
        let error = match &outcome.status {
            Status::Passed => return Seen::Passed,
            Status::Void(_) => return Seen::Other,
            Status::Failed(_) if purpose == Purpose::Margin || self.has_outwaited(setting, outcome) => {
                return Seen::Other;
            }
            Status::Failed(error) => error,
        };
        let counts = match (self.sought.as_ref().map(|it| it.compare(error)), &setting.pace, &setting.reads) {
            (Some(Likeness::Near), ..) => self.exact.as_ref().is_none_or(|exact| exact.is_from_same_place(error)),
            (Some(likeness), ..) => likeness == Likeness::Same,
            _ if matches!(setting.order, Order::Beside { .. }) => !self.has_given_up(error, setting, outcome),
            // A slower machine does make a test that is close to its limit time out.
            (None, Some(Pace::Slowdown { .. }), _) | (None, None, None) => true,
            _ => !self.has_given_up(error, setting, outcome),
        };
        if counts { Seen::Failed } else { Seen::Other }
    }

    /// Whether it was waiting properly for work that was held for longer than it waits. Any test can be failed that way.
    fn has_outwaited(&self, setting: &Setting, Outcome { trace, duration, .. }: &Outcome) -> bool {
        let facts = self.facts_in(&setting.order);
        let is_pending = |call: &CallId| trace.moments.iter().rfind(|it| it.call == *call).is_some_and(|it| !it.is_end);
        let is_held = |it: &Delay| it.kind == DelayKind::Late && it.ms > SHORT_HOLD_MS && is_pending(&it.call);
        let has_waited = *duration > facts.passing_duration * 2 + Duration::from_millis(SHORT_HOLD_MS.into());
        has_waited && !facts.drives_a_page() && setting.delays().iter().any(is_held)
    }

    /// Whether the runner or the test itself stopped waiting.
    pub fn has_given_up(&self, error: &Thrown, setting: &Setting, Outcome { trace, .. }: &Outcome) -> bool {
        let facts = self.facts_in(&setting.order);
        if facts.drives_a_page() || trace.idle_ms.is_some() {
            return trace.was_cut_short(error, setting);
        }
        self.subject.runner.profile().is_timeout(error)
            || facts.has_guard_fired(setting, trace)
            || error.mentions_timeout() && facts.has_polled_longer(trace)
    }
}

/// What the log says about the failure, and about a setting.
impl Evidence<'_> {
    /// The reported failure or, with none, the commonest that the test has had by itself.
    pub fn sought(&self) -> Option<&Sought> {
        self.sought.as_ref()
    }

    pub fn seeks_a_timeout(&self) -> bool {
        self.sought().is_some_and(|it| it.class == FailureClass::Timeout)
    }

    /// The limit that the sought failure names, or else the runner's.
    pub fn time_limit(&self) -> Option<std::time::Duration> {
        self.sought().and_then(|it| it.limit()).or(self.facts().timeout)
    }

    /// Every entry that counts, oldest first.
    pub fn entries(&self) -> &[Entry] {
        &self.log[self.counts_from..]
    }

    /// Those that no longer do.
    pub fn forgotten(&self) -> &[Entry] {
        &self.log[..self.counts_from]
    }

    pub fn runs_of<'b>(&'b self, setting: &'b Setting) -> impl DoubleEndedIterator<Item = &'b Entry> {
        self.entries().iter().filter(move |it| it.setting() == setting && it.trial.variation.is_none())
    }

    /// What the latest trial under `setting` showed.
    pub fn latest(&self, setting: &Setting) -> Option<Seen> {
        self.runs_of(setting).next_back().map(|entry| entry.seen)
    }

    pub fn score(&self, setting: &Setting, effect: Seen) -> Score {
        score_of(self.runs_of(setting), effect)
    }

    pub fn has_failed_under(&self, setting: &Setting) -> bool {
        self.entries().iter().any(|it| it.setting() == setting && it.trial.can_be_replayed() && it.seen == Seen::Failed)
    }

    pub fn candidates_of(&self, search: Search) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries().iter().filter(move |it| it.purpose == Purpose::Try(search))
    }

    /// A condition's runs that gave a result.
    pub fn screened(&self, name: ConditionName) -> impl Iterator<Item = &Entry> {
        self.entries().iter().filter(move |it| it.purpose == Purpose::Condition(name) && it.outcome.status.counts())
    }

    /// The latest run that gave the sought failure.
    pub fn last_failure(&self) -> Option<&Thrown> {
        self.entries().iter().rfind(|entry| entry.seen == Seen::Failed)?.failure()
    }

    pub fn rests_on_forks(&self) -> bool {
        self.entries().iter().any(|entry| entry.outcome.is_fork)
    }

    pub fn has_ever_passed(&self) -> bool {
        self.log.iter().any(Entry::has_passed)
    }

    /// The runs in this order that held nothing, and gave a result.
    pub fn plain(&self, order: Order) -> impl Iterator<Item = &Entry> {
        self.all_plain().filter(move |entry| entry.setting().order == order)
    }

    pub fn all_plain(&self) -> impl Iterator<Item = &Entry> {
        self.plain.iter().map(|&at| &self.log[at])
    }

    pub fn tendency_in(&self, order: Order) -> Tendency {
        match score_of(self.plain(order), Seen::Failed) {
            Score { hits: 0, misses: 0 } => Tendency::FailsOtherwise,
            Score { hits: 0, .. } => Tendency::Passes,
            Score { misses: 0, .. } => Tendency::Fails,
            _ => Tendency::Mixed,
        }
    }
}

/// What the test touches, and what may be held.
impl Evidence<'_> {
    pub fn context(&self) -> &Order {
        &self.context
    }

    pub fn facts(&self) -> &Facts {
        self.facts_in(&self.context)
    }

    pub fn facts_in(&self, order: &Order) -> &Facts {
        &self.facts[index_of(order)]
    }

    pub fn neighbours_touch(&self, source: Source) -> bool {
        self.facts.iter().any(|facts| facts.neighbour_sources.contains(&source))
    }

    /// The tests that run before the target in declared order.
    pub fn usual_neighbours(&self) -> &[Neighbour] {
        self.plain(Order::Declared).last().map_or(&[], |entry| &entry.outcome.neighbours)
    }

    pub fn can_shift_clock(&self) -> bool {
        self.subject.mode != Mode::Safe
    }

    /// By more than a minute. Not once a run under another date has been kept from doing harm.
    pub fn can_shift_date(&self) -> bool {
        self.can_shift_clock() && !self.has_harm
    }

    pub fn idioms(&self) -> &'static Idioms {
        &self.subject.runner.profile().idioms
    }

    /// Whether it has a date that the test may no longer be given. A minute or two ahead is today.
    pub fn forbids(&self, setting: &Setting) -> bool {
        self.has_harm && setting.clock.is_some_and(|at| at.duration_since(self.subject.started_at).as_mins().abs() > 2)
    }
}

fn index_of(order: &Order) -> usize {
    match order {
        Order::Alone => 0,
        Order::Declared => 1,
        Order::After { .. } | Order::Beside { .. } => 2,
    }
}
