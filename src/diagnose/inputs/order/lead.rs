//! Follows an order that changed the outcome, until it is seen to be luck or can be narrowed to its culprits.

use fastrand::Rng;
use jiff::SignedDuration;

use super::{after, effect};
use crate::diagnose::{Budget, Evidence, Experiment, Seen, new_seed, one_sided_chance};
use crate::model::{Neighbour, Order, Pace, Setting, Source};

/// Looked at after every run, so it is well below the usual 0.05.
const GATE_CHANCE: f64 = 0.002;
const LEAK_DELAYS_MS: [u32; 3] = [5, 25, 100];

#[derive(Clone)]
pub struct Lead {
    /// The order, with nothing else held.
    unheld: Setting,
    tests: Vec<Neighbour>,
    effect: Seen,
    /// The runs of `unheld` that showed the effect, and all of them.
    hits: u32,
    runs: u32,
    /// How many of those this lead has proposed.
    repeats: u32,
    /// One of them was the last thing proposed.
    is_repeating: bool,
}

impl Lead {
    pub fn new(unheld: Setting, tests: Vec<Neighbour>, effect: Seen, (hits, runs): (u32, u32)) -> Self {
        Self { unheld, tests, effect, hits, runs, repeats: 0, is_repeating: false }
    }

    /// The next experiment, and the lead itself if it needs that one's outcome.
    ///
    /// Under one seed, a neighbour that merely advances a library's private generator makes a perfect, false pair. So a
    /// test that draws for itself must show the effect with nothing held, too often for luck, and never alone.
    pub fn advance(mut self, evidence: &Evidence, budget: Budget, rng: &mut Rng) -> (Option<Experiment>, Option<Self>) {
        let alone_runs = evidence.natural().alone.tally().runs;
        if std::mem::take(&mut self.is_repeating) {
            self.hits += u32::from(evidence.latest(&self.unheld) == Some(self.effect));
            if self.needs_run_alone(alone_runs) {
                return (Some(Experiment::run(&Setting::in_order(Order::Alone))), Some(self));
            }
        }
        if self.repeats == budget.draws / 2 || effect(evidence) != Some(self.effect) {
            tracing::debug!(self.hits, self.runs, "that order's effect may be luck");
            return (None, None);
        }
        let has_own_luck =
            [Source::Random, Source::Clock].iter().any(|&it| evidence.facts_in(&Order::Alone).touches(it));
        if !has_own_luck || one_sided_chance(self.hits, self.runs, alone_runs) <= GATE_CHANCE {
            return (self.steady_and_narrow(evidence, budget, rng), None);
        }
        (self.runs, self.repeats, self.is_repeating) = (self.runs + 1, self.repeats + 1, true);
        (Some(Experiment::run(&self.unheld)), Some(self))
    }

    /// The test alone gets a run after each repeat, unless it has had more and the effect has never failed to show.
    fn needs_run_alone(&self, alone_runs: u32) -> bool {
        alone_runs < self.runs || self.hits < self.runs
    }

    /// If the effect showed each time, and the lead went on.
    pub fn likely_next(&self, most: usize, evidence: &Evidence) -> Vec<Setting> {
        let (mut ahead, mut settings) = (self.clone(), Vec::new());
        let mut alone_runs = evidence.natural().alone.tally().runs + u32::from(!self.is_repeating);
        while settings.len() < most {
            if std::mem::replace(&mut ahead.is_repeating, true) {
                ahead.hits += 1;
                if ahead.needs_run_alone(alone_runs) {
                    settings.push(Setting::in_order(Order::Alone));
                    alone_runs += 1;
                }
            }
            ahead.runs += 1;
            settings.push(self.unheld.clone());
        }
        settings
    }

    /// Looks for a setting under which the tests have their effect every time, and narrows them down under it.
    fn steady_and_narrow(&self, evidence: &Evidence, budget: Budget, rng: &mut Rng) -> Option<Experiment> {
        // What a concurrent neighbour draws while the target runs is recorded as the target's.
        let target_draws =
            [Order::Alone, Order::Declared].iter().any(|it| evidence.facts_in(it).touches(Source::Random));
        let draws = (target_draws || evidence.neighbours_touch(Source::Random)) && evidence.can_hold_seed();
        let reads_clock = evidence.neighbours_touch(Source::Clock) && evidence.can_shift_clock();
        let mut whens = Vec::new();
        if self.hits == self.runs {
            whens.push(self.narrow_if(Setting { seed: draws.then(|| new_seed(rng)), ..after(&self.tests) }, 1));
        }
        let mut paces = vec![None];
        if !evidence.facts_in(&Order::Declared).unsettled.is_empty() && evidence.natural().has_failed() {
            paces.extend(LEAK_DELAYS_MS.map(|ms| Some(Pace::LateNeighbours { ms })));
            paces.push(Some(Pace::Prompt));
        }
        let tries = if draws || reads_clock { budget.draws as usize / 2 } else { paces.len() };
        for pace in paces.into_iter().cycle().take(tries) {
            let clock =
                reads_clock.then(|| evidence.subject.started_at + SignedDuration::from_millis(rng.i64(0..60_000)));
            whens.push(
                self.narrow_if(Setting { seed: draws.then(|| new_seed(rng)), clock, pace, ..after(&self.tests) }, 3),
            );
        }
        Experiment::first_of(whens)
    }

    fn narrow_if(&self, held: Setting, times: u32) -> Experiment {
        let alone = Setting { order: Order::Alone, ..held.clone() };
        let rest = alone.clone();
        let with = move |tests| Setting { order: Order::After { tests }, ..rest.clone() };
        Experiment::when(&held, self.effect, times, [Experiment::narrow(self.tests.clone(), with, self.effect, alone)])
    }
}
