//! Folds runs, in any order, into a small record per test, so that no run has to be kept.

use indexmap::IndexMap;

use super::analysis::{Analysis, Run};
use super::kind::CHANCE;
use super::record::Record;
use crate::junit::{Status, TestResult};
use crate::render::text::count;

const VERSION: u32 = 1;
/// Stands for the test command when it fails and no test does.
pub const COMMAND_ID: &str = "(the test command itself)";

#[derive(Default)]
pub struct Tally {
    /// Each run's number, in the order added. A record names a run by its place here.
    numbers: Vec<u64>,
    tests: IndexMap<String, Record>,
    command: Option<Record>,
    warnings: Vec<(u64, String)>,
}

impl Tally {
    pub fn add(&mut self, run: &Run) {
        let place = self.numbers.len();
        self.numbers.push(run.run);
        let mut next = 0;
        for result in &run.results {
            let index = self.index_of(&result.match_key(), next);
            self.tests[index].add(place, run.run, result);
            next = index + 1;
        }
        if let Some(result) = command_result(run) {
            self.command.get_or_insert_default().add(place, run.run, &result);
        }
        if run.results.is_empty() {
            self.warn(run.run, format!("Run {} reported no tests.", run.run));
        }
    }

    /// Runs mostly list their tests in the same order, so `guess` saves most of the hashing.
    fn index_of(&mut self, key: &str, guess: usize) -> usize {
        if self.tests.get_index(guess).is_some_and(|(guessed, _)| guessed == key) {
            return guess;
        }
        self.tests.get_index_of(key).unwrap_or_else(|| self.tests.insert_full(key.to_owned(), Record::default()).0)
    }

    pub fn warn(&mut self, run: u64, warning: String) {
        self.warnings.push((run, warning));
    }

    /// Whether no run has listed anything, not even a skipped test.
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    pub fn finish(mut self) -> Analysis {
        let runs = self.numbers.len();
        let mut order: Vec<(u64, usize)> = self.numbers.iter().copied().zip(0..).collect();
        order.sort_unstable();
        let mut failing: Vec<_> = self.tests.iter().filter(|(_, record)| record.failing_id().is_some()).collect();
        failing.sort_unstable_by_key(|(key, _)| *key);

        let mut all: Vec<_> = failing.iter().flat_map(|(_, record)| record.flakes(&order)).collect();
        for mut flake in self.command.iter().flat_map(|record| record.flakes(&order)) {
            flake.outside_test = true;
            all.push(flake);
        }
        all.sort_by(|a, b| b.rate.total_cmp(&a.rate).then(b.failed.cmp(&a.failed)).then_with(|| a.id.cmp(&b.id)));
        let (broken, flakes) = all.into_iter().partition(|flake| flake.is_broken());

        self.warnings.sort_by_key(|(run, _)| *run);
        let mut warnings: Vec<String> = self.warnings.into_iter().map(|(_, warning)| warning).collect();
        warnings.extend(failing.iter().filter_map(|(_, record)| twins_warning(record)));
        let missing: usize = self.tests.values().filter(|record| record.listed() < runs).map(Record::tests).sum();
        if missing > 0 {
            warnings.push(format!(
                "Some runs did not list {}. A test's rate counts only the runs in which it ran.",
                count(missing, "test")
            ));
        }
        Analysis {
            version: VERSION,
            runs,
            tests: self.tests.values().map(Record::tests).sum(),
            flakes,
            broken,
            missable_rate: 1.0 - CHANCE.powf(1.0 / runs as f64),
            left_out_runs: Vec::new(),
            warnings,
        }
    }
}

/// A failing test explains any exit code, so such a run says nothing about the command.
fn command_result(run: &Run) -> Option<TestResult> {
    let code = run.exit_code.filter(|_| run.failures() == 0)?;
    Some(TestResult {
        id: COMMAND_ID.to_owned(),
        status: if code == 0 { Status::Passed } else { Status::Failed },
        message: Some(format!("exited with error code {code}, though no test failed")),
        ..TestResult::default()
    })
}

fn twins_warning(record: &Record) -> Option<String> {
    let (tests, id) = (record.tests(), record.failing_id()?);
    (tests > 1).then(|| {
        format!("{tests} tests are called \"{id}\", so a failure may be put down to the wrong one. Rename them.")
    })
}
