//! Runs one test once, under a given setting.

use serde::Serialize;

use crate::diagnose::{Outcome, Status, Trials};
use crate::diagnosis::{FORMAT_VERSION, Failure, Target};
use crate::error::{Error, Result};
use crate::process;
use crate::project;
use crate::setting::{Order, Pace, Reads, Setting};
use crate::test_id::{ListedTest, TestId};
use crate::trial::ProjectTrials;

/// What `flakerad replay --json` prints.
#[derive(Debug, Serialize)]
pub struct Replay {
    pub version: u32,
    pub test: Target,
    pub setting: Setting,
    /// Null when the test passed.
    pub failure: Option<Failure>,
    /// Why a pass may mean less than it seems to.
    pub notes: Vec<String>,
}

pub fn replay(trials: &mut ProjectTrials, mut setting: Setting) -> Result<Replay> {
    if matches!(setting.pace, Some(Pace::Slowdown { .. })) && !process::CAN_PAUSE {
        return Err(Error::new("--slowdown needs Linux or macOS: this platform cannot pause a process"));
    }
    let ListedTest { id, line, .. } = trials.resolved.target.clone();
    if let Order::After { tests } = &mut setting.order {
        tests.iter_mut().for_each(|test| complete(test, &trials.resolved.file_tests));
        if let Some(test) = tests.iter().find(|test| !trials.resolved.launch.root.join(&test.file).is_file()) {
            return Err(Error::new(format!(
                "there is no file {}. Diagnose the test again for a new command.",
                test.file
            )));
        }
    }
    let outcome = trials.run(&setting.clone().into())?;
    let failure = match &outcome.status {
        Status::Void(reason) => return Err(Error::new(format!("the test did not run: {reason}"))),
        Status::Failed(error) => Some(Failure::of(error, 1)),
        Status::Passed => None,
    };
    if let Order::After { tests } = &setting.order
        && let Some(test) = tests.iter().find(|test| !test.name.is_empty() && !outcome.neighbours.contains(test))
    {
        return Err(Error::new(format!(
            "{} has no test \"{}\" that can run before this one. If it was renamed, give its new name.",
            test.file, test.name
        )));
    }
    let notes = if failure.is_none() { unmade_calls(&setting, &outcome) } else { Vec::new() };
    Ok(Replay { version: FORMAT_VERSION, test: Target { id, line }, setting, failure, notes })
}

/// A person may type a part of a neighbour's name, as for the target.
fn complete(test: &mut TestId, file_tests: &[ListedTest]) {
    let is_exact = file_tests.iter().any(|known| known.id == *test);
    if let (false, [only]) = (is_exact || test.name.is_empty(), &project::find(&test.name, file_tests)[..])
        && only.id.file == test.file
    {
        *test = only.id.clone();
    }
}

fn unmade_calls(setting: &Setting, outcome: &Outcome) -> Vec<String> {
    let held = match (&setting.pace, &setting.reads) {
        (Some(Pace::Late { call, .. } | Pace::Stall { call, .. }), _) => std::slice::from_ref(call),
        (_, Some(Reads::SameMs { calls })) => calls,
        _ => &[],
    };
    let unmade = held.iter().filter(|call| !outcome.trace.has_call(call));
    unmade.map(|call| format!("The test no longer makes the call {call}, so it was not held.")).collect()
}
