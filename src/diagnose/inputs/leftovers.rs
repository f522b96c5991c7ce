//! Work that the test leaves pending, and that fails once the test or its environment is gone.

use fastrand::Rng;

use crate::diagnose::{Blame, Budget, Evidence, Experiment, Explanation, Input, Next, Pair, Proposal, Seen};
use crate::model::{CallId, CallSite, DelayKind, Kind, Pace, Setting, Source, Trace};

/// Long enough for a toast or a debounce. A longer timer is most often a guard.
pub const LINGER_MS: u32 = 3000;
/// Longer than a teardown.
pub const OUTLIVING_MS: u32 = 100;

const ACTIVITY: &str = "letting the work that it leaves go on";

pub struct Leftovers {
    tried: Vec<Setting>,
    most_tries: usize,
    /// The latest run was the last of those tries.
    is_awaiting: bool,
    has_had_a_turn: bool,
}

impl Leftovers {
    pub fn new(budget: Budget) -> Self {
        Self {
            tried: Vec::new(),
            most_tries: budget.candidates as usize / 3 + 1,
            is_awaiting: false,
            has_had_a_turn: false,
        }
    }
}

/// The paces under which a passing run has left work that ends soon after it: its own, then one late operation.
fn paces(evidence: &Evidence) -> Vec<Option<Pace>> {
    let is_soon = |trace: &Trace, call: &CallId| trace.timers.iter().all(|it| it.call != *call || it.ms <= LINGER_MS);
    let mut paces = Vec::new();
    for entry in
        evidence.entries().iter().filter(|it| it.seen == Seen::Passed && it.setting.order == *evidence.context())
    {
        let (trace, delays) = (&entry.outcome.trace, entry.setting.delays());
        if entry.setting.pace.is_none() && trace.leftovers.iter().any(|call| is_soon(trace, call)) {
            paces.insert(0, None);
        }
        let late = delays.into_iter().filter(|it| it.kind == DelayKind::Late && trace.leftovers.contains(&it.call));
        paces.extend(late.map(|delay| Some(Pace::one(DelayKind::Late, delay.call, OUTLIVING_MS))));
    }
    paces
}

/// Where the work was started whose error failed the latest run under `setting`, after the test.
pub fn outlived<'a>(evidence: &'a Evidence, setting: &Setting) -> Option<&'a CallSite> {
    let latest = evidence.latest_entry(setting)?;
    latest.outcome.trace.outlived.as_ref().filter(|_| latest.seen == Seen::Failed)
}

impl Input for Leftovers {
    fn propose(&mut self, evidence: &Evidence, rng: &mut Rng) -> Proposal {
        if std::mem::take(&mut self.is_awaiting)
            && let Some(failing) = self.tried.last().filter(|it| outlived(evidence, it).is_some())
        {
            return Proposal::more(
                ACTIVITY,
                [Experiment::confirm(failing, &Setting { linger: None, ..failing.clone() })],
            );
        }
        let untried = paces(evidence).into_iter().find(|pace| self.tried.iter().all(|it| it.pace != *pace));
        let Some(pace) = untried.filter(|_| self.tried.len() < self.most_tries) else {
            // The search for races may yet show an operation that nothing waits for.
            let next =
                if std::mem::replace(&mut self.has_had_a_turn, true) { Next::Never } else { Next::AfterTheOthers };
            return Proposal { next, ..Proposal::none("it leaves no other work that ends soon after it") };
        };
        let setting = Setting { pace, linger: Some(LINGER_MS), ..evidence.base(rng) };
        self.tried.push(setting.clone());
        self.is_awaiting = true;
        Proposal::more(ACTIVITY, [Experiment::run(&setting)])
    }

    fn describe(&self, half: &Setting, _: &Pair, _: &Evidence) -> String {
        match (half.linger, &half.pace) {
            (None, _) => "when the run ended first",
            (_, Some(_)) => "when an operation that it does not wait for ended after the teardown",
            _ => "when the work that it leaves went on after the teardown",
        }
        .to_owned()
    }

    fn blame(&self, pair: &Pair, evidence: &Evidence) -> Blame {
        Blame::These(Vec::from_iter(outlived(evidence, &pair.failing).cloned()))
    }

    fn explain(&self, _: &Pair, sites: &[CallSite], _: &Evidence) -> Option<Explanation> {
        explanation(sites.first()?)
    }
}

pub fn explanation(site: &CallSite) -> Option<Explanation> {
    let advice = if site.source == Source::Timer {
        "Clear that timer when its owner is done, and have the test unmount or close the owner. Or let the timer fire \
         inside the test."
    } else {
        "Have the code return its promise, and await that in the test. Or cancel the work before the teardown."
    };
    Explanation::of(Kind::OutlivesTest, advice)
}
