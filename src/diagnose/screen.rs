//! The probe, and the four conditions that every diagnosis reports.

use std::time::Duration;

use super::lab::{Lab, Seen, Step, Stop};
use super::natural::{Runs, Tendency};
use super::trials::{Outcome, Status, Trial};
use crate::diagnosis::{Condition, ConditionName, Tally};
use crate::error::Error;
use crate::progress::Progress;
use crate::setting::{Order, Pace, Setting};
use crate::signature::Thrown;

const FEWEST_FRESH_RUNS: u32 = 3;
const MOST_FRESH_RUNS: u32 = 10;

pub struct Screen {
    pub seed: u32,
    /// In the order of [`ConditionName::ALL`].
    outcomes: [Vec<Outcome>; 4],
}

impl Screen {
    pub fn new(lab: &mut Lab) -> Self {
        Self { seed: lab.new_seed(), outcomes: Default::default() }
    }

    pub fn run(&mut self, lab: &mut Lab) -> Step<()> {
        self.run_conditions(lab)?;
        if fails_only_warm(lab)? {
            lab.note("It fails when rerun in a warm runner, so each run got a fresh one, which is slower.".to_owned());
            lab.go_cold();
            self.outcomes = Default::default();
            self.run_conditions(lab)?;
        }
        if lab.subject.is_subtest && lab.natural.is_latent() && lab.natural.tendency(&Order::Alone) == Tendency::Fails {
            lab.natural.alone = Runs::default();
        }
        Ok(())
    }

    fn run_conditions(&mut self, lab: &mut Lab) -> Step<()> {
        self.announce_all(lab);
        let probe = lab.run(&Trial { is_probe: true, ..Trial::default() })?;
        if let Status::Void(reason) = probe.status {
            return Err(Stop::Fault(Error::new(format!("the test did not run: {reason}"))));
        }
        // The first run may have paid for a start, so the second sets the pace.
        lab.run_cost = Duration::ZERO;
        if let Some(reason) = self.run_one(lab, ConditionName::Baseline)? {
            let way_out = "Fix that first, or leave other files out with --scope file.";
            return Err(Stop::Fault(Error::new(format!(
                "the test did not run in its usual place: {reason}\n{way_out}"
            ))));
        }
        fit_budget(lab);
        self.announce_all(lab);
        let mut schedule: Vec<_> = (0..lab.budget.screen).flat_map(|_| ConditionName::ALL).skip(1).collect();
        lab.rng.shuffle(&mut schedule);
        for name in schedule {
            if let Some(reason) = self.run_one(lab, name)? {
                let first_line = reason.lines().next().unwrap_or_default();
                lab.note(format!("A {} run gave no result, and does not count: {first_line}", name.label()));
            }
        }
        let seeded = self.seen(lab, ConditionName::FixedSeed);
        let has_strange_failure =
            seeded.contains(&Seen::Other) || (seeded.contains(&Seen::Failed) && !lab.natural.has_failed());
        lab.has_seed_clash =
            seeded.first() == Some(&Seen::Passed) && has_strange_failure && !seeded[1..].contains(&Seen::Passed);
        Ok(())
    }

    /// Returns why the run does not count, if it does not.
    fn run_one(&mut self, lab: &mut Lab, name: ConditionName) -> Step<Option<String>> {
        let outcome = lab.run(&self.setting(lab, name).into())?;
        if let Status::Void(reason) = outcome.status {
            return Ok(Some(reason));
        }
        self.outcomes[name as usize].push(outcome);
        self.announce(lab, name);
        Ok(None)
    }

    fn setting(&self, lab: &Lab, name: ConditionName) -> Setting {
        let baseline = Setting::in_order(Order::Declared);
        match name {
            ConditionName::Baseline => baseline,
            ConditionName::FixedSeed => Setting { seed: Some(self.seed), ..baseline },
            ConditionName::FrozenClock => {
                Setting { clock: Some(lab.subject.started_at), pace: Some(Pace::Prompt), ..baseline }
            }
            ConditionName::IsolatedOrder => Setting::in_order(Order::Alone),
        }
    }

    /// A condition's runs, judged by what is known now.
    pub fn seen(&self, lab: &Lab, name: ConditionName) -> Vec<Seen> {
        let setting = self.setting(lab, name);
        self.outcomes[name as usize].iter().map(|outcome| lab.judge(&setting, outcome)).collect()
    }

    fn tally(&self, name: ConditionName) -> Tally {
        let mut tally = Tally::default();
        self.outcomes[name as usize].iter().for_each(|outcome| tally.add(outcome.status != Status::Passed));
        tally
    }

    pub fn conditions(&self) -> Vec<Condition> {
        ConditionName::ALL.map(|name| Condition { name, tally: self.tally(name) }).into()
    }

    fn announce(&self, lab: &Lab, name: ConditionName) {
        let Tally { runs, failed, .. } = self.tally(name);
        (lab.on_progress)(Progress::Condition { name, runs, failed, planned: lab.budget.screen });
    }

    fn announce_all(&self, lab: &Lab) {
        ConditionName::ALL.into_iter().for_each(|name| self.announce(lab, name));
    }
}

/// A warm runner does its global set-up once, and that may be what resets the test's database.
fn fails_only_warm(lab: &mut Lab) -> Step<bool> {
    let streak = lab.sequence.iter().rev().take_while(|&&failed| failed).count();
    if streak * 2 <= lab.sequence.len() {
        return Ok(false);
    }
    let warm = lab.last_failure.as_ref().map(Thrown::signature);
    let mut has_passed = false;
    for runs in 1..=MOST_FRESH_RUNS {
        match lab.run(&Trial { is_fresh: true, ..Setting::in_order(Order::Declared).into() })?.status {
            Status::Passed => has_passed = true,
            // The test's own flake.
            Status::Failed(error) if Some(error.signature()) != warm && lab.afford(lab.budget.proof_runs()).is_ok() => {
            }
            _ => return Ok(false),
        }
        if has_passed && runs >= FEWEST_FRESH_RUNS {
            return Ok(true);
        }
    }
    Ok(false)
}

fn fit_budget(lab: &mut Lab) {
    let cost = lab.run_cost.max(Duration::from_millis(1));
    let fitted = lab.budget.within(lab.trials.time_left().div_duration_f64(cost) as u32);
    if (fitted.screen, fitted.draws) != (lab.budget.screen, lab.budget.draws) {
        let seconds = cost.as_secs_f64();
        lab.note(format!(
            "A run takes {seconds:.1} s, so fewer were made to fit the time. Raise --max-time for them all."
        ));
    }
    lab.budget = fitted;
    let ms = |time: Duration| u32::try_from(time.as_millis()).unwrap_or(u32::MAX);
    (lab.on_progress)(Progress::Estimate { run_ms: ms(cost), total_ms: ms(cost * fitted.typical_runs()) });
}
