//! An extra pool for each spare core, and the loop that spreads a list of trials over the pools.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::pool::Pool;
use crate::process::Cancel;
use crate::runners::Launch;

/// Each holds a runner and a project in memory.
const MOST_EXTRA_POOLS: usize = 3;

#[derive(Default)]
pub struct ExtraPools {
    /// Each gives its pool, unless that cannot fork.
    starting: Vec<JoinHandle<Option<Pool>>>,
    ready: Vec<Pool>,
    /// Set once they have been started, so that it is tried only once.
    cancel: Option<Cancel>,
}

impl ExtraPools {
    /// Returns at once. Each pool loads `files` on a thread of its own.
    pub fn start(&mut self, first: &Pool, launch: &Launch, files: &[String], whole_suite: bool) {
        if self.cancel.is_some() {
            return;
        }
        let cancel = self.cancel.insert(Cancel::default());
        let spare_cores = thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        for _ in 0..spare_cores.min(MOST_EXTRA_POOLS) {
            tracing::debug!("starting an extra pool");
            let (mut pool, launch, files) = (first.guest(cancel.clone()), launch.clone(), files.to_vec());
            let start = move || pool.make_template(&launch, files, whole_suite).is_ok().then_some(pool);
            self.starting.push(thread::spawn(logged(start)));
        }
    }

    /// Those that have loaded by now, and still fork.
    pub fn ready(&mut self) -> &mut [Pool] {
        let started = self.starting.extract_if(.., |thread| thread.is_finished());
        self.ready.extend(started.filter_map(|thread| thread.join().ok().flatten()));
        self.ready.retain(|pool| pool.forks);
        &mut self.ready
    }
}

impl Drop for ExtraPools {
    fn drop(&mut self) {
        self.cancel.iter().for_each(Cancel::request);
        self.starting.drain(..).for_each(|thread| _ = thread.join());
    }
}

/// A new thread would not write to the debug log.
fn logged<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
    let log = tracing::dispatcher::get_default(Clone::clone);
    move || tracing::dispatcher::with_default(&log, || tracing::debug_span!("extra").in_scope(work))
}

/// Each pool takes the next job as it becomes free, until `time` has passed or a result `is_last`. Gives the result of
/// every job that was begun, in order. The first job always is.
pub fn spread<P: Send, J: Sync, R: Send>(
    (first, extra): (&mut P, &mut [P]),
    jobs: &[J],
    time: Duration,
    run: impl Fn(&mut P, &J) -> R + Sync,
    is_last: impl Fn(&R) -> bool + Sync,
) -> Vec<R> {
    let (started, next, is_over) = (Instant::now(), AtomicUsize::new(0), AtomicBool::new(false));
    let work = |pool: &mut P| {
        let mut results = Vec::new();
        while !is_over.load(Ordering::Relaxed) {
            let place = next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(place) else { break };
            let result = run(pool, job);
            is_over.fetch_or(is_last(&result) || started.elapsed() >= time, Ordering::Relaxed);
            results.push((place, result));
        }
        results
    };
    let mut results = thread::scope(|scope| {
        let threads = Vec::from_iter(extra.iter_mut().map(|pool| scope.spawn(logged(|| work(pool)))));
        let mut results = work(first);
        for thread in threads {
            results.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(place, _)| *place);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    const JOBS: [u32; 6] = [0, 1, 2, 3, 4, 5];

    /// The results, and how many jobs each of two pools ran. The barrier makes them run in step.
    fn in_step(time: Duration, is_last: fn(&u32) -> bool) -> (Vec<u32>, [u32; 2]) {
        let (barrier, mut first, mut extra) = (Barrier::new(2), 0, [0]);
        let run = |count: &mut u32, job: &u32| {
            barrier.wait();
            *count += 1;
            *job
        };
        (spread((&mut first, &mut extra), &JOBS, time, run, is_last), [first, extra[0]])
    }

    #[test]
    fn the_pools_share_the_jobs_and_the_results_keep_their_order() {
        assert_eq!(in_step(Duration::MAX, |_| false), (JOBS.to_vec(), [3, 3]));
    }

    #[test]
    fn a_job_that_has_begun_is_finished_when_the_time_is_up_or_a_result_is_the_last() {
        assert_eq!(in_step(Duration::ZERO, |_| false), (vec![0, 1], [1, 1]));
        assert_eq!(in_step(Duration::MAX, |job| *job >= 2), (vec![0, 1, 2, 3], [2, 2]));
    }
}
