//! How the test behaves with nothing held, which decides what a provoked failure must look like to count.

use super::Status;
use crate::model::{Failure, Order, Signature, Tally, Thrown};

/// The runs of one order, in sequence. None is a pass.
#[derive(Debug, Default)]
pub struct Runs(Vec<Option<(Signature, Thrown)>>);

/// What the test does by itself, counting only the failure in question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tendency {
    Passes,
    Fails,
    Mixed,
    /// It only ever fails, and in some other way.
    FailsOtherwise,
}

#[derive(Debug, Default)]
pub struct Natural {
    /// The text of the failure that the user had.
    pub reported: Option<String>,
    pub baseline: Runs,
    pub alone: Runs,
}

impl Runs {
    pub fn tally(&self) -> Tally {
        self.0.iter().map(Option::is_some).collect()
    }

    fn failures(&self) -> impl Iterator<Item = &(Signature, Thrown)> {
        self.0.iter().flatten()
    }
}

impl Natural {
    pub fn reporting(reported: Option<String>) -> Self {
        Self { reported, ..Self::default() }
    }

    pub fn add(&mut self, order: &Order, status: &Status) {
        let runs = match order {
            Order::Alone => &mut self.alone,
            Order::Declared => &mut self.baseline,
            Order::After { .. } | Order::Beside { .. } => return,
        };
        match status {
            Status::Passed => runs.0.push(None),
            Status::Failed(error) => runs.0.push(Some((error.signature(), error.clone()))),
            Status::Void(_) => {}
        }
    }

    /// Whether `error` is the failure in question: the reported one, else the baseline's, else the one alone.
    /// None when no failure is known.
    pub fn recognises(&self, error: &Thrown) -> Option<bool> {
        self.reported.as_ref().map(|text| error.is_described_by(text)).or_else(|| self.is_known(&error.signature()))
    }

    /// Whether the failure in question comes from the same line of the project.
    pub fn has_failed_at(&self, error: &Thrown) -> bool {
        let mut known = self.baseline.failures().chain(self.alone.failures()).map(|(_, known)| known);
        error.position.is_some()
            && known.any(|known| known.is_from_same_place(error) && self.recognises(known) == Some(true))
    }

    fn is_known(&self, signature: &Signature) -> Option<bool> {
        let runs = [&self.baseline, &self.alone].into_iter().find(|runs| runs.failures().next().is_some())?;
        Some(runs.failures().any(|(known, _)| known == signature))
    }

    pub fn knows_a_failure(&self) -> bool {
        self.reported.is_some() || self.has_failed()
    }

    pub fn has_seen_reported(&self) -> bool {
        self.counts(&Order::Alone).1 + self.counts(&Order::Declared).1 > 0
    }

    pub fn has_failed(&self) -> bool {
        self.baseline.failures().chain(self.alone.failures()).next().is_some()
    }

    pub fn has_passed(&self) -> bool {
        self.baseline.0.iter().chain(&self.alone.0).any(Option::is_none)
    }

    pub fn is_seen_to_flake(&self) -> bool {
        self.has_failed() && self.has_passed() && !self.is_latent()
    }

    /// How many runs passed, and how many had the failure in question.
    pub fn counts(&self, order: &Order) -> (u32, u32) {
        let runs = if *order == Order::Alone { &self.alone } else { &self.baseline };
        let is_in_question = |(signature, error): &&(Signature, Thrown)| match &self.reported {
            Some(text) => error.is_described_by(text),
            None => self.is_known(signature) == Some(true),
        };
        (runs.tally().passed(), runs.failures().filter(is_in_question).count() as u32)
    }

    /// Of the failure in question, in both orders.
    pub fn failure_rate(&self) -> f64 {
        let [alone, in_place] = [Order::Alone, Order::Declared].map(|order| self.counts(&order));
        let (passed, failed) = (alone.0 + in_place.0, alone.1 + in_place.1);
        f64::from(failed) / f64::from((passed + failed).max(1))
    }

    pub fn tendency(&self, order: &Order) -> Tendency {
        match self.counts(order) {
            (0, 0) => Tendency::FailsOtherwise,
            (_, 0) => Tendency::Passes,
            (0, _) => Tendency::Fails,
            _ => Tendency::Mixed,
        }
    }

    /// A test that fails whenever it is alone, and never in its place, has not failed by itself.
    pub fn is_latent(&self) -> bool {
        self.reported.is_none() && self.baseline.tally().failed == 0 && self.tendency(&Order::Alone) != Tendency::Mixed
    }

    /// Each distinct failure, most frequent first.
    pub fn failures(&self) -> Vec<Failure> {
        let mut distinct: Vec<(&Signature, Failure)> = Vec::new();
        for (signature, error) in self.baseline.failures().chain(self.alone.failures()) {
            match distinct.iter_mut().find(|(known, _)| *known == signature) {
                Some((_, failure)) => failure.count += 1,
                None => distinct.push((signature, Failure::of(error, 1))),
            }
        }
        distinct.sort_by_key(|(_, failure)| std::cmp::Reverse(failure.count));
        distinct.into_iter().map(|(_, failure)| failure).collect()
    }
}
