//! Runs one test once, under a given setting.

use std::path::Path;

use super::worktree::Worktree;
use crate::diagnose::{EVERYDAY_SLOWDOWN, Outcome, Status, Trial, Trials, Variation};
use crate::model::{
    Context, Error, FORMAT_VERSION, Failure, Flags, ListedTest, Neighbour, Options, Order, Reads, Replay, Result,
    Setting, Target,
};
use crate::process::Host;
use crate::project;
use crate::runners::Isolation;
use crate::store::history::History;
use crate::trial::{Expect, ProjectTrials};

/// How the user wants to see a browser's test fail.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "In a browser")]
pub struct Viewing {
    /// Show the browser's window
    #[arg(long)]
    headed: bool,
    /// Record a trace, in .flakerad/traces
    #[arg(long, value_name = "MODE", value_parser = ["on", "off", "retain-on-failure"])]
    trace: Option<String>,
}

impl Viewing {
    /// Returns a note.
    fn apply(&self, trials: &mut ProjectTrials, cwd: &Path) -> Result<Option<String>> {
        if (self.headed || self.trace.is_some()) && !trials.resolved.launch.runner.profile().has_browser() {
            return Err(Error::new("--headed and --trace are for a test in a browser. Leave them out."));
        }
        trials.resolved.launch.args.extend(self.headed.then(|| "--headed".to_owned()));
        let Some(mode) = self.trace.as_ref().filter(|mode| *mode != "off") else { return Ok(None) };
        let folder = History::of(cwd).make_folder().context("cannot make .flakerad")?.join("traces");
        trials.resolved.launch.args.extend([format!("--trace={mode}"), format!("--output={}", folder.display())]);
        Ok(Some("Its trace is under .flakerad/traces. Open the trace.zip with: npx playwright show-trace".to_owned()))
    }
}

pub fn replay(pattern: &str, held: &Flags, viewing: &Viewing, options: &Options, host: &Host) -> Result<Replay> {
    let worktree = Worktree::snapshot(&options.selection.cwd);
    // Otherwise the test may run as it is found, before the viewing is applied or refused.
    let trials = match viewing {
        Viewing { headed: false, trace: None } => ProjectTrials::open_for(pattern, options, host, held),
        _ => ProjectTrials::open(pattern, options, host, Expect::One),
    };
    let mut replay = worktree.explain(trials.and_then(|mut trials| {
        let setting = held.setting(&trials.resolved.target.id.file).map_err(Error::new)?;
        let note = viewing.apply(&mut trials, &options.selection.cwd)?;
        let (mut replay, _) = replay_found(&mut trials, setting)?.map_err(|Stale(reason)| Error::new(reason))?;
        replay.notes.extend(note);
        Ok(replay)
    }))?;
    replay.notes.extend(worktree.changes());
    Ok(replay)
}

/// Why a setting no longer fits the project: it names a test that is gone.
pub(super) struct Stale(pub String);

pub(super) fn replay_found(
    trials: &mut ProjectTrials,
    mut setting: Setting,
) -> Result<std::result::Result<(Replay, Outcome), Stale>> {
    let ListedTest { id, line, .. } = trials.resolved.target.clone();
    if let Order::After { tests } = &mut setting.order {
        tests.iter_mut().for_each(|test| complete(test, &trials.resolved.file_tests));
        if let Some(test) = tests.iter().find(|test| !trials.resolved.launch.root.join(test.file()).is_file()) {
            return Ok(Err(Stale(format!(
                "there is no file {}. Diagnose the test again for a new command.",
                test.file()
            ))));
        }
    }
    // Finding the test has loaded its file in that very process.
    let is_warm = trials.resolved.launch.runner.profile().isolation == Isolation::Sandbox;
    let mut outcome = trials.run(&Trial { is_fresh: is_warm || trials.is_forking(), ..setting.clone().into() })?;
    // A busy machine also stops a process now and then, which a fast clock never does. Here that is quick to try.
    if outcome.status == Status::Passed
        && trials.has_fast_clock()
        && (2..=EVERYDAY_SLOWDOWN).contains(&setting.slowdown())
    {
        outcome =
            trials.run(&Trial { variation: Some(Variation::Paused), is_fresh: true, ..setting.clone().into() })?;
    }
    tracing::debug!(?setting, ?outcome.status, test_took = ?outcome.duration);
    let failure = match &outcome.status {
        Status::Void(reason) => return Err(Error::new(format!("the test did not run: {reason}"))),
        Status::Failed(error) => Some(Failure::of(error, 1)),
        Status::Passed => None,
    };
    if let Order::After { tests } = &setting.order
        && let Some(Neighbour::Test(test)) =
            tests.iter().find(|test| !test.is_loading() && !outcome.neighbours.contains(test))
    {
        return Ok(Err(Stale(format!(
            "{} has no test \"{}\" that can run before this one. If it was renamed, give its new name.",
            test.file, test.name
        ))));
    }
    let notes = if failure.is_none() { unmade_calls(&setting, &outcome) } else { Vec::new() };
    Ok(Ok((Replay { version: FORMAT_VERSION, test: Target { id, line }, setting, failure, notes }, outcome)))
}

/// A person may type a part of a neighbour's name, as for the target.
fn complete(neighbour: &mut Neighbour, file_tests: &[ListedTest]) {
    let Neighbour::Test(test) = neighbour else { return };
    let is_exact = file_tests.iter().any(|known| known.id == *test);
    if let (false, [only]) = (is_exact, &project::find(&test.name, file_tests)[..])
        && only.id.file == test.file
    {
        *test = only.id.clone();
    }
}

fn unmade_calls(setting: &Setting, outcome: &Outcome) -> Vec<String> {
    let mut held: Vec<_> = setting.delays().into_iter().map(|delay| delay.call).collect();
    if let Some(Reads::SameMs { calls }) = &setting.reads {
        held.extend(calls.iter().cloned());
    }
    let unmade = held.iter().filter(|call| !outcome.trace.has_call(call));
    unmade
        .map(|call| format!("The test no longer makes the call {}, so it was not controlled.", call.as_str()))
        .collect()
}
