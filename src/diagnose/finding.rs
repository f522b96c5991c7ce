//! What a search gives when it has proved a cause.

use super::evidence::Seen;
use super::lab::Attempt;
use super::statistics::Score;
use crate::model::{CallSite, Kind, Neighbour, Setting, Thrown, Timeline};

/// Two settings that differ in one input.
#[derive(Clone, Debug)]
pub struct Pair {
    pub failing: Setting,
    pub passing: Setting,
}

/// A pair that has passed its test. Each array has the failing half first.
pub struct Proof {
    pub pair: Pair,
    /// Each ends the sentence "It failed …", as in `with seed 7`.
    pub descriptions: [String; 2],
    /// A hit is a failure.
    pub scores: [Score; 2],
    pub confidence: f64,
    pub failure: Thrown,
}

pub struct Finding {
    pub proof: Proof,
    pub kind: Kind,
    /// The line to change comes first.
    pub sites: Vec<CallSite>,
    pub advice: String,
    pub culprits: Vec<Neighbour>,
    pub timeline: Option<Timeline>,
}

/// What every search returns. None means that it has nothing left to try.
pub type Found = Attempt<Option<Finding>>;

impl Pair {
    /// `setting` gives `seen`, and `other` the opposite.
    pub fn of(setting: Setting, seen: Seen, other: Setting) -> Self {
        let (failing, passing) = if seen == Seen::Failed { (setting, other) } else { (other, setting) };
        Self { failing, passing }
    }
}

impl Proof {
    pub fn explained(self, kind: Kind, sites: Vec<CallSite>, advice: impl Into<String>) -> Finding {
        Finding { proof: self, kind, sites, advice: advice.into(), culprits: Vec::new(), timeline: None }
    }
}
