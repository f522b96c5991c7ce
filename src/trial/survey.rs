//! Runs the project's other test files once each, to see what they touch.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::pool::Pool;
use super::protocol::{Plan, Task};
use super::supervise::HangLimit;
use crate::diagnose::Survey;
use crate::model::{Error, Order, Result, Setting};
use crate::project::{Resolved, read_text, sibling_files};
use crate::runners::Isolation;

const MOST_WORKERS: usize = 4;
/// For a runner whose files share a process. One that does not load costs the others too.
const FILES_A_PROCESS: usize = 10;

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
        let shares_process = launch.runner.profile().isolation == Isolation::SuiteProcess;
        let batches = files.chunks(if shares_process { FILES_A_PROCESS } else { 1 });
        let (queue, deadline) = (Mutex::new(batches), Instant::now() + time);
        let work = |mut pool: Pool| {
            pool.limits.deadline = deadline.min(pool.limits.deadline);
            pool.limits.hang = HangLimit::AtLeast(super::SHORTEST_HANG_LIMIT);
            let mut ran = Vec::new();
            while let Some(batch) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                let setting = Setting::in_order(Order::Declared);
                let plan = Plan { task: Task::Discover, files: batch.to_vec(), setting, ..Plan::default() };
                match pool.execute(launch, &files, plan) {
                    Ok(transcript) if transcript.listed.is_some() => {
                        ran.push((batch.len(), transcript.touches_by_test()))
                    }
                    // The runner's configuration leaves it out, or it does not load.
                    Ok(_) if batch.len() == 1 => ran.push((1, Vec::new())),
                    Ok(_) => {}
                    Err(Error::Interrupted) => break,
                    Err(error) => tracing::debug!(?batch, %error, "left out of the survey"),
                }
            }
            ran
        };
        let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS).min(files.len());
        let workers = if launch.runner.profile().has_browser() { workers.min(1) } else { workers };
        // Nobody named these tests, so they may not reach another machine whatever the target may.
        let pools = Vec::from_iter((0..workers).map(|_| pool.another(false)));
        let ran: Vec<_> = std::thread::scope(|scope| {
            let threads = Vec::from_iter(pools.into_iter().map(|pool| scope.spawn(|| work(pool))));
            threads
                .into_iter()
                .flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        pool.limits.check()?;
        let missed = files.len() - ran.iter().map(|(count, _)| count).sum::<usize>();
        let mut tests = Vec::from_iter(ran.into_iter().flat_map(|(_, tests)| tests));
        tests.sort_by(|(a, _), (b, _)| a.file.cmp(&b.file));
        Ok(Survey { tests, missed })
    }
}
