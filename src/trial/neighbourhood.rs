//! Which tests and files can run before the target.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::listing;
use super::pool::Pool;
use super::protocol::{Plan, Task};
use crate::model::{Neighbour, Order, Result, Scope, Setting, TestId};
use crate::project::{Resolved, sibling_files};
use crate::runners::{Isolation, Launch};

/// A suite that usually spreads over many workers is too slow in one, run after run.
const MOST_SHARING_FILES: usize = 30;

/// What a warm worker changes, nearly any file that loads the same modules changes too.
const NEAREST_FILES: usize = 4;

pub struct Neighbourhood {
    scope: Scope,
    is_chosen_by_user: bool,
    loads_whole_suite: bool,
    /// Other files are tried as neighbours, but are no part of the test's usual place.
    pub is_spread: bool,
    /// The project's own runs let the target's file share a process with others.
    pub shares_a_process: bool,
}

impl Neighbourhood {
    pub fn of(Resolved { launch, target, notes, .. }: &mut Resolved, scope: Option<Scope>, pool: &Pool) -> Self {
        let loads_whole_suite = launch.runner.profile().isolation == Isolation::SuiteProcess;
        let shares_a_process = loads_whole_suite || pool.sharing_files.contains(&target.id.file);
        let is_chosen_by_user = scope.is_some();
        let scope = scope.unwrap_or_else(|| {
            let files = if shares_a_process && !loads_whole_suite { sibling_files(launch).len() } else { 0 };
            if files > MOST_SHARING_FILES {
                notes.push(format!(
                    "The {files} test files share workers, so another file can affect this test. Only its own file \
                     was run: --scope suite includes the rest, and is slower."
                ));
            }
            if shares_a_process && files <= MOST_SHARING_FILES { Scope::Suite } else { Scope::File }
        });
        Self { scope, is_chosen_by_user, loads_whole_suite, is_spread: false, shares_a_process }
    }

    /// For a diagnosis. A replay command's usual place stays the whole suite.
    pub fn mind_workers(&mut self, launch: &Launch) {
        let may_be = self.loads_whole_suite && launch.is_parallel && !self.is_chosen_by_user;
        self.is_spread = may_be && sibling_files(launch).len() > MOST_SHARING_FILES;
    }

    pub fn has_other_files(&self) -> bool {
        self.scope == Scope::Suite
    }

    /// Leaves the other files out, unless the user asked for them.
    pub fn narrow(&mut self) -> bool {
        let may = self.scope == Scope::Suite && !self.is_chosen_by_user;
        self.scope = if may { Scope::File } else { self.scope };
        may
    }

    pub fn is_whole_suite(&self, order: &Order) -> bool {
        *order == Order::Declared && self.has_other_files() && !self.is_spread
    }

    /// The files that a run in this order loads, the target's last.
    pub fn files_for(&self, order: &Order, Resolved { launch, target, .. }: &Resolved) -> Vec<String> {
        let own = &target.id.file;
        let mut files: Vec<String> = match order {
            Order::After { tests } => tests.iter().map(|test| test.file().to_owned()).collect(),
            _ if self.is_whole_suite(order) && !self.loads_whole_suite => {
                sibling_files(launch).into_iter().take_while(|file| file != own).collect()
            }
            _ => Vec::new(),
        };
        let mut seen = HashSet::from([own.clone()]);
        files.retain(|file| seen.insert(file.clone()));
        files.push(own.clone());
        files
    }

    /// All that could run before the target, in declared order.
    pub fn list(
        &self,
        Resolved { launch, target, file_tests, .. }: &Resolved,
        pool: &mut Pool,
    ) -> Result<Vec<Neighbour>> {
        let tests = match self.scope {
            Scope::File => file_tests.clone(),
            Scope::Suite if self.loads_whole_suite => {
                let (files, setting) = (vec![target.id.file.clone()], Setting::in_order(Order::Declared));
                let plan =
                    Plan { task: Task::List, files: files.clone(), whole_suite: true, setting, ..Plan::default() };
                pool.execute(launch, &files, plan)?.listed.unwrap_or_else(|| file_tests.clone())
            }
            Scope::Suite => listing::list(pool, launch, &sibling_files(launch), Task::List)?.tests,
        };
        let mut ids: Vec<TestId> = tests.into_iter().filter(|test| !test.skipped).map(|test| test.id).collect();
        if launch.runner.profile().has_subtests {
            ids = outermost(&ids, &target.id);
        }
        ids.retain(|id| *id != target.id);
        let mut seen = HashSet::from([&target.id.file]);
        let other_files = ids.iter().filter(|id| self.shares_a_process && seen.insert(&id.file));
        let loading = other_files.map(|id| Neighbour::Loading { file: id.file.clone() });
        Ok(loading.chain(ids.iter().cloned().map(Into::into)).collect())
    }
}

/// The first test of each of the files that are nearest to the target's, if a worker runs several files in turn.
pub fn tests_of_other_files(Resolved { launch, target, .. }: &Resolved, pool: &Pool) -> Result<Vec<Neighbour>> {
    let own = &target.id.file;
    let mut files =
        if launch.runner.profile().isolation == Isolation::Sandbox { sibling_files(launch) } else { Vec::new() };
    files.retain(|file| file != own);
    files.sort_by_key(|file| Reverse(file.chars().zip(own.chars()).take_while(|(a, b)| a == b).count()));
    files.truncate(NEAREST_FILES);
    let mut tests = listing::list(&mut pool.another(false), launch, &files, Task::List)?.tests;
    tests.retain(|test| !test.skipped);
    tests.dedup_by(|a, b| a.id.file == b.id.file);
    Ok(tests.into_iter().map(|test| test.id.into()).collect())
}

/// A subtest runs as a part of its parent, unless that parent is there for the target.
fn outermost(tests: &[TestId], target: &TestId) -> Vec<TestId> {
    let free: Vec<&TestId> = tests.iter().filter(|test| !test.holds(target)).collect();
    free.iter().filter(|test| !free.iter().any(|outer| outer.holds(test))).map(|&test| test.clone()).collect()
}
