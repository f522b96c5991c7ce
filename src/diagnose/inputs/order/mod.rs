//! The tests that run before the target.

mod lead;

use std::collections::{HashSet, VecDeque};

use fastrand::Rng;

use crate::diagnose::{
    Blame, Budget, Company, Evidence, Experiment, Explanation, Input, Next, Pair, Proposal, Seen, Subject, Tendency,
    Trial,
};
use crate::model::{CallSite, Kind, Neighbour, Order, Setting, Source};
use lead::Lead;

const SHUFFLES: usize = 10;

pub struct Neighbours {
    budget: Budget,
    /// It looks among the tests that usually run first, and not among the orders that a shuffle could produce.
    is_usual: bool,
    /// It has yet to let the other inputs go first.
    may_wait: bool,
    leads_left: u32,
    /// Still to try. None until they are listed.
    orders: Option<VecDeque<Vec<Neighbour>>>,
    /// The order that was proposed last, and what would make it a lead.
    tried: Option<(Vec<Neighbour>, Seen)>,
    lead: Option<Lead>,
}

impl Input for Neighbours {
    fn propose(&mut self, evidence: &Evidence, rng: &mut Rng) -> Proposal {
        let activity = if self.is_usual { "trying its usual neighbours" } else { "trying other orders" };
        if let Some((tests, effect)) = self.tried.take()
            && evidence.latest(&after(&tests)) == Some(effect)
        {
            self.follow(Lead::new(after(&tests), tests, effect, (1, 1)));
        }
        if let Some(lead) = self.lead.take() {
            let experiment;
            (experiment, self.lead) = lead.advance(evidence, self.budget, rng);
            return Proposal::more(activity, experiment);
        }
        let Some(effect) = effect(evidence) else {
            return Proposal::none("no orders: alone, it neither always passes nor always fails in this way");
        };
        if self.leads_left == 0 || !self.is_usual && *evidence.context() != Order::Alone {
            return Proposal::none("no more orders: their leads failed, or it needs its usual place");
        }
        let Subject { company, sees_other_files, .. } = evidence.subject;
        if *company == Company::Possible && *sees_other_files && std::mem::take(&mut self.may_wait) {
            return Proposal {
                next: Next::AfterTheOthers,
                ..Proposal::none("orders of every file cost more than a survey")
            };
        }
        let Some(all) = evidence.neighbours() else { return Proposal::more(activity, [Experiment::ListNeighbours]) };
        if self.is_usual {
            let loading = all.iter().filter(|neighbour| neighbour.is_loading());
            let tests: Vec<_> = loading.chain(evidence.usual_neighbours()).cloned().collect();
            if tests.is_empty() {
                return Proposal::none("nothing usually runs before it");
            }
            self.follow(Lead::new(
                Setting::in_order(Order::Declared),
                tests,
                effect,
                baseline_sample(evidence, effect),
            ));
            return Proposal::more(activity, []);
        }
        // The first run also tells what the neighbours touch.
        let (is_probe, most) = (self.orders.is_none(), self.budget.candidates as usize);
        let Some(tests) = self.orders.get_or_insert_with(|| orders(all, most, evidence, rng).into()).pop_front() else {
            return Proposal::none("no other order changed the outcome");
        };
        let trial = Trial { is_probe, ..after(&tests).into() };
        self.tried = Some((tests, effect));
        Proposal::more(activity, [Experiment::Run(trial)])
    }

    fn likely_next(&self, most: usize, evidence: &Evidence, _: Rng) -> Vec<Setting> {
        if let Some(lead) = &self.lead {
            return lead.likely_next(most, evidence);
        }
        let orders = self.orders.iter().flatten().filter(|_| self.tried.is_some());
        orders.take(most).map(|tests| after(tests)).collect()
    }

    fn describe(&self, half: &Setting, _: &Pair, _: &Evidence) -> String {
        let names = tests_of(half).iter().map(|neighbour| match neighbour {
            Neighbour::Test(test) => format!("\"{}\"", test.name),
            Neighbour::Loading { file } => format!("{file} loaded"),
        });
        if names.len() == 0 { "alone".to_owned() } else { format!("after {}", Vec::from_iter(names).join(" and ")) }
    }

    fn blame(&self, pair: &Pair, evidence: &Evidence) -> Blame {
        let can_leak = evidence.neighbours_touch(Source::Timer) || evidence.neighbours_touch(Source::Operation);
        let is_harmed = effect_in(pair) == Seen::Failed && effect(evidence) == Some(Seen::Failed);
        if can_leak && is_harmed { Blame::Leaked } else { Blame::These(Vec::new()) }
    }

    fn explain(&self, pair: &Pair, leaks: &[CallSite], evidence: &Evidence) -> Option<Explanation> {
        // The runs meanwhile may have shown both outcomes alone.
        let (kind, advice) = match effect(evidence).filter(|&effect| effect == effect_in(pair))? {
            Seen::Failed if leaks.is_empty() => {
                let advice = "Reset the state that the culprit changes in beforeEach, or undo it in afterEach.";
                (Kind::Polluter, format!("{advice} {}", evidence.idioms().reset_mocks))
            }
            Seen::Failed => (
                Kind::LeakedAsync,
                "Make the culprit await that call, or cancel it in afterEach, so that it ends with its test.".into(),
            ),
            _ => (
                Kind::NeedsSetup,
                "Move what that test sets up into beforeEach, or into this test, so that it passes alone.".into(),
            ),
        };
        Some(Explanation {
            kind,
            culprits: [tests_of(&pair.failing), tests_of(&pair.passing)].concat(),
            timeline: None,
            advice,
        })
    }
}

impl Neighbours {
    pub fn usual(budget: Budget) -> Self {
        Self { is_usual: true, may_wait: false, leads_left: 1, ..Self::shuffled(budget) }
    }

    pub fn shuffled(budget: Budget) -> Self {
        Self { budget, is_usual: false, may_wait: true, leads_left: 2, orders: None, tried: None, lead: None }
    }

    pub fn matter_in_the_screen(evidence: &Evidence) -> bool {
        effect(evidence).is_some_and(|effect| baseline_sample(evidence, effect).0 > 0)
    }

    fn follow(&mut self, lead: Lead) {
        (self.lead, self.leads_left) = (Some(lead), self.leads_left - 1);
    }
}

/// What neighbours would have to change the outcome to. None if the test both passes and fails alone: that is not order.
fn effect(evidence: &Evidence) -> Option<Seen> {
    match evidence.natural().tendency(&Order::Alone) {
        Tendency::Passes => Some(Seen::Failed),
        Tendency::Fails => Some(Seen::Passed),
        Tendency::Mixed | Tendency::FailsOtherwise => None,
    }
}

fn effect_in(pair: &Pair) -> Seen {
    if pair.passing.order == Order::Alone { Seen::Failed } else { Seen::Passed }
}

fn after(tests: &[Neighbour]) -> Setting {
    Setting::in_order(Order::After { tests: tests.to_vec() })
}

fn tests_of(setting: &Setting) -> &[Neighbour] {
    if let Order::After { tests } = &setting.order { tests } else { &[] }
}

/// Of the baseline's runs: those that showed the effect, and all of them.
fn baseline_sample(evidence: &Evidence, effect: Seen) -> (u32, u32) {
    let (passed, failed) = evidence.natural().counts(&Order::Declared);
    (if effect == Seen::Failed { failed } else { passed }, passed + failed)
}

/// All the others first; then, because one test may clean up after another, single tests and shuffles.
fn orders(all: &[Neighbour], most: usize, evidence: &Evidence, rng: &mut Rng) -> Vec<Vec<Neighbour>> {
    if all.is_empty() {
        return Vec::new();
    }
    let mut orders = vec![all.to_vec(), all.iter().rev().cloned().collect()];
    orders.extend(evidence.facts_in(&Order::Declared).unsettled.iter().take(most / 3).map(|test| vec![test.clone()]));
    let mut singles: Vec<_> = all.iter().filter(|test| !test.is_loading()).map(|test| vec![test.clone()]).collect();
    rng.shuffle(&mut singles);
    singles.sort_by_key(|single| single[0].file() != evidence.subject.test.id.file);
    orders.extend(singles.into_iter().take(most * 2 / 3));
    let mut seen = HashSet::new();
    orders.retain(|order| seen.insert(order.clone()));
    // These are also the repeats that show a neighbour which only sometimes pollutes.
    for _ in 0..SHUFFLES.min(most) {
        let mut order = all.to_vec();
        rng.shuffle(&mut order);
        orders.push(order);
    }
    orders
}
