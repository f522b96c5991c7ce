//! Runs the project's other test files once each, to see what they touch.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::pool::Pool;
use super::protocol::{Plan, Task};
use super::supervise::{HangLimit, SHORTEST_HANG_LIMIT};
use super::transcript::Transcript;
use crate::diagnose::Survey;
use crate::model::{Error, Order, Result, Setting, TestId, Touch};
use crate::project::{Resolved, read_text, sibling_files};
use crate::runners::{Isolation, Launch};

const MOST_WORKERS: usize = 4;
/// A project that runs files in parallel has at least these.
const MOST_BROWSERS: usize = 2;
/// For a runner whose files share a process.
const MOST_FILES_A_PROCESS: usize = 250;

/// How many files of a batch ran to their end, and what their tests touched.
struct Ran {
    files: usize,
    tests: Vec<(TestId, Vec<Touch>)>,
}

/// Knows which files are yet to run.
#[derive(Default)]
pub struct Surveyor(Option<Vec<String>>);

impl Surveyor {
    /// Runs the files whose text has one of `clues` or, with none, all that are left.
    pub fn survey(&mut self, pool: &Pool, resolved: &Resolved, clues: &[String], time: Duration) -> Result<Survey> {
        let Resolved { launch, target, .. } = resolved;
        let left = self.0.get_or_insert_with(|| sibling_files(launch));
        left.retain(|file| *file != target.id.file);
        let has_clue = |file: &mut String| {
            clues.is_empty()
                || read_text(&launch.root.join(file)).is_some_and(|text| clues.iter().any(|it| text.contains(it)))
        };
        let files = Vec::from_iter(left.extract_if(.., has_clue));
        let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS).min(files.len());
        let has_browser = launch.runner.profile().has_browser();
        let workers = if has_browser { workers.min(MOST_BROWSERS) } else { workers };
        let most = if launch.runner.profile().isolation == Isolation::SuiteProcess { MOST_FILES_A_PROCESS } else { 1 };
        let size = files.len().div_ceil(workers.max(1)).clamp(1, most);
        let (batches, cut_off) = (Mutex::new(files.chunks(size)), Instant::now() + time);
        let take = || batches.lock().ok()?.next();
        let work = |pool: &mut Pool| {
            let mut ran = Vec::new();
            while take().is_some_and(|batch| run_batch(pool, launch, &files, batch, &mut ran).is_ok()) {}
            ran
        };
        // Nobody named these tests, so they may not reach another machine whatever the target may.
        let mut host = pool.another(false);
        (host.limits.cut_off, host.limits.hang) = (Some(cut_off), HangLimit::AtLeast(SHORTEST_HANG_LIMIT));
        host.runs_many_tests = true;
        // Dropped before the host, on whose stage they may be.
        let mut guests = Vec::from_iter((1..workers).map(|_| host.guest(host.limits.cancel.clone())));
        if has_browser && !guests.is_empty() && host.warm_up(launch, &files).is_err() {
            guests.clear();
        }
        let ran: Vec<_> = std::thread::scope(|scope| {
            let threads = Vec::from_iter(guests.iter_mut().chain([&mut host]).map(|pool| scope.spawn(|| work(pool))));
            threads
                .into_iter()
                .flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        pool.limits.check()?;
        let missed = files.len() - ran.iter().map(|it| it.files).sum::<usize>();
        let mut tests = Vec::from_iter(ran.into_iter().flat_map(|it| it.tests));
        tests.sort_by(|(a, _), (b, _)| a.file.cmp(&b.file));
        Ok(Survey { tests, missed })
    }
}

/// A file that does not load, or ends the process, keeps the others from running, so those are tried again in halves.
fn run_batch(pool: &mut Pool, launch: &Launch, all: &[String], batch: &[String], ran: &mut Vec<Ran>) -> Result<()> {
    if pool.limits.is_cut_off() {
        return Err(Error::Interrupted);
    }
    let setting = Setting::in_order(Order::Declared);
    let plan = Plan { task: Task::Discover, files: batch.to_vec(), setting, ..Plan::default() };
    let left = match pool.execute(launch, all, plan) {
        Ok(transcript) => {
            let (done, left) = sort_out(&transcript, batch, pool.limits.is_cut_off());
            ran.push(done);
            left
        }
        Err(Error::Interrupted) => return Err(Error::Interrupted),
        Err(error) if batch.len() == 1 => {
            tracing::debug!(?batch, %error, "left out of the survey");
            Vec::new()
        }
        Err(_) => batch.to_vec(),
    };
    left.chunks(left.len().div_ceil(2).max(1)).try_for_each(|half| run_batch(pool, launch, all, half, ran))
}

/// What a batch gave, and the files that it never got to.
fn sort_out(transcript: &Transcript, batch: &[String], is_cut_off: bool) -> (Ran, Vec<String>) {
    // They must not become suspects, which would be run again.
    let reaching = transcript.remote_files();
    let (left, begun): (Vec<_>, Vec<_>) = batch
        .iter()
        .filter(|file| !reaching.contains(file))
        .cloned()
        .partition(|file| batch.len() > 1 && transcript.has_left_out(file));
    let has_failed = is_cut_off && transcript.has_died() || batch.len() == 1 && transcript.unloadable.is_some();
    let mut tests = transcript.touches_by_test();
    tests.retain(|(test, _)| !reaching.contains(&test.file));
    (Ran { files: begun.len().saturating_sub(has_failed.into()), tests }, left)
}
