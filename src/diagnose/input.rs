//! What an input is: it proposes experiments, and explains a pair. It runs nothing, and changes nothing but itself.

use fastrand::Rng;

use super::{Evidence, Seen, Trial};
use crate::model::{CallSite, Kind, Neighbour, Setting, Source, Timeline};

pub trait Input {
    /// What to try next. The evidence holds the results of all that it proposed before, and `rng` is its own.
    fn propose(&mut self, evidence: &Evidence, rng: &mut Rng) -> Proposal;

    /// Up to `most` settings that it would run next, if none gave a lead.
    fn likely_next(&self, _most: usize, _evidence: &Evidence, _rng: Rng) -> Vec<Setting> {
        Vec::new()
    }

    /// Ends the sentence "It failed …" for one half of a pair, as in `with seed 7`.
    fn describe(&self, half: &Setting, pair: &Pair, evidence: &Evidence) -> String;

    /// Where the calls that decide a confirmed pair are to be found.
    fn blame(&self, _pair: &Pair, _evidence: &Evidence) -> Blame {
        Blame::These(Vec::new())
    }

    /// None if the runs since the pair was proposed have shown that it is not this input's doing.
    fn explain(&self, pair: &Pair, sites: &[CallSite], evidence: &Evidence) -> Option<Explanation>;
}

/// Two settings that differ in one input.
#[derive(Clone, Debug)]
pub struct Pair {
    pub failing: Setting,
    pub passing: Setting,
}

pub struct Proposal {
    /// For the user, such as `trying seeds`; or, with nothing to try, for the log, why not.
    pub activity: &'static str,
    /// Carried out in turn, until one proves a cause.
    pub experiments: Vec<Experiment>,
    pub next: Next,
}

/// When the input is to be asked again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    AtOnce,
    AfterTheOthers,
    Never,
}

pub enum Experiment {
    Run(Trial),
    /// Runs the setting until it has given `expected` this many times in a row, or has not.
    If {
        setting: Setting,
        expected: Seen,
        times: u32,
        then: Vec<Experiment>,
        otherwise: Vec<Experiment>,
    },
    /// Finds the fewest of some items that give `effect`, and confirms them against `other`, which does not.
    Narrow {
        /// With more than this left, there is no pair.
        most: usize,
        items: usize,
        with: WithItems,
        effect: Seen,
        other: Setting,
    },
    Confirm(Pair),
    ListNeighbours,
    /// Runs the other files whose text has one of these clues or, with none, the rest.
    Survey(Vec<String>),
    /// Something that the user should know.
    Note(String),
}

/// The setting that has only the items at these places.
pub type WithItems = Box<dyn Fn(&[usize]) -> Setting>;

pub enum Blame {
    These(Vec<CallSite>),
    /// The fewest sites of this source that make the failing half pass when they get the passing half's values.
    Deciding(Source),
    /// The neighbours' timers and operations that come due while the target runs, if it needs them to fail.
    Leaked,
}

pub struct Explanation {
    pub kind: Kind,
    pub culprits: Vec<Neighbour>,
    pub timeline: Option<Timeline>,
    pub advice: String,
}

impl Pair {
    /// `setting` gives `seen`, and `other` the opposite.
    pub fn of(setting: Setting, seen: Seen, other: Setting) -> Self {
        let (failing, passing) = if seen == Seen::Failed { (setting, other) } else { (other, setting) };
        Self { failing, passing }
    }
}

impl Proposal {
    pub fn more(activity: &'static str, experiments: impl IntoIterator<Item = Experiment>) -> Self {
        Self { activity, experiments: Vec::from_iter(experiments), next: Next::AtOnce }
    }

    pub fn last(activity: &'static str, experiments: impl IntoIterator<Item = Experiment>) -> Self {
        Self { next: Next::Never, ..Self::more(activity, experiments) }
    }

    pub fn none(reason: &'static str) -> Self {
        Self::last(reason, [])
    }
}

impl Experiment {
    pub fn run(setting: &Setting) -> Self {
        Self::Run(setting.clone().into())
    }

    pub fn confirm(failing: &Setting, passing: &Setting) -> Self {
        Self::Confirm(Pair { failing: failing.clone(), passing: passing.clone() })
    }

    pub fn when(setting: &Setting, expected: Seen, times: u32, then: impl IntoIterator<Item = Self>) -> Self {
        Self::If { setting: setting.clone(), expected, times, then: Vec::from_iter(then), otherwise: Vec::new() }
    }

    /// Gives a [`Self::when`] its other branch.
    pub fn or_else(mut self, others: impl IntoIterator<Item = Self>) -> Self {
        if let Self::If { otherwise, .. } = &mut self {
            otherwise.extend(others);
        }
        self
    }

    /// Tries each [`Self::when`] only if none before it held.
    pub fn first_of(whens: Vec<Self>) -> Option<Self> {
        whens.into_iter().rev().reduce(|later, when| when.or_else([later]))
    }

    pub fn narrow<T: Clone + 'static>(
        items: Vec<T>,
        with: impl Fn(Vec<T>) -> Setting + 'static,
        effect: Seen,
        other: Setting,
    ) -> Self {
        let count = items.len();
        let with = Box::new(move |places: &[usize]| with(places.iter().map(|&at| items[at].clone()).collect()));
        Self::Narrow { most: count, items: count, with, effect, other }
    }

    /// Limits a [`Self::narrow`].
    pub fn with_at_most(mut self, items: usize) -> Self {
        if let Self::Narrow { most, .. } = &mut self {
            *most = items;
        }
        self
    }
}

impl Explanation {
    pub fn of(kind: Kind, advice: impl Into<String>) -> Option<Self> {
        Some(Self { kind, culprits: Vec::new(), timeline: None, advice: advice.into() })
    }
}
