//! What the test does with nothing held.

use super::entry::{Entry, Seen, Tendency, commonest, score_of};
use super::log::Evidence;
use crate::model::{Failure, Order, Setting, Source, Tally, mask};

impl Evidence<'_> {
    /// Any failure counts here.
    pub fn tally(&self, order: Order) -> Tally {
        self.plain(order).map(|entry| !entry.has_passed()).collect()
    }

    /// Of the sought failure, in both orders.
    pub fn failure_rate(&self) -> f64 {
        score_of(self.all_plain(), Seen::Failed).rate()
    }

    pub fn tendency(&self) -> Tendency {
        self.tendency_in(self.context().clone())
    }

    pub fn has_failed_by_itself(&self) -> bool {
        !self.all_plain().all(Entry::has_passed)
    }

    /// A plain run has ended in a way that is evidence for neither side.
    pub fn is_noisy(&self) -> bool {
        self.all_plain().any(|it| it.seen == Seen::Other)
    }

    pub fn has_passed_by_itself(&self) -> bool {
        self.all_plain().any(Entry::has_passed)
    }

    /// A test that fails whenever it is alone, and never in its place, has not failed by itself.
    pub fn is_latent(&self) -> bool {
        self.subject.reported.is_none()
            && self.plain(Order::Declared).all(Entry::has_passed)
            && self.tendency_in(Order::Alone) != Tendency::Mixed
    }

    pub fn is_seen_to_flake(&self) -> bool {
        self.failure_rate() > 0.0 && self.has_passed_by_itself() && !self.is_latent()
    }

    /// It has only ever failed, and in the very same words. A message that varies shows that some input reaches it.
    pub fn looks_broken(&self) -> bool {
        let words = |entry: &Entry| entry.failure().map(|error| mask(&error.message));
        let mut failures =
            self.entries().iter().filter(|it| it.seen == Seen::Failed || self.subject.reported.is_some());
        !self.has_ever_passed()
            && failures
                .next()
                .map(words)
                .is_some_and(|first| failures.all(|it| it.seen == Seen::Other || words(it) == first))
    }

    /// What other tests would have to change the outcome to. None if it both passes and fails alone: that is not order.
    pub fn effect_of_order(&self) -> Option<Seen> {
        match self.tendency_in(Order::Alone) {
            Tendency::Passes => Some(Seen::Failed),
            Tendency::Fails => Some(Seen::Passed),
            Tendency::Mixed | Tendency::FailsOtherwise => None,
        }
    }

    /// In its usual place it has done what it never does alone.
    pub fn does_its_place_matter(&self) -> bool {
        self.effect_of_order().is_some_and(|effect| self.plain(Order::Declared).any(|it| it.seen == effect))
    }

    /// Each distinct failure with nothing held, most frequent first.
    pub fn failures(&self) -> Vec<Failure> {
        commonest(self.plain(Order::Declared).chain(self.plain(Order::Alone)))
    }

    /// The setting that a search for any input but the seed starts from. Its seed has passed, if any has.
    pub fn base(&self) -> Setting {
        let passed = self.entries().iter().filter(|it| it.has_passed() && it.trial.variation.is_none());
        let seed = passed.filter(|it| it.setting().order == *self.context()).find_map(|it| it.setting().seed);
        // While it has only failed, each run is also one more draw.
        let holds_seed = self.facts().touches(Source::Random) && !self.seeds_clash && !self.looks_broken();
        Setting { seed: holds_seed.then(|| seed.unwrap_or(self.seed)), ..Setting::in_order(self.context().clone()) }
    }
}
