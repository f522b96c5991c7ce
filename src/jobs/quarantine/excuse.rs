//! Whether the quarantine excuses a failure: its test is listed, the failure is the known one, and the test passes now.

use std::time::Instant;

use crate::diagnose::{Status, Trials};
use crate::jobs::ci::Case;
use crate::jobs::failure;
use crate::model::{Account, Diagnosed, Error, Options, Order, Result, Setting, Thrown};
use crate::process::Host;
use crate::project::{self, Pattern};
use crate::store::quarantine::{Entry, Halves, Quarantine};
use crate::trial::{Expect, ProjectTrials};

/// A test that fails half of the time then turns one red build in a thousand.
const MOST_RERUNS: usize = 10;
const ANOTHER_FAILURE: &str = "this is not the failure that was recorded";

pub struct Excuses<'a> {
    pub quarantine: Quarantine,
    pub options: &'a Options,
    pub host: &'a Host,
    pub deadline: Instant,
}

impl Excuses<'_> {
    /// Moves the failures that are excused to `account`, with a note for each quarantined test that is not.
    pub fn of_cases(&self, cases: &mut Vec<Case>, account: &mut Account) {
        cases.retain(|case| {
            let may_be_meant = |entry: &Entry| {
                case.file.as_ref().is_none_or(|file| *file == entry.test.file)
                    && Pattern::new(&case.name).matches(&entry.test.name, &entry.test.file)
            };
            if !case.has_failed || case.obstacle.is_some() || !self.quarantine.tests.iter().any(may_be_meant) {
                return true;
            }
            let is_known = |entry: &Entry, trials: &ProjectTrials| {
                let (target, root) = (&trials.resolved.target, &trials.resolved.launch.root);
                let text = case.failure.as_ref().map(|text| failure::of_test(text, target, root, &mut Vec::new()));
                text.is_some_and(|text| entry.failures.iter().any(|known| known.is_described_by(&text, root)))
            };
            !self.excuses(case, is_known, account)
        });
    }

    /// The same, for tests that were first seen to fail in their diagnosis.
    pub fn of_diagnoses(&self, account: &mut Account, cases: &[Case]) {
        let root = project::root(&self.options.selection.cwd);
        let mut diagnoses = std::mem::take(&mut account.diagnoses);
        diagnoses.retain(|Diagnosed { diagnosis, .. }| {
            let is_known = |entry: &Entry, _: &ProjectTrials| {
                diagnosis
                    .failures
                    .iter()
                    .chain(diagnosis.seen_failure())
                    .all(|it| entry.knows(&it.clone().thrown(), root))
            };
            let is_listed = self.quarantine.tests.iter().any(|entry| entry.test == diagnosis.test.id);
            let is_new = cases.iter().all(|case| !case.has_failed) && diagnosis.seen_failure().is_some();
            !(is_listed && is_new && self.excuses(&Case::of(&diagnosis.test.id), is_known, account))
        });
        account.diagnoses = diagnoses;
    }

    fn excuses(&self, case: &Case, is_known: impl Fn(&Entry, &ProjectTrials) -> bool, account: &mut Account) -> bool {
        let options = case.options(self.options, self.deadline.saturating_duration_since(Instant::now()));
        let Ok(mut trials) = ProjectTrials::open(&case.name, &options, self.host, Expect::One) else {
            account
                .notes
                .push(format!("\"{}\" is not excused, since it does not name one test that loads.", case.name));
            return false;
        };
        let Some(entry) = self.quarantine.tests.iter().find(|it| it.test == trials.resolved.target.id) else {
            return false;
        };
        let objection = match entry.until.filter(|_| entry.is_expired()) {
            Some(day) => Err(Error::new(format!("its entry expired after {day}"))),
            None if !is_known(entry, &trials) => Err(Error::new(ANOTHER_FAILURE)),
            None => passes_now(entry, &mut trials),
        };
        match &objection {
            Ok(()) if account.quarantined.iter().any(|it| it.test == entry.test) => {}
            Ok(()) => account.quarantined.push(entry.outline()),
            Err(reason) => account.notes.push(not_excused(entry, reason)),
        }
        objection.is_ok()
    }
}

/// The same rule, for a failure that a trial gave. The error says which part of it does not hold.
pub fn excuse_thrown(entry: &Entry, failure: &Thrown, options: &Options, host: &Host) -> Result<()> {
    if !entry.knows(failure, project::root(&options.selection.cwd)) {
        return Err(Error::new(ANOTHER_FAILURE));
    }
    passes_now(entry, &mut ProjectTrials::open(&entry.test.name, options, host, Expect::One)?)
}

pub fn not_excused(entry: &Entry, reason: &Error) -> String {
    format!("\"{}\" is in the quarantine, but is not excused: {reason}.", entry.test.name)
}

/// In every project that has it, since a report may not say which one failed.
fn passes_now(entry: &Entry, trials: &mut ProjectTrials) -> Result<()> {
    let projects = trials.projects().to_vec();
    if projects.is_empty() {
        return passes_here(entry.witness.as_ref(), |setting| Ok(trials.run(&setting.clone().into())?.status));
    }
    projects.into_iter().try_for_each(|project| {
        trials.resolved.launch.project = Some(project.clone());
        passes_here(entry.witness.as_ref(), |setting| Ok(trials.run(&setting.clone().into())?.status))
            .map_err(|reason| Error::new(format!("in the project {project}, {reason}")))
    })
}

/// A witness's passing half is not enough: a prompt pace waits for work that a real run would now always miss.
fn passes_here(witness: Option<&Halves>, mut run: impl FnMut(&Setting) -> Result<Status>) -> Result<()> {
    let mut passes_in = |runs: usize, setting: &Setting, objection: &str| {
        for _ in 0..runs {
            match run(setting)? {
                Status::Passed => return Ok(()),
                Status::Failed(_) => {}
                Status::Void(reason) => return Err(Error::new(format!("it did not run again: {reason}"))),
            }
        }
        Err(Error::new(objection))
    };
    let mut plain = Setting::in_order(Order::Declared);
    if let Some(Halves { failing, passing }) = witness {
        passes_in(1, passing, "it now fails on the passing half of its witness too")?;
        // The known flake may be that it always fails in its usual place, on this day or in this zone.
        if failing.order != passing.order && !matches!(failing.order, Order::Beside { .. }) {
            plain.order = passing.order.clone();
        }
        plain.clock = passing.clock.filter(|_| failing.clock != passing.clock);
        plain.zone = passing.zone.clone().filter(|_| failing.zone != passing.zone || plain.clock.is_some());
        if failing.seed != passing.seed && passes_in(1, &Setting { seed: passing.seed, ..plain.clone() }, "").is_ok() {
            return Ok(());
        }
    }
    passes_in(MOST_RERUNS, &plain, "it failed every rerun")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{DelayKind, Pace};

    #[test]
    fn a_race_that_is_now_always_lost_is_not_excused() {
        let paced = |pace| Setting { pace: Some(pace), ..Setting::default() };
        let witness =
            Halves { failing: paced(Pace::one(DelayKind::Late, "read.1".into(), 100)), passing: paced(Pace::Prompt) };
        let is_excused = |plain_runs_lost: usize| {
            let mut lost = 0..plain_runs_lost;
            let mut passes = |setting: &Setting| *setting == witness.passing || lost.next().is_none();
            let failed = Status::Failed(Thrown::new("Error", "not ready".into()));
            passes_here(Some(&witness), |it| Ok(if passes(it) { Status::Passed } else { failed.clone() })).is_ok()
        };
        assert_eq!([0, 5, usize::MAX].map(is_excused), [true, true, false]);
    }
}
