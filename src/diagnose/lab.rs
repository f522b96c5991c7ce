//! Runs trials within the budget, and judges each by the rules of evidence.

use std::time::Duration;

use super::Subject;
use super::budget::Budget;
use super::facts::Facts;
use super::natural::{Natural, Tendency};
use super::trials::{Outcome, Status, Trial, Trials};
use crate::error::Error;
use crate::progress::{OnProgress, Progress};
use crate::setting::{Order, Pace, Setting};
use crate::signature::Thrown;
use crate::test_id::TestId;
use crate::trace::Source;

/// What a run says about the failure in question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Passed,
    Failed,
    /// No record, another failure, or one that only the instrument causes.
    Other,
}

/// Why a diagnosis ends early.
#[derive(Debug)]
pub enum Stop {
    Cancelled,
    OutOfTime,
    OutOfRuns,
    OutOfPairs,
    Fault(Error),
}

pub type Step<T> = Result<T, Stop>;

pub struct Lab<'a> {
    pub trials: &'a mut dyn Trials,
    pub subject: &'a Subject,
    pub on_progress: OnProgress<'a>,
    pub budget: Budget,
    pub rng: fastrand::Rng,
    pub natural: Natural,
    /// The order in which the other inputs are searched.
    pub context: Order,
    /// The tests that run before the target in declared order.
    pub usual_neighbours: Vec<TestId>,
    /// A seed under which the test passed. None until one has.
    pub passing_seed: Option<u32>,
    /// The test fails when a seed is used a second time, so none can be held.
    pub has_seed_clash: bool,
    /// Every run gets a fresh process.
    pub is_cold: bool,
    pub pairs_tried: u32,
    /// The runs that a search must leave for the proof.
    pub reserve: u32,
    /// What the search was last about to prove.
    pub suspect: Option<String>,
    pub notes: Vec<String>,
    /// Whether the test has passed under any setting.
    pub has_ever_passed: bool,
    /// Every run since the start, whatever its setting: true for a failure.
    pub sequence: Vec<bool>,
    pub last_failure: Option<Thrown>,
    /// Time per run, weighted to the latest.
    pub run_cost: Duration,
    activity: Option<&'static str>,
    /// Call ids depend on the order, so each has its own facts: alone, declared, and all the rest.
    facts: [Facts; 3],
}

impl<'a> Lab<'a> {
    pub fn new(trials: &'a mut dyn Trials, subject: &'a Subject, on_progress: OnProgress<'a>) -> Self {
        // Finding the test may have run it, and the replay command will do so again.
        let mut budget = Budget::new(subject.mode, subject.reruns);
        budget.most_executions = budget.most_executions.map(|most| most.saturating_sub(trials.executions()));
        Self {
            trials,
            subject,
            on_progress,
            budget,
            is_cold: false,
            rng: fastrand::Rng::with_seed(subject.entropy),
            natural: Natural { reported: subject.reported_failure.clone(), ..Natural::default() },
            context: Order::Alone,
            usual_neighbours: Vec::new(),
            passing_seed: None,
            has_seed_clash: false,
            pairs_tried: 0,
            reserve: 0,
            suspect: None,
            notes: Vec::new(),
            has_ever_passed: false,
            sequence: Vec::new(),
            last_failure: None,
            run_cost: Duration::ZERO,
            activity: None,
            facts: Default::default(),
        }
    }

    /// Forgets every run so far, and uses only fresh processes from now on.
    pub fn go_cold(&mut self) {
        self.natural = Natural { reported: self.natural.reported.take(), ..Natural::default() };
        (self.facts, self.sequence, self.passing_seed) = Default::default();
        (self.is_cold, self.activity) = (true, None);
    }

    /// Names what the next runs are for.
    pub fn begin(&mut self, activity: &'static str) {
        self.activity = Some(activity);
    }

    pub fn note(&mut self, text: String) {
        if !self.notes.contains(&text) {
            self.notes.push(text);
        }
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

    pub fn tendency(&self) -> Tendency {
        self.natural.tendency(&self.context)
    }

    pub fn new_seed(&mut self) -> u32 {
        self.rng.u32(1..1_000_000)
    }

    /// The setting that a search for any input but the seed starts from.
    pub fn base(&mut self) -> Setting {
        let can_hold_seed = self.facts().touches(Source::Random) && !self.has_seed_clash;
        let seed = can_hold_seed.then(|| self.passing_seed.unwrap_or_else(|| self.new_seed()));
        Setting { seed, ..Setting::in_order(self.context.clone()) }
    }

    pub fn see(&mut self, setting: &Setting) -> Step<Seen> {
        self.see_trial(&setting.clone().into())
    }

    pub fn see_trial(&mut self, trial: &Trial) -> Step<Seen> {
        let outcome = self.run(trial)?;
        Ok(self.judge(&trial.setting, &outcome))
    }

    /// Whether `times` runs in a row all give `expected`.
    pub fn holds(&mut self, setting: &Setting, expected: Seen, times: u32) -> Step<bool> {
        for _ in 0..times {
            if self.see(setting)? != expected {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether `runs` more runs fit, besides the reserve.
    pub fn afford(&self, runs: u32) -> Step<()> {
        let needed = runs + self.reserve;
        if self.budget.most_executions.is_some_and(|most| self.trials.executions() + needed > most) {
            return Err(Stop::OutOfRuns);
        }
        if self.reserve > 0 && self.trials.time_left() < self.run_cost * needed { Err(Stop::OutOfTime) } else { Ok(()) }
    }

    pub fn run(&mut self, trial: &Trial) -> Step<Outcome> {
        self.afford(1)?;
        let before = self.trials.time_left();
        let outcome = self
            .trials
            .run(&Trial { is_fresh: trial.is_fresh || self.is_cold, ..trial.clone() })
            .map_err(|error| self.stop_for(error))?;
        let cost = before.saturating_sub(self.trials.time_left());
        self.run_cost = if self.run_cost.is_zero() { cost } else { (self.run_cost * 3 + cost) / 4 };
        self.learn(trial, &outcome);
        if let Some(activity) = self.activity {
            (self.on_progress)(Progress::Search {
                activity: activity.to_owned(),
                total_runs: self.trials.executions(),
            });
        }
        Ok(outcome)
    }

    pub fn stop_for(&self, error: Error) -> Stop {
        match error {
            Error::Interrupted if self.trials.time_left().is_zero() => Stop::OutOfTime,
            Error::Interrupted => Stop::Cancelled,
            fault => Stop::Fault(fault),
        }
    }

    fn learn(&mut self, Trial { setting, variation, .. }: &Trial, outcome: &Outcome) {
        match &outcome.status {
            Status::Void(_) => return,
            Status::Passed => self.has_ever_passed = true,
            Status::Failed(error) => self.last_failure = Some(error.clone()),
        }
        self.sequence.push(outcome.status != Status::Passed);
        self.facts[index_of(&setting.order)].learn(setting, outcome);
        if *setting == Setting::in_order(setting.order.clone()) {
            self.natural.add(&setting.order, &outcome.status);
        }
        if setting.order == Order::Declared {
            self.usual_neighbours.clone_from(&outcome.neighbours);
        }
        if setting.order == self.context && outcome.status == Status::Passed && variation.is_none() {
            self.passing_seed = self.passing_seed.or(setting.seed);
        }
    }

    pub fn judge(&self, setting: &Setting, outcome: &Outcome) -> Seen {
        let error = match &outcome.status {
            Status::Passed => return Seen::Passed,
            Status::Void(_) => return Seen::Other,
            Status::Failed(error) => error,
        };
        let counts = self.natural.recognises(error).unwrap_or_else(|| match (&setting.pace, &setting.reads) {
            // A slower machine does make a test that is close to its limit time out.
            (Some(Pace::Slowdown { .. }), _) | (None, None) => true,
            _ => !error.is_timeout() && !self.facts_in(&setting.order).has_guard_fired(&outcome.trace),
        });
        if counts { Seen::Failed } else { Seen::Other }
    }
}

fn index_of(order: &Order) -> usize {
    match order {
        Order::Alone => 0,
        Order::Declared => 1,
        Order::After { .. } => 2,
    }
}
