//! Whether the quarantine excuses a failure: its test is listed, the failure is the known one, and the test passes now.

use std::time::Instant;

use crate::diagnose::{Status, Trials};
use crate::jobs::ci::Case;
use crate::jobs::failure;
use crate::model::{Account, Diagnosed, Error, Options, Order, Result, Setting, TestId};
use crate::process::Host;
use crate::project::{self, Pattern};
use crate::store::quarantine::{Entry, Quarantine};
use crate::trial::{Expect, ProjectTrials};

/// For a test with no witness. One that fails half of the time then turns one red build in thirty-two.
const MOST_RERUNS: usize = 5;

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
                let known = Vec::from_iter(entry.failures.iter().filter_map(|it| Some(it.today(root)?.signature())));
                diagnosis
                    .failures
                    .iter()
                    .chain(&diagnosis.failure)
                    .all(|it| known.contains(&it.clone().thrown().signature()))
            };
            let is_listed = self.quarantine.tests.iter().any(|entry| entry.test == diagnosis.test.id);
            let is_new = cases.iter().all(|case| !case.has_failed) && diagnosis.failure.is_some();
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
            None if !is_known(entry, &trials) => Err(Error::new("this is not the failure that was recorded")),
            None => passes_now(entry, &mut trials),
        };
        let TestId { name, .. } = &entry.test;
        match &objection {
            Ok(()) => account.quarantined.push(entry.outline()),
            Err(reason) => {
                account.notes.push(format!("\"{name}\" is in the quarantine, but is not excused: {reason}."))
            }
        }
        objection.is_ok()
    }
}

fn passes_now(entry: &Entry, trials: &mut dyn Trials) -> Result<()> {
    let (settings, objection) = match &entry.witness {
        Some(halves) => (vec![halves.passing.clone()], "it now fails on the passing half of its witness too"),
        None => (vec![Setting::in_order(Order::Declared); MOST_RERUNS], "it failed every rerun"),
    };
    for setting in settings {
        match trials.run(&setting.into())?.status {
            Status::Passed => return Ok(()),
            Status::Failed(_) => {}
            Status::Void(reason) => return Err(Error::new(format!("it did not run again: {reason}"))),
        }
    }
    Err(Error::new(objection))
}
