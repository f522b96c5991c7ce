//! Folds runs, in any order, into a small record per test, so that no run has to be kept.

use indexmap::IndexMap;

use super::analysis::{Analysis, COMMAND_ID, Flake, Run};
use super::kind::{CHANCE, link};
use super::record::TrackRecord;
use crate::junit::{Passes, TestResult, TestStatus};
use crate::model::count;

const VERSION: u32 = 1;

#[derive(Default)]
pub struct Ledger {
    /// Each run's number, in the order added. A record names a run by its place here.
    numbers: Vec<u64>,
    tests: IndexMap<String, TrackRecord>,
    next: usize,
    command: Option<TrackRecord>,
    warnings: Vec<(u64, String)>,
}

impl Ledger {
    pub fn add(&mut self, run: &Run) {
        self.add_with_passes(run, &Passes::default());
    }

    /// `passes` belong to the run too, besides its results.
    pub fn add_with_passes(&mut self, run: &Run, passes: &Passes) {
        let place = self.numbers.len();
        self.numbers.push(run.run);
        for (key, duration_ms) in passes.iter() {
            self.record(key).add_pass(place, duration_ms);
        }
        for result in &run.results {
            self.record(&result.match_key()).add(place, run.run, result);
        }
        if let Some(result) = command_result(run) {
            self.command.get_or_insert_default().add(place, run.run, &result);
        }
        if run.results.is_empty() && passes.is_empty() {
            self.warn(run.run, format!("Run {} reported no tests.", run.run));
        }
    }

    /// Runs mostly list their tests in one order, so trying the record after the last one saves most of the hashing.
    fn record(&mut self, key: &str) -> &mut TrackRecord {
        let index = match self.tests.get_index(self.next) {
            Some((guess, _)) if guess == key => self.next,
            _ => self
                .tests
                .get_index_of(key)
                .unwrap_or_else(|| self.tests.insert_full(key.into(), TrackRecord::default()).0),
        };
        self.next = index + 1;
        &mut self.tests[index]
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
        let of_command = self.command.iter().flat_map(|record| record.flakes(&order));
        all.extend(of_command.map(|flake| Flake { outside_test: true, ..flake }));
        all.sort_by(|a, b| b.rate.total_cmp(&a.rate).then(b.failed.cmp(&a.failed)).then_with(|| a.id.cmp(&b.id)));
        let (broken, mut flakes): (_, Vec<_>) = all.into_iter().partition(|flake| flake.is_broken());
        link(&mut flakes);

        self.warnings.sort_by_key(|(run, _)| *run);
        let mut warnings: Vec<String> = self.warnings.into_iter().map(|(_, warning)| warning).collect();
        warnings.extend(failing.iter().filter_map(|(_, record)| twins_warning(record)));
        let missing: usize = self.tests.values().filter(|record| record.listed() < runs).map(TrackRecord::tests).sum();
        if missing > 0 {
            warnings.push(format!(
                "Some runs did not list {}. A test's rate counts only the runs in which it ran.",
                count(missing, "test")
            ));
        }
        Analysis {
            version: VERSION,
            runs,
            tests: self.tests.values().map(TrackRecord::tests).sum(),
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
        status: if code == 0 { TestStatus::Passed } else { TestStatus::Failed },
        message: Some(format!("exited with error code {code}, though no test failed")),
        ..TestResult::default()
    })
}

fn twins_warning(record: &TrackRecord) -> Option<String> {
    let (tests, id) = (record.tests(), record.failing_id()?);
    (tests > 1).then(|| {
        format!("{tests} tests are called \"{id}\", so a failure may be put down to the wrong one. Rename them.")
    })
}
