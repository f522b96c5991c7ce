//! All that is kept about one test's name over many runs, and the flakes that it amounts to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::advice::watch_arguments;
use super::analysis::{FailureCount, Flake};
use super::kind::classify;
use crate::junit::{TestResult, TestStatus};
use crate::model::mask;

#[derive(Default)]
pub struct TrackRecord {
    /// `ran[n]` holds the runs in which more than `n` tests of this name passed or failed.
    ran: Vec<Places>,
    /// The run being added, and how many tests of this name it has had so far.
    current: Option<usize>,
    twins: usize,
    listed: usize,
    pass_ms: f64,
    timed_passes: u32,
    failing: Option<Box<Failing>>,
}

#[derive(Default)]
struct Failing {
    /// The earliest run's failing result, without its message and stack.
    sample: (u64, TestResult),
    can_be_watched: bool,
    /// A masked message and a site, to an index in `ways`.
    signatures: HashMap<(String, Option<String>), usize>,
    ways: Vec<Way>,
    failures: Vec<FailedRun>,
}

/// One way to fail, as its earliest run worded it.
struct Way {
    first_run: u64,
    example: FailureCount,
}

struct FailedRun {
    run: u64,
    way: usize,
    passed_on_retry: bool,
    duration_ms: Option<f64>,
}

/// A set of runs, by their place in the order added.
#[derive(Default)]
struct Places(Vec<u64>);

impl Places {
    fn insert(&mut self, place: usize) {
        self.0.resize(self.0.len().max(place / 64 + 1), 0);
        self.0[place / 64] |= 1 << (place % 64);
    }

    fn contains(&self, place: usize) -> bool {
        self.0.get(place / 64).is_some_and(|word| word >> (place % 64) & 1 == 1)
    }
}

impl TrackRecord {
    pub fn add(&mut self, place: usize, run: u64, result: &TestResult) {
        // A parent that its subtest failed might have passed or failed by itself.
        if result.status == TestStatus::Skipped || result.failed_by_subtest {
            self.list(place);
        } else if result.status == TestStatus::Failed || result.passed_on_retry {
            self.count(place);
            self.failing.get_or_insert_default().add(run, result);
        } else {
            self.add_pass(place, result.duration_ms);
        }
    }

    pub fn add_pass(&mut self, place: usize, duration_ms: Option<f64>) {
        self.count(place);
        self.pass_ms += duration_ms.unwrap_or_default();
        self.timed_passes += u32::from(duration_ms.is_some());
    }

    fn list(&mut self, place: usize) {
        if self.current != Some(place) {
            (self.current, self.twins) = (Some(place), 0);
            self.listed += 1;
        }
    }

    fn count(&mut self, place: usize) {
        self.list(place);
        if self.twins == self.ran.len() {
            self.ran.push(Places::default());
        }
        self.ran[self.twins].insert(place);
        self.twins += 1;
    }

    /// How many tests have this name. A hook or a file is not one.
    pub fn tests(&self) -> usize {
        if self.failing.as_ref().is_some_and(|failing| failing.sample.1.outside_test) { 0 } else { self.ran.len() }
    }

    /// In how many runs the name appeared, skipped or not.
    pub fn listed(&self) -> usize {
        self.listed
    }

    /// Its name for display, if it ever failed.
    pub fn failing_id(&self) -> Option<&str> {
        self.failing.as_ref().map(|failing| failing.sample.1.id.as_str())
    }

    /// `order` has every run's number and place, sorted.
    pub fn flakes(&self, order: &[(u64, usize)]) -> Vec<Flake> {
        let Some(failing) = &self.failing else { return Vec::new() };
        // Rounded to a microsecond, so that the order of the additions does not show.
        let mean_pass_ms =
            (self.timed_passes > 0).then(|| (self.pass_ms / f64::from(self.timed_passes) * 1e3).round() / 1e3);
        let flake = |(failures, ran): (Vec<&FailedRun>, &Places)| {
            // A hook or a file is listed only when it fails.
            let counts = |place: usize| failing.sample.1.outside_test || ran.contains(place);
            let runs: Vec<u64> = order.iter().filter(|(_, place)| counts(*place)).map(|(run, _)| *run).collect();
            Flake { mean_pass_ms, ..failing.flake(&failures, &runs) }
        };
        failing.by_twin().into_iter().zip(&self.ran).map(flake).collect()
    }
}

impl Failing {
    fn add(&mut self, run: u64, result: &TestResult) {
        if self.failures.is_empty() || run < self.sample.0 {
            let (id, file, outside_test) = (result.id.clone(), result.file.clone(), result.outside_test);
            self.sample = (run, TestResult { id, file, outside_test, ..TestResult::default() });
        }
        self.can_be_watched |= result.can_be_watched();

        let message = result.message.as_deref().unwrap_or_default();
        let example = |count| FailureCount { message: message.to_owned(), count, site: result.site.clone() };
        let signature = (mask(message), result.site.clone());
        let index = *self.signatures.entry(signature).or_insert(self.ways.len());
        match self.ways.get_mut(index) {
            Some(way) if run < way.first_run => *way = Way { first_run: run, example: example(way.example.count + 1) },
            Some(way) => way.example.count += 1,
            None => self.ways.push(Way { first_run: run, example: example(1) }),
        }
        let passed_on_retry = result.status == TestStatus::Passed;
        self.failures.push(FailedRun { run, way: index, passed_on_retry, duration_ms: result.duration_ms });
    }

    /// Tests of one name can change places between runs, so position does not tell them apart. Instead, the first
    /// gets each run's most familiar failure, the second the next, and so on. That never makes a flake out of one test
    /// that always passes and one that always fails.
    fn by_twin(&self) -> Vec<Vec<&FailedRun>> {
        let mut failures: Vec<&FailedRun> = self.failures.iter().collect();
        failures.sort_by_key(|failure| {
            let way = &self.ways[failure.way];
            (failure.run, failure.passed_on_retry, Reverse(way.example.count), way.first_run, &way.example.message)
        });
        let mut twins: Vec<Vec<&FailedRun>> = Vec::new();
        for of_run in failures.chunk_by(|a, b| a.run == b.run) {
            twins.resize_with(twins.len().max(of_run.len()), Vec::new);
            twins.iter_mut().zip(of_run).for_each(|(twin, failure)| twin.push(failure));
        }
        twins
    }

    /// `failures` are in order, one to a run, and `runs` are those in which it ran.
    fn flake(&self, failures: &[&FailedRun], runs: &[u64]) -> Flake {
        let TestResult { id, file, outside_test, .. } = self.sample.1.clone();
        let mut ways: BTreeMap<usize, (usize, u64)> = BTreeMap::new();
        for failure in failures {
            ways.entry(failure.way).or_insert((0, failure.run)).0 += 1;
        }
        let mut ways: Vec<_> = ways.into_iter().collect();
        ways.sort_by_key(|&(_, (count, first_run))| (Reverse(count), first_run));
        let counted = |(way, (count, _)): (usize, _)| FailureCount { count, ..self.ways[way].example.clone() };
        let mut flake = Flake {
            failed: failures.len(),
            total: runs.len(),
            rate: failures.len() as f64 / runs.len() as f64,
            failed_runs: failures.iter().map(|failure| failure.run).collect(),
            retried_runs: failures.iter().filter(|it| it.passed_on_retry).map(|failure| failure.run).collect(),
            failures: ways.into_iter().map(counted).collect(),
            slowest_failure_ms: failures.iter().filter_map(|failure| failure.duration_ms).reduce(f64::max),
            watch: (self.can_be_watched && !outside_test).then(|| watch_arguments(&id, file.as_deref())),
            id,
            file,
            outside_test,
            ..Flake::default()
        };
        flake.kind = classify(&flake, runs);
        flake
    }
}
