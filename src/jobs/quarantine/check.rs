//! Whether each entry of the quarantine is still needed.

use crate::diagnose::{Hint, Trials};
use crate::jobs::watch::{Aim, diagnose_found, options_for};
use crate::model::{Checked, Error, FORMAT_VERSION, OnProgress, Options, Result, Review, Standing, Verdict};
use crate::process::Host;
use crate::project;
use crate::store::quarantine::{Entry, Quarantine};
use crate::trial::{Expect, ProjectTrials, tests_in};

pub fn check(options: &Options, host: &Host, on_progress: OnProgress) -> Result<Review> {
    let checked = |entry: &Entry| {
        let (status, detail) = standing(entry, options, host, on_progress)
            .unwrap_or_else(|error| (Standing::Unchecked, error.to_string()));
        Checked { entry: entry.outline(), status, detail }
    };
    Ok(Review {
        version: FORMAT_VERSION,
        tests: Quarantine::read(&options.selection.cwd)?.tests.iter().map(checked).collect(),
    })
}

fn standing(entry: &Entry, options: &Options, host: &Host, on_progress: OnProgress) -> Result<(Standing, String)> {
    let says = |standing, detail: &str| Ok((standing, detail.to_owned()));
    let path = project::root(&options.selection.cwd).join(&entry.test.file);
    if !path.is_file() {
        return says(Standing::Gone, "Its file is gone.");
    }
    if let Some(day) = entry.until.filter(|_| entry.is_expired()) {
        return says(Standing::Expired, &format!("Its last day was {day}."));
    }
    let mut options = options_for(&entry.test, options);
    options.selection.project.clone_from(&entry.project);
    let mut trials = match ProjectTrials::open(&entry.test.name, &options, host, Expect::Many) {
        Ok(trials) if trials.resolved.target.id == entry.test => trials,
        Err(error) if tests_in(&path, &options, host)?.contains(&entry.test) => return Err(error),
        _ => return says(Standing::Gone, "Its file has no test of that name that runs."),
    };
    if let Some(halves) = &entry.witness
        && trials.run(&halves.failing.clone().into())?.status.failure().is_some()
    {
        return says(Standing::Needed, "Its witness still fails.");
    }
    // A change that only shifts the draws passes the old seed by luck.
    let diagnosis = diagnose_found(trials, Aim::CheckFix(&Hint::default()), &options, on_progress)?;
    match diagnosis.verdict {
        _ if diagnosis.seen_failure().is_some() => says(Standing::Needed, "It still fails."),
        Verdict::NotReproduced if entry.failures.iter().any(|known| known.seen_here) => {
            says(Standing::Fixed, "Nothing makes it fail any more.")
        }
        Verdict::NotReproduced => {
            says(Standing::Needed, "It has never failed under flakerad, so a fix cannot be shown.")
        }
        _ => Err(Error::new(diagnosis.evidence)),
    }
}
