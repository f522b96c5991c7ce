//! Puts tests in the quarantine, and takes them out.

mod check;
mod excuse;
mod reported;

use std::path::Path;
use std::time::{Duration, Instant};

use jiff::civil::Date;

pub use check::check;
pub use excuse::{Excuses, excuse_thrown, not_excused};

use super::failure;
use crate::diagnose::{Status, Trials};
use crate::model::{Error, Failure, Options, Order, Result, Setting, Thrown, one_line};
use crate::process::Host;
use crate::project::{self, Pattern};
use crate::store::history::History;
use crate::store::quarantine::{Entry, Halves, KnownFailure, Quarantine};
use crate::trial::{Expect, ProjectTrials};

/// To see how a test fails that has never been diagnosed.
const MOST_RUNS: u32 = 20;
const MOST_TIME: Duration = Duration::from_secs(30);

/// A test that is there already keeps what is not given anew.
pub fn add(
    pattern: &str,
    until: Option<Date>,
    reason: Option<String>,
    options: &Options,
    host: &Host,
) -> Result<Entry> {
    let (cwd, root) = (&options.selection.cwd, project::root(&options.selection.cwd));
    let quarantine = Quarantine::read(cwd)?;
    let trials = ProjectTrials::open(pattern, options, host, Expect::Many)?;
    let target = trials.resolved.target.clone();
    let (history, has_failure) = (History::of(cwd), |it: &crate::model::Diagnosis| it.seen_failure().is_some());
    let diagnosis = history
        .latest_witnessed(&target.id)?
        .map_or_else(|| history.latest(&target.id, has_failure), |it| Ok(Some(it)))?;
    let mut trials = trials.in_project_of(diagnosis.as_ref().and_then(|it| it.replay.as_ref()))?;
    let project = trials.resolved.launch.project.clone();
    let witness = diagnosis
        .as_ref()
        .and_then(|it| it.witness.clone())
        .map(|it| Halves { failing: it.failing.setting, passing: it.passing.setting });
    // The source may have been edited since, so the failure is taken from today's run where it can be.
    let mut seen = match &witness {
        Some(halves) => Vec::from_iter(trials.run(&halves.failing.clone().into())?.status.failure().cloned()),
        None => Vec::new(),
    };
    if seen.is_empty() {
        seen.extend(diagnosis.and_then(|it| it.seen_failure().cloned()).map(Failure::thrown));
    }
    let is_known = quarantine.tests.iter().any(|entry| entry.test == target.id && !entry.failures.is_empty());
    if seen.is_empty() && options.failure.is_none() && !is_known {
        seen.extend(first_failure(&mut trials)?);
    }
    let mut failures = Vec::from_iter(seen.into_iter().map(|thrown| KnownFailure::of(thrown, root, true)));
    let reported = options.failure.as_ref().map(|text| failure::of_test(text, &target, root, &mut Vec::new()));
    if let Some(text) = reported.filter(|text| !failures.iter().any(|known| known.is_described_by(text, root))) {
        let is_headed = options.failure.as_ref().is_some_and(|log| failure::names(log, &target.id));
        failures.push(KnownFailure::of(reported::thrown_in(&text, is_headed, &options.selection)?, root, false));
    }
    drop(trials);
    Quarantine::update(cwd, |tests| {
        let new =
            Entry { test: target.id.clone(), project, reason, until, failures, witness, others: Default::default() };
        let entry = match tests.extract_if(.., |entry| entry.test == target.id).last() {
            Some(old) => renewed(old, new),
            None => new,
        };
        tests.push(entry.clone());
        Ok(entry)
    })
}

fn renewed(old: Entry, new: Entry) -> Entry {
    Entry {
        until: new.until.or(old.until.filter(|_| !old.is_expired())),
        project: new.project.or(old.project),
        reason: new.reason.or(old.reason),
        failures: if new.failures.is_empty() { old.failures } else { new.failures },
        witness: new.witness.or(old.witness),
        ..old
    }
}

fn first_failure(trials: &mut ProjectTrials) -> Result<Option<Thrown>> {
    let started = Instant::now();
    for _ in (0..MOST_RUNS).take_while(|_| started.elapsed() < MOST_TIME) {
        match trials.run(&Setting::in_order(Order::Declared).into())?.status {
            Status::Passed => {}
            Status::Failed(thrown) => return Ok(Some(thrown)),
            Status::Void(reason) => return Err(Error::new(format!("the test did not run: {reason}"))),
        }
    }
    Ok(None)
}

/// The test need not exist any more.
pub fn remove(pattern: &str, file: Option<&Path>, occurrence: Option<u32>, cwd: &Path) -> Result<Entry> {
    Quarantine::update(cwd, |tests| {
        let is_meant = |entry: &&Entry| {
            file.is_none_or(|file| Path::new(&entry.test.file).ends_with(file.strip_prefix(".").unwrap_or(file)))
                && occurrence.is_none_or(|it| it == entry.test.occurrence)
        };
        let among = Vec::from_iter(tests.iter().filter(is_meant).cloned());
        let mut found = Pattern::new(pattern).select(&among, |entry| (&entry.test.name, &entry.test.file));
        found.dedup_by_key(|entry| &entry.test);
        match found[..] {
            [only] => {
                tests.retain(|entry| entry.test != only.test);
                Ok(only.clone())
            }
            [] => Err(Error::new(format!(
                "no test in the quarantine matches \"{}\". See flakerad quarantine list.",
                one_line(pattern)
            ))),
            _ => {
                let lines =
                    found.iter().map(|it| format!("\n  {} ({})", one_line(&it.test.name), one_line(&it.test.file)));
                Err(Error::new(format!(
                    "{} tests match. Give a full name, --file or --occurrence:{}",
                    found.len(),
                    String::from_iter(lines)
                )))
            }
        }
    })
}
