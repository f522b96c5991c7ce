//! Runs trials within the time, and logs each. Nothing else does either.

use std::time::Duration;

use fastrand::Rng;
use tracing::debug;
use tracing::span::EnteredSpan;

use super::budget::Budget;
use super::evidence::{Entry, Evidence, Purpose, Seen};
use super::subject::Subject;
use super::trials::{Outcome, Survey, Trial, Trials};
use super::turn::Turn;
use crate::model::{Error, Neighbour, OnProgress, Order, Progress, Search, Setting, Thrown, shell, stopped_harm};

pub const FORKS_MISLED: &str =
    "It behaves differently when flakerad reuses a started runner, so each run got a new one, which is slower.";
/// The first runs pay for a start, so the estimate waits for this one.
const ESTIMATING_RUN: usize = 4;
const TYPICAL_RUNS: u32 = 45;

/// Why a search ends early. The first two end only its turn.
#[derive(Debug)]
pub enum Stop {
    /// It has more to try, once the others have had a turn.
    TurnOver,
    /// Its next trial would not end in time.
    TooSlow,
    Cancelled,
    OutOfTime,
    OutOfRuns,
    OutOfProofs,
    Fault(Error),
}

pub type Attempt<T> = Result<T, Stop>;

pub struct Lab<'a> {
    trials: &'a mut dyn Trials,
    on_progress: OnProgress<'a>,
    pub evidence: Evidence<'a>,
    pub budget: Budget,
    pub rng: Rng,
    /// Every run gets a fresh process.
    pub is_cold: bool,
    /// And the test script's earlier steps.
    pub repeats_script: bool,
    /// The chance of a false cause that each proof so far was allowed.
    pub proofs: Vec<f64>,
    /// The failing half of each pair that came as far as a proof, and what the pair suggests.
    pub suspects: Vec<(Setting, String)>,
    /// The failing halves that were proved, and then did not fail cold.
    pub warm_only: Vec<Setting>,
    /// A search for each of its leads that came to nothing.
    pub false_leads: Vec<Search>,
    pub surveys: Vec<Survey>,
    pub notes: Vec<String>,
    pub turn: Turn,
    neighbours: Option<Vec<Neighbour>>,
}

/// Short enough to read aloud, and large enough for `hooks/twisters.js` to hold each call to a library's generator.
pub fn new_seed(rng: &mut Rng) -> u32 {
    rng.u32(1_000_000..10_000_000)
}

/// For searches.
impl Lab<'_> {
    /// Runs a search's candidate, if its turn allows. None if that has been run before.
    pub fn try_new(&mut self, trial: impl Into<Trial>) -> Attempt<Option<Seen>> {
        self.try_until(1, trial)
    }

    /// The same, unless it has been run this many times.
    pub fn try_until(&mut self, times: usize, trial: impl Into<Trial>) -> Attempt<Option<Seen>> {
        let trial = trial.into();
        if self.evidence.runs_of(&trial.setting).count() >= times {
            return Ok(None);
        }
        self.check_turn(&trial.setting)?;
        Ok(Some(self.run(trial, Purpose::Try(self.turn.search))?.seen))
    }

    /// What a candidate gave, now or before.
    pub fn outcome_of(&mut self, setting: &Setting) -> Attempt<Seen> {
        self.try_new(setting.clone())?;
        Ok(self.evidence.latest(setting).unwrap_or(Seen::Other))
    }

    /// Runs the first of these candidates, and as many more as idle cores can take. Says what each gave.
    pub fn try_several(&mut self, settings: &[Setting]) -> Attempt<Vec<Seen>> {
        let Some(first) = settings.first() else { return Ok(Vec::new()) };
        let (room, purpose) = (self.check_turn(first)?, Purpose::Try(self.turn.search));
        if self.is_cold || self.budget.most_executions.is_some() {
            return Ok(vec![self.run(first.clone(), purpose)?.seen]);
        }
        let trials = Vec::from_iter(settings.iter().take(room as usize).cloned().map(Trial::from));
        let (first, before) = (self.trials.executions() + 1, self.time_left());
        let outcomes = self.trials.run_all(&trials).map_err(|error| self.stop_for(error))?;
        let cost = before.saturating_sub(self.time_left()) / outcomes.len().max(1) as u32;
        let logged = (first..).zip(trials).zip(outcomes).map(|((number, trial), outcome)| {
            let _span = self.announce(number, &trial, purpose);
            self.log(trial, purpose, outcome, cost).seen
        });
        Ok(logged.collect())
    }

    /// Runs a trial that follows from a lead. The turn does not limit those.
    pub fn check(&mut self, trial: impl Into<Trial>) -> Attempt<Seen> {
        Ok(self.run(trial, Purpose::Check)?.seen)
    }

    pub fn run(&mut self, trial: impl Into<Trial>, purpose: Purpose) -> Attempt<&Entry> {
        // A search must leave safe mode enough runs for a proof.
        let reserve = if matches!(purpose, Purpose::Try(search) if search != Search::Baselines) {
            self.budget.proof_runs()
        } else {
            0
        };
        if !self.has_runs_for(1 + reserve) {
            return Err(Stop::OutOfRuns);
        }
        let mut trial = trial.into();
        if self.evidence.forbids(&trial.setting) {
            return Err(Stop::TurnOver);
        }
        trial.is_fresh |= self.is_cold;
        trial.repeats_script |= self.repeats_script;
        let (_span, before) = (self.announce(self.trials.executions() + 1, &trial, purpose), self.time_left());
        let outcome = self.trials.run(&trial).map_err(|error| self.stop_for(error))?;
        let cost = before.saturating_sub(self.time_left());
        Ok(self.log(trial, purpose, outcome, cost))
    }

    /// How the replay command, run as a user would, makes the test fail.
    pub fn replay(&mut self, setting: &Setting) -> Attempt<Option<Thrown>> {
        if !self.has_runs_for(1) {
            return Err(Stop::OutOfRuns);
        }
        self.trials
            .replay(setting)
            .map_err(|error| self.stop_for(error))
            .inspect(|failure| debug!(?failure, "replayed"))
    }

    /// All that could run before the target, in declared order.
    pub fn neighbours(&mut self) -> Attempt<Vec<Neighbour>> {
        let all = self.neighbours.take().map_or_else(|| self.ask(|trials| trials.neighbours()), Ok)?;
        Ok(self.neighbours.insert(all).clone())
    }

    /// For what runs other tests than the target.
    pub fn ask<T>(&mut self, question: impl FnOnce(&mut dyn Trials) -> crate::model::Result<T>) -> Attempt<T> {
        question(self.trials).map_err(|error| self.stop_for(error))
    }

    pub fn count_false_leads(&self) -> usize {
        self.false_leads.iter().filter(|&&search| search == self.turn.search).count()
    }

    pub fn add_false_lead(&mut self) {
        self.false_leads.push(self.turn.search);
    }

    pub fn note(&mut self, text: impl Into<String>) {
        let text = text.into();
        if !self.notes.contains(&text) {
            self.notes.push(text);
        }
    }

    pub fn tell(&self, progress: Progress) {
        (self.on_progress)(progress);
    }

    pub fn stop_forking(&mut self, reason: &str) {
        self.trials.stop_forking(reason);
    }

    /// Forgets what the forks showed, and so ends the turn. The proofs that were tried still count against the confidence.
    pub fn begin_again_without_forks(&mut self) -> Stop {
        self.stop_forking("cold runs disagree with them");
        self.note(FORKS_MISLED);
        self.begin_again()
    }

    pub fn begin_again(&mut self) -> Stop {
        self.evidence.forget();
        self.suspects.clear();
        Stop::TurnOver
    }
}

/// Time and the log.
impl<'a> Lab<'a> {
    pub fn new(trials: &'a mut dyn Trials, subject: &'a Subject, on_progress: OnProgress<'a>) -> Self {
        // Finding the test may have run it, and the replay command will do so again.
        let mut budget = Budget::new(subject.mode, subject.reruns);
        budget.most_executions = budget.most_executions.map(|most| most.saturating_sub(trials.executions()));
        let mut rng = Rng::with_seed(subject.entropy);
        let evidence = Evidence::new(subject, subject.hint.seed.unwrap_or(new_seed(&mut rng)));
        let turn = Turn::begin(Search::Conditions, 0, 0, Duration::ZERO, &evidence, trials.time_left());
        let (is_cold, repeats_script, proofs, suspects, warm_only, false_leads, surveys, notes, neighbours) =
            Default::default();
        Self {
            trials,
            on_progress,
            evidence,
            budget,
            rng,
            is_cold,
            repeats_script,
            proofs,
            suspects,
            warm_only,
            false_leads,
            surveys,
            notes,
            turn,
            neighbours,
        }
    }

    pub fn trials(&self) -> &dyn Trials {
        self.trials
    }

    pub fn time_left(&self) -> Duration {
        self.trials.time_left()
    }

    /// The mean of its own runs or, with none, the least of the latest in a like order, some of which paid for a start.
    pub fn cost_of(&self, setting: &Setting) -> Duration {
        let own = Vec::from_iter(self.evidence.runs_of(setting).rev().take(3).map(|it| it.cost));
        let latest = || self.evidence.entries().iter().rev();
        let alike = latest().filter(|it| (it.setting().order == Order::Declared) == (setting.order == Order::Declared));
        let cost = (own.len() > 2).then(|| own.iter().sum::<Duration>() / own.len() as u32);
        let cost = cost.or(own.into_iter().min()).or_else(|| alike.take(3).map(|it| it.cost).min());
        cost.or_else(|| latest().next().map(|it| it.cost)).unwrap_or_default().max(Duration::from_micros(1))
    }

    pub fn runs_left(&self, setting: &Setting) -> u32 {
        self.time_left().div_duration_f64(self.cost_of(setting)) as u32
    }

    /// Whether safe mode allows them.
    pub fn has_runs_for(&self, runs: u32) -> bool {
        self.budget.most_executions.is_none_or(|most| self.trials.executions() + runs <= most)
    }

    /// How many more candidates the turn has room for. The first always has, if it can end in time.
    fn check_turn(&self, next: &Setting) -> Attempt<u32> {
        match self.turn.room(&self.evidence, self.time_left()) {
            0 => Err(Stop::TurnOver),
            _ if self.runs_left(next) == 0 => Err(Stop::TooSlow),
            room => Ok(room),
        }
    }

    /// A setting as `flakerad replay` takes it.
    pub fn flags(&self, setting: &Setting) -> String {
        shell::command(setting.flags(&self.evidence.subject.test.id.file))
    }

    /// What the debug log gets until the span is dropped is this trial's.
    fn announce(&self, number: u32, trial: &Trial, purpose: Purpose) -> EnteredSpan {
        let span = tracing::debug_span!("trial", n = number).entered();
        debug!(?purpose, flags = self.flags(&trial.setting), probe = trial.is_probe, fresh = trial.is_fresh, variation = ?trial.variation);
        span
    }

    fn log(&mut self, trial: Trial, purpose: Purpose, outcome: Outcome, cost: Duration) -> &Entry {
        let total_runs = self.trials.executions();
        let activity = match purpose {
            Purpose::Condition(_) => None,
            Purpose::Try(_) | Purpose::Check => Some(format!("trying {}", self.turn.search.label())),
            Purpose::Proof => Some("confirming".to_owned()),
            Purpose::Blame => Some("finding the line".to_owned()),
            Purpose::Margin => Some("measuring the margin".to_owned()),
        };
        activity.into_iter().for_each(|activity| self.tell(Progress::Search { activity, total_runs }));
        if self.evidence.entries().len() + 1 == ESTIMATING_RUN {
            let (run, ms) = (self.cost_of(&trial.setting).min(cost), |time: Duration| {
                u32::try_from(time.as_millis()).unwrap_or(u32::MAX)
            });
            self.tell(Progress::Estimate { run_ms: ms(run), total_ms: ms((run * TYPICAL_RUNS).min(self.time_left())) });
        }
        if let Some(act) = outcome.trace.harm.as_ref().filter(|_| self.evidence.can_shift_date()) {
            self.note(format!("Other dates were not tried: {}", stopped_harm(act)));
        }
        let entry = self.evidence.append(trial, purpose, outcome, cost);
        debug!(status = ?entry.outcome.status, counts_as = ?entry.seen, test_took = ?entry.outcome.duration, trial_took = ?cost, is_fork = entry.outcome.is_fork);
        entry
    }

    fn stop_for(&self, error: Error) -> Stop {
        match error {
            Error::Interrupted if self.time_left().is_zero() => Stop::OutOfTime,
            Error::Interrupted => Stop::Cancelled,
            fault => Stop::Fault(fault),
        }
    }
}
