//! Runs a test of another file, the companion, beside the target. They take turns by signal files:
//!
//! 1. The companion loads, gives `ready`, and waits for `go`.
//! 2. The target runs up to its step, gives `go`, and waits for `held`.
//! 3. The companion runs up to its step, gives `held`, and waits for `over`.
//! 4. The target runs to its end, and `over` is given. If it repeats a touch, it gives that itself and waits for `done`.
//!
//! A side that ends without reaching its step has its signals given for it.

use std::path::Path;
use std::time::Instant;

use super::pool::Pool;
use super::protocol::{Event, Meeting, Plan};
use super::transcript::Transcript;
use crate::diagnose::{Status, Variation};
use crate::model::{Act, Context, Resource, Result, TestId};
use crate::process::{POLL, Scratch};
use crate::runners::Launch;

const GAVE_WAY: &str = "a fork gave way beside another test";

pub struct Companion<'a> {
    pub test: &'a TestId,
    pub resource: &'a Resource,
    pub step: u32,
}

/// The target's transcript, and what the companion did at each step.
pub fn meet(
    [pool, companions]: [&mut Pool; 2],
    launch: &Launch,
    plan: Plan,
    step: u32,
    companion: Companion,
) -> Result<(Transcript, Vec<Act>)> {
    let (forks, again) = ([pool.forks, companions.forks], plan.clone());
    let scratch = Scratch::new().context("cannot make a temporary folder")?;
    let folder = scratch.path();
    let (resource, pause_ms, variables) = (companion.resource.clone(), None, Vec::new());
    let own = Meeting { folder: folder.to_owned(), resource, is_companion: false, step, pause_ms, variables };
    let variables = launch.runner.profile().workers.second.iter().map(|&(name, value)| (name.into(), value.into()));
    let other = Plan {
        files: vec![companion.test.file.clone()],
        target: Some(companion.test.clone()),
        meeting: Some(Meeting {
            is_companion: true,
            step: companion.step,
            variables: variables.collect(),
            ..own.clone()
        }),
        ..Plan::default()
    };
    let target = plan.target.clone();
    let (own, other) = std::thread::scope(|scope| {
        let other = scope.spawn(|| {
            let transcript = companions.execute(launch, &other.files.clone(), other);
            give(folder, &["ready", "held", "done"]);
            transcript
        });
        let wait_for = |signal: &str| {
            while !folder.join(signal).exists() {
                std::thread::sleep(POLL);
            }
        };
        wait_for("ready");
        let pause_ms = matches!(plan.variation, Some(Variation::InSeries)).then(|| {
            let started = Instant::now();
            give(folder, &["go", "over"]);
            wait_for("done");
            u32::try_from(started.elapsed().as_millis()).unwrap_or(u32::MAX)
        });
        let plan = Plan { meeting: Some(Meeting { pause_ms, ..own }), ..plan };
        let own = pool.execute(launch, &plan.files.clone(), plan);
        give(folder, &["go", "over"]);
        (own, other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let TestId { name, file, .. } = companion.test;
    let (mut own, other) = (own?, other?);
    // A side whose fork gave way has run again, after its signals were given.
    if forks != [pool.forks, companions.forks] || own.discarded_runs + other.discarded_runs > 0 {
        pool.stop_forking(GAVE_WAY);
        companions.stop_forking(GAVE_WAY);
        let (transcript, acts) = meet([pool, companions], launch, again.clone(), step, companion)?;
        return Ok((transcript.after(&own, &again), acts));
    }
    let outcome = other.outcome_of(companion.test);
    if let (Status::Void(reason), Some(test)) = (outcome.status, target) {
        own.add(Event::Void { test, reason: format!("\"{name}\" of {file} did not run beside it: {reason}") });
    }
    Ok((own, outcome.trace.touches.iter().map(|touch| touch.act).collect()))
}

fn give(folder: &Path, signals: &[&str]) {
    signals.iter().for_each(|signal| _ = std::fs::write(folder.join(signal), ""));
}
