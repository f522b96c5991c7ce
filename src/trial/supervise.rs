//! Watches a worker through one plan: reads its records, slows it down if asked, and notices when it hangs.

use std::time::{Duration, Instant};

use super::protocol::{Event, Plan, Record};
use super::transcript::{Ending, Transcript};
use super::worker::Worker;
use crate::model::{Error, Result, TestId};
use crate::process::{Cancel, GRACE, POLL, room};

/// For loading, a neighbour, or a hook outside the target.
pub const SILENCE_LIMIT: Duration = Duration::from_secs(180);
/// For a test, however quick it has been.
pub const SHORTEST_HANG_LIMIT: Duration = Duration::from_secs(10);
/// For a template to fork.
const FORK_LIMIT: Duration = Duration::from_secs(10);
/// For the runner's `after` hooks, once the target has its result.
const CLEAN_UP_LIMIT: Duration = Duration::from_secs(20);
/// For a test that has hung to show that its thread still responds.
const STUCK_LIMIT: Duration = Duration::from_millis(500);
/// On a full disk the records stop, which looks like a slow test.
const ROOM_PERIOD: Duration = Duration::from_millis(250);
/// A run and its pause together, unless the run would be shorter than any sleep.
const DUTY_PERIOD: Duration = Duration::from_millis(20);
/// So that Ctrl-C is still noticed.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// When to give up on a run.
#[derive(Clone, Debug)]
pub struct Limits {
    pub cancel: Cancel,
    pub deadline: Instant,
    pub hang: HangLimit,
    /// A plan that is under way then ends as if it had hung, with the records that it has so far.
    pub cut_off: Option<Instant>,
}

#[derive(Clone, Copy, Debug)]
pub enum HangLimit {
    Exactly(Duration),
    /// Longer, if the runner would allow it: its own timeout gives a better failure, and runs the clean-up.
    AtLeast(Duration),
}

impl Limits {
    pub fn new(cancel: Cancel, deadline: Instant, hang: HangLimit) -> Self {
        Self { cancel, deadline, hang, cut_off: None }
    }

    pub fn is_cut_off(&self) -> bool {
        self.cut_off.is_some_and(|cut_off| Instant::now() >= cut_off)
    }

    /// Both a cancellation and the deadline give [`Error::Interrupted`].
    pub fn check(&self) -> Result<()> {
        if self.cancel.is_requested() || Instant::now() >= self.deadline { Err(Error::Interrupted) } else { Ok(()) }
    }
}

impl HangLimit {
    pub fn given(self, runner_timeout_ms: Option<f64>) -> Duration {
        let runners = runner_timeout_ms.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0 * 2.0).ok());
        match self {
            Self::Exactly(limit) => limit,
            Self::AtLeast(limit) => limit.max(runners.unwrap_or_default()),
        }
    }
}

/// `bystanders` are paused while the target runs.
pub fn supervise(worker: &mut Worker, plan: &Plan, limits: &Limits, bystanders: &[Worker]) -> Result<Transcript> {
    worker.send(plan)?;
    let mut transcript = Transcript::for_listener(worker.listener);
    let (mut since, mut limit) = (Instant::now(), if worker.listener.is_some() { FORK_LIMIT } else { SILENCE_LIMIT });
    let (is_target, mut is_in_target) =
        (|test: &TestId| plan.round.is_some() || Some(test) == plan.target.as_ref(), false);
    let limit_after_a_test = if plan.round.is_some() { SILENCE_LIMIT } else { CLEAN_UP_LIMIT };
    let (mut had_room, mut slow_from, mut running_since) = (Instant::now(), None, None);
    while transcript.ending.is_none() {
        // Asked first, so that the records of a process that has just ended are all read.
        let exit = worker.exit_status();
        while let Some(Record { realm, event }) = worker.next_record()? {
            match &event {
                Event::Loaded => tracing::debug!(realm.process, realm.thread, "the hooks have loaded"),
                Event::Forked { .. } => limit = SILENCE_LIMIT,
                Event::Held { before, .. } => tracing::debug!(before, "a template has loaded"),
                Event::Remote { address } => tracing::debug!(address, "a connection to another machine"),
                Event::Pauses { after_ms } => {
                    let after = after_ms.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok());
                    (slow_from, running_since) = (after.map(|after| Instant::now() + after), None);
                }
                Event::Begin { test, timeout_ms } if is_target(test) => {
                    (since, limit, is_in_target) = (Instant::now(), limits.hang.given(*timeout_ms), true);
                    bystanders.iter().for_each(|spare| spare.group.pause());
                }
                Event::Begin { .. } if !is_in_target => since = Instant::now(),
                Event::Result { test, .. } if is_target(test) => {
                    (since, limit, is_in_target) = (Instant::now(), limit_after_a_test, false)
                }
                _ => {}
            }
            transcript.add(event);
        }
        let hung = (since.elapsed() > limit || limits.is_cut_off()).then_some(Ending::Hung(limit));
        transcript.ending = transcript.ending.or(exit.map(Ending::Exited)).or(hung);
        if had_room.elapsed() > ROOM_PERIOD || matches!(transcript.ending, Some(Ending::Exited(_) | Ending::Hung(_))) {
            room::check().inspect_err(|_| worker.abandon(STUCK_LIMIT))?;
            had_room = Instant::now();
        }
        if transcript.ending.is_none() {
            limits.check().inspect_err(|_| worker.abandon(GRACE))?;
            worker.log.cap();
            match slow_from {
                Some(from) if Instant::now() >= from => slow_down(worker, plan.setting.slowdown(), &mut running_since),
                _ => std::thread::sleep(POLL),
            }
        }
    }
    bystanders.iter().for_each(|spare| spare.group.resume());
    if plan.target.as_ref().is_none_or(|target| !transcript.has_result(target)) {
        transcript.output = worker.log.last_output();
        tracing::debug!(?transcript.ending, transcript.output);
    }
    if matches!(transcript.ending, Some(Ending::Hung(_))) {
        worker.abandon(STUCK_LIMIT);
    }
    Ok(transcript)
}

/// Pauses the worker for its share of the time that it has run. That is measured, since a short sleep runs far over.
fn slow_down(worker: &Worker, factor: u32, running_since: &mut Option<Instant>) {
    let since = running_since.unwrap_or_else(Instant::now);
    std::thread::sleep(DUTY_PERIOD / factor);
    worker.group.pause();
    std::thread::sleep((since.elapsed() * (factor - 1)).min(LONGEST_PAUSE));
    worker.group.resume();
    *running_since = Some(Instant::now());
}
