//! One trial in the log, and what many of them add up to.

use std::time::Duration;

use crate::diagnose::statistics::Score;
use crate::diagnose::trials::{Outcome, Trial};
use crate::model::{ConditionName, Failure, Search, Setting, Signature, Thrown};

/// What a run says about the failure that is sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Passed,
    Failed,
    /// No record, another failure, or one that only the instrument causes. It counts for neither side.
    Other,
}

/// What the test does with nothing held, counting only the failure that is sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tendency {
    Passes,
    Fails,
    Mixed,
    /// It only ever fails, and in some other way.
    FailsOtherwise,
}

/// Why a trial is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Condition(ConditionName),
    /// One of a search's candidates.
    Try(Search),
    /// To follow a lead, or to see whether our own reruns decide the outcome.
    Check,
    Proof,
    Blame,
    /// To measure how much room it has. A failure then is no evidence.
    Margin,
}

pub struct Entry {
    pub trial: Trial,
    pub purpose: Purpose,
    pub outcome: Outcome,
    pub cost: Duration,
    pub seen: Seen,
    /// Of its failure.
    pub signature: Option<Signature>,
}

impl Entry {
    pub fn setting(&self) -> &Setting {
        &self.trial.setting
    }

    pub fn failure(&self) -> Option<&Thrown> {
        self.outcome.status.failure()
    }

    pub fn has_passed(&self) -> bool {
        self.seen == Seen::Passed
    }
}

pub fn score_of<'a>(entries: impl Iterator<Item = &'a Entry>, effect: Seen) -> Score {
    entries.filter(|it| it.seen != Seen::Other).fold(Score::default(), |Score { hits, misses }, it| Score {
        hits: hits + u32::from(it.seen == effect),
        misses: misses + u32::from(it.seen != effect),
    })
}

/// The first to be seen wins a tie.
pub(super) fn commonest<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<Failure> {
    let mut distinct: Vec<(&Signature, Failure)> = Vec::new();
    for (signature, error) in entries.filter_map(|it| it.signature.as_ref().zip(it.failure())) {
        match distinct.iter_mut().find(|(known, _)| *known == signature) {
            Some((_, failure)) => failure.count += 1,
            None => distinct.push((signature, Failure::of(error, 1))),
        }
    }
    distinct.sort_by_key(|(_, failure)| std::cmp::Reverse(failure.count));
    distinct.into_iter().map(|(_, failure)| failure).collect()
}
