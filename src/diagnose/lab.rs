//! Runs trials within the budget, and logs each. Nothing else does either.

use std::time::Duration;

use fastrand::Rng;
use tracing::debug;

use super::costs::Costs;
use super::evidence::Entry;
use super::{Budget, Evidence, Lesson, Pair, Seen, Subject, Survey, Trial, Trials};
use crate::model::{ConditionName, Error, OnProgress, Order, Progress, Setting, Thrown, count, shell, stopped_harm};

/// The replay command starts cold, which takes as long as a few warm runs.
const SPARE_RUNS: u32 = 3;
/// With no failure to explain, nobody waits for a long suite.
const LATENT_SURVEY_TIME: Duration = Duration::from_secs(60);

pub const FORKS_MISLED: &str = "It behaves differently in a fork than in a cold run, so no fork counts.";

/// Why a diagnosis ends early.
#[derive(Debug)]
pub enum Stop {
    Cancelled,
    OutOfTime,
    OutOfRuns,
    OutOfPairs,
    /// Cold runs disagree with the forks, so it must begin again without them.
    ForksMislead,
    Fault(Error),
}

pub type Attempt<T> = Result<T, Stop>;

/// Why a trial is run.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    Probe,
    Condition(ConditionName),
    /// To see whether it fails only in a warm runner.
    WarmCheck,
    /// With what to tell the user. A search must leave enough for a proof.
    Search(&'static str),
    Confirm,
    Blame,
    Baseline,
}

pub struct Lab<'a> {
    trials: &'a mut dyn Trials,
    on_progress: OnProgress<'a>,
    evidence: Evidence<'a>,
    budget: Budget,
    rng: Rng,
    costs: Costs,
    /// Every run gets a fresh process.
    is_cold: bool,
    repeats_script: bool,
    notes: Vec<String>,
}

impl<'a> Lab<'a> {
    pub fn new(trials: &'a mut dyn Trials, subject: &'a Subject, on_progress: OnProgress<'a>) -> Self {
        // Finding the test may have run it, and the replay command will do so again.
        let mut budget = Budget::of(subject);
        budget.most_executions = budget.most_executions.map(|most| most.saturating_sub(trials.executions()));
        let (evidence, rng) = (Evidence::new(subject), Rng::with_seed(subject.entropy));
        let (costs, is_cold, repeats_script, notes) = Default::default();
        Self { trials, on_progress, evidence, budget, rng, costs, is_cold, repeats_script, notes }
    }

    pub fn evidence(&self) -> &Evidence<'a> {
        &self.evidence
    }

    pub fn budget(&self) -> Budget {
        self.budget
    }

    pub fn trials(&self) -> &dyn Trials {
        self.trials
    }

    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn note(&mut self, text: String) {
        if !self.notes.contains(&text) {
            self.notes.push(text);
        }
    }

    pub fn tell(&self, progress: Progress) {
        (self.on_progress)(progress);
    }

    pub fn learn(&mut self, lesson: Lesson) {
        debug!(?lesson);
        self.repeats_script |= matches!(lesson, Lesson::ScriptResets);
        self.is_cold |= self.repeats_script || matches!(lesson, Lesson::WarmRunsMislead);
        self.evidence.learn(lesson);
    }

    pub fn stop_forking(&mut self, reason: &str) {
        self.trials.stop_forking(reason);
    }

    /// Forgets what the forks showed. The pairs that were tried still count against the confidence.
    pub fn begin_again_without_forks(&mut self) {
        self.stop_forking("cold runs disagree with them");
        let subject = self.evidence.subject;
        (self.budget, self.costs, self.notes) = (Budget::of(subject), Costs::default(), vec![FORKS_MISLED.to_owned()]);
        self.learn(Lesson::ForksMislead);
    }

    pub fn list_neighbours(&mut self) -> Attempt<()> {
        let all = self.trials.neighbours().map_err(|error| self.stop_for(error))?;
        self.learn(Lesson::Neighbours(all));
        Ok(())
    }

    pub fn survey(&mut self, clues: &[String]) -> Attempt<()> {
        self.tell(Progress::Search {
            activity: "running the other files".to_owned(),
            total_runs: self.trials.executions(),
        });
        let half = self.trials.time_left() / 2;
        let is_awaited = self.evidence.natural().knows_a_failure() || self.evidence.subject.checks_a_fix;
        let time = if is_awaited { half } else { half.min(LATENT_SURVEY_TIME) };
        let Survey { tests, missed } = self.trials.survey(clues, time).map_err(|error| self.stop_for(error))?;
        debug!(?clues, touching = tests.len(), missed, "surveyed");
        if missed > 0 {
            self.note(format!(
                "Left unchecked for collisions: {}, which ran out of time, did not load or tried to reach another machine.",
                count(missed, "other file")
            ));
        }
        self.evidence.learn(Lesson::Surveyed(Survey { tests, missed }));
        Ok(())
    }

    /// Shrinks the budget to what the time allows.
    pub fn fit_budget(&mut self) {
        let cost = self.costs.of(&Order::Declared);
        let fitted = self.budget.within(self.runs_left(&Order::Declared));
        if (fitted.screen, fitted.draws) != (self.budget.screen, self.budget.draws) {
            let seconds = cost.as_secs_f64();
            self.note(format!(
                "A run takes {seconds:.1} s, so fewer were made to fit the time. Raise --max-time for them all."
            ));
        }
        debug!(budget = ?fitted, run_cost = ?cost);
        self.budget = fitted;
        let ms = |time: Duration| u32::try_from(time.as_millis()).unwrap_or(u32::MAX);
        self.tell(Progress::Estimate { run_ms: ms(cost), total_ms: ms(cost * fitted.typical_runs()) });
    }

    /// The budget was fitted to runs after the usual neighbours. A search of the test alone may afford many more.
    pub fn fit_search_alone(&mut self) {
        let subject = self.evidence.subject;
        let runs = self.runs_left(&Order::Alone);
        let full = Budget { most_executions: self.budget.most_executions, ..Budget::of(subject) };
        if self.evidence.pairs_tried() == 0 {
            self.budget = self.budget.with_search_of(full.within(runs));
        }
        debug!(budget = ?self.budget, costs = ?self.costs);
    }

    fn runs_left(&self, order: &Order) -> u32 {
        self.trials.time_left().div_duration_f64(self.costs.of(order)) as u32
    }

    /// Shrinks the confirmation to the time that is left. Its size is still fixed before its first run.
    pub fn fit_proof(&mut self, pair: &Pair) {
        let runs = self.runs_left(&pair.failing.order).min(self.runs_left(&pair.passing.order));
        self.budget = self.budget.with_proof_within(runs.saturating_sub(SPARE_RUNS));
    }

    /// Whether `runs` more runs leave the time for the shortest proof.
    pub fn has_time_for(&self, runs: u32, order: &Order) -> bool {
        self.runs_left(order) >= runs + self.budget.with_proof_within(0).proof_runs() + SPARE_RUNS
    }

    /// Whether safe mode allows `runs` more runs. Time is never kept back: a lead that comes too late is still a hint.
    pub fn afford(&self, runs: u32, purpose: Purpose) -> Attempt<()> {
        let reserve = if matches!(purpose, Purpose::Search(_)) { self.budget.proof_runs() } else { 0 };
        if self.budget.most_executions.is_some_and(|most| self.trials.executions() + runs + reserve > most) {
            return Err(Stop::OutOfRuns);
        }
        Ok(())
    }

    pub fn run(&mut self, trial: &Trial, purpose: Purpose) -> Attempt<&Entry> {
        self.afford(1, purpose)?;
        let repeats_script = trial.repeats_script || self.repeats_script;
        let trial = Trial { is_fresh: trial.is_fresh || self.is_cold, repeats_script, ..trial.clone() };
        let _span = tracing::debug_span!("trial", n = self.trials.executions() + 1).entered();
        debug!(?purpose, flags = self.flags(&trial.setting), probe = trial.is_probe, fresh = trial.is_fresh, variation = ?trial.variation);
        let before = self.trials.time_left();
        let outcome = self.trials.run(&trial).map_err(|error| self.stop_for(error))?;
        let cost = before.saturating_sub(self.trials.time_left());
        // The probe may have paid for a start.
        let is_unusual = (trial.is_fresh || trial.setting.linger.is_some()) && self.trials.is_forking();
        if !matches!(purpose, Purpose::Probe) && !is_unusual {
            self.costs.add(&trial.setting.order, cost);
        }
        if let Some(activity) = purpose.activity() {
            self.tell(Progress::Search { activity: activity.to_owned(), total_runs: self.trials.executions() });
        }
        if let Some(act) = outcome.trace.harm.as_ref().filter(|_| self.evidence.can_shift_date()) {
            self.note(format!("Other dates were not tried: {}", stopped_harm(act)));
        }
        let condition = if let Purpose::Condition(name) = purpose { Some(name) } else { None };
        let entry = self.evidence.append(&trial, condition, outcome);
        debug!(status = ?entry.outcome.status, counts_as = ?entry.seen, test_took = ?entry.outcome.duration, trial_took = ?cost, is_fork = entry.outcome.is_fork);
        Ok(entry)
    }

    /// Whether `times` runs in a row all give `expected`.
    pub fn holds(&mut self, setting: &Setting, expected: Seen, times: u32, purpose: Purpose) -> Attempt<bool> {
        for _ in 0..times {
            if self.run(&setting.clone().into(), purpose)?.seen != expected {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// How the replay command, run as a user would, makes the test fail.
    pub fn replay(&mut self, setting: &Setting) -> Attempt<Option<Thrown>> {
        self.afford(1, Purpose::Confirm)?;
        self.trials.replay(setting).map_err(|error| self.stop_for(error))
    }

    /// A setting as `flakerad replay` takes it.
    pub fn flags(&self, setting: &Setting) -> String {
        shell::command(setting.flags(&self.evidence.subject.test.id.file))
    }

    fn stop_for(&self, error: Error) -> Stop {
        match error {
            Error::Interrupted if self.trials.time_left().is_zero() => Stop::OutOfTime,
            Error::Interrupted => Stop::Cancelled,
            fault => Stop::Fault(fault),
        }
    }
}

impl Purpose {
    /// None during the screen, which has its own bars.
    fn activity(self) -> Option<&'static str> {
        match self {
            Self::Probe | Self::Condition(_) | Self::WarmCheck => None,
            Self::Search(activity) => Some(activity),
            Self::Confirm => Some("confirming"),
            Self::Blame => Some("finding the line"),
            Self::Baseline => Some("rerunning the baseline"),
        }
    }
}
