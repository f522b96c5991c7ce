//! Runs the project's other test files once each, to see what they touch.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::pool::Pool;
use super::protocol::{Plan, Task};
use super::supervise::HangLimit;
use crate::diagnose::Survey;
use crate::model::{Error, Order, Result, Setting};
use crate::project::{Resolved, read_text, sibling_files};

const MOST_WORKERS: usize = 4;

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
        let (queue, deadline) = (Mutex::new(files.iter()), Instant::now() + time);
        let work = |mut pool: Pool| {
            pool.limits.deadline = deadline.min(pool.limits.deadline);
            pool.limits.hang = HangLimit::AtLeast(super::SHORTEST_HANG_LIMIT);
            let mut ran = Vec::new();
            while let Some(file) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                let setting = Setting::in_order(Order::Declared);
                let plan = Plan { task: Task::Discover, files: vec![file.clone()], setting, ..Plan::default() };
                match pool.execute(launch, &files, plan) {
                    Ok(transcript) => ran.push(transcript.touches_by_test()),
                    Err(Error::Interrupted) => break,
                    Err(error) => tracing::debug!(file, %error, "left out of the survey"),
                }
            }
            ran
        };
        let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS).min(files.len());
        // Nobody named these tests, so they may not reach another machine whatever the target may.
        let pools = (0..workers).map(|_| pool.another(false)).collect::<Result<Vec<_>>>()?;
        let ran: Vec<_> = std::thread::scope(|scope| {
            let threads = Vec::from_iter(pools.into_iter().map(|pool| scope.spawn(|| work(pool))));
            threads
                .into_iter()
                .flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        pool.limits.check()?;
        let (missed, mut tests) = (files.len() - ran.len(), ran.concat());
        tests.sort_by(|(a, _), (b, _)| a.file.cmp(&b.file));
        Ok(Survey { tests, missed })
    }
}
