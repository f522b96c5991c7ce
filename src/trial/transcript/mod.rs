//! What the records of one plan add up to.

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::process::ExitStatus;
use std::time::Duration;

use indexmap::IndexMap;

use super::protocol::{Event, Plan};
use crate::diagnose::{Outcome, Status};
use crate::model::{CallSite, ListedTest, Source, TestId, Thrown, Touch, Trace, stopped_harm};
use crate::process::exit_status;

#[derive(Debug, Default)]
pub struct Transcript {
    pub is_loaded: bool,
    /// None if the runner never collected a file.
    pub listed: Option<Vec<ListedTest>>,
    pub unloadable: Option<(String, Thrown)>,
    pub unsupported: Option<String>,
    /// The file that began to load last, and whether it got to the end.
    loading: Option<(String, bool)>,
    pub sites: Vec<CallSite>,
    neighbour_sources: Vec<Source>,
    touches: Vec<(When, Touch)>,
    /// In the order of their first records.
    tests: IndexMap<TestId, TestRecords>,
    pub remote: Option<String>,
    remotes: HashSet<String>,
    /// To addresses that are, or may be, another machine's.
    connections: Vec<(When, String)>,
    /// What was first stopped under a shifted date, and whether that was outside any test.
    harm: Option<(String, bool)>,
    pub shares_process: bool,
    pub projects: Vec<String>,
    pub has_global_setup: bool,
    /// The template that was asked, and each fork that took the plan over.
    forks: Vec<u32>,
    /// The template that the plan made.
    pub template: Option<u32>,
    /// It was given to a template, or made one as far as its fork point.
    pub is_past_loading: bool,
    pub unforkable: Option<String>,
    /// The fork stands for a child of the runner's, whose exit status a cold run does not show.
    pub hides_exit_status: bool,
    /// The forks that are gone, of this plan or an earlier one.
    pub ended: Vec<u32>,
    /// How often the target ran in attempts that did not count.
    pub discarded_runs: u32,
    /// What the fork said last. Its ports and children are free only once it is gone.
    last_word: Option<Ending>,
    pub ending: Option<Ending>,
    /// The end of what the runner printed, when something went wrong.
    pub output: String,
}

/// When something was touched or reached. A number counts the tests that had begun.
#[derive(Debug)]
enum When {
    Loading(String),
    InTest(usize),
    AfterTest(usize),
}

#[derive(Debug, Default)]
struct TestRecords {
    has_begun: bool,
    timeout: Option<Duration>,
    result: Option<Status>,
    duration: Duration,
    trace: Trace,
    unhandled: Option<Thrown>,
    outlived: Option<CallSite>,
    void: Option<String>,
    is_skipped: bool,
    remote: Option<String>,
    harm: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Done { reusable: bool },
    Exited(ExitStatus),
    Hung(Duration),
}

impl Transcript {
    pub fn for_listener(template: Option<u32>) -> Self {
        Self { forks: Vec::from_iter(template), is_past_loading: template.is_some(), ..Self::default() }
    }

    /// In place of an attempt that does not count.
    pub fn after(mut self, discarded: &Self, plan: &Plan) -> Self {
        let has_run = plan.target.as_ref().is_some_and(|target| discarded.has_run(target));
        self.discarded_runs += discarded.discarded_runs + u32::from(has_run);
        self.remote = self.remote.or(discarded.remote.clone());
        self
    }

    pub fn is_from_fork(&self) -> bool {
        !self.forks.is_empty()
    }

    pub fn has_ended_fork(&self) -> bool {
        self.ended.iter().any(|process| self.forks.contains(process))
    }

    /// It hung, or a signal ended it.
    pub fn has_died(&self) -> bool {
        match self.ending {
            Some(Ending::Exited(status)) => status.code().is_none(),
            ending => matches!(ending, Some(Ending::Hung(_))),
        }
    }

    /// The paths that the tests wrote or deleted. None if no test has a result.
    pub fn changed_paths(&self) -> Option<Vec<String>> {
        let traces = Vec::from_iter(self.tests.values().filter(|it| it.result.is_some()).map(|it| &it.trace));
        (!traces.is_empty())
            .then(|| traces.iter().flat_map(|it| it.writes.iter().chain(&it.deletes)).cloned().collect())
    }

    /// With those of the attempts that were thrown away.
    pub fn runs_of(&self, test: &TestId) -> u32 {
        u32::from(self.has_run(test)) + self.discarded_runs
    }

    pub fn has_died_waiting(&self) -> bool {
        matches!(self.ending, Some(Ending::Exited(_))) && !self.is_loaded
    }

    pub fn has_harm(&self) -> bool {
        self.harm.is_some()
    }

    pub fn has_begun(&self) -> bool {
        !self.tests.is_empty()
    }

    /// Whether none of the file's tests began, though it may have some that could.
    pub fn has_left_out(&self, file: &str) -> bool {
        let has_tests = self.listed.as_ref().is_none_or(|all| all.iter().any(|it| it.id.file == file && !it.skipped));
        has_tests && self.tests.keys().all(|test| test.file != file)
    }

    fn now(&self, is_in_test: bool) -> When {
        match &self.loading {
            _ if is_in_test => When::InTest(self.tests.len()),
            Some((file, false)) => When::Loading(file.clone()),
            _ => When::AfterTest(self.tests.len()),
        }
    }

    /// A file's first test answers for its loading, and the tests on both sides for a hook of their suites.
    fn answering_for(&self, when: &When) -> impl Iterator<Item = &TestId> {
        let places = match when {
            When::Loading(file) => [self.tests.keys().position(|test| test.file == *file), None],
            When::InTest(begun) => [begun.checked_sub(1), None],
            When::AfterTest(begun) => [begun.checked_sub(1), Some(*begun)],
        };
        places.into_iter().flatten().filter_map(|place| Some(self.tests.get_index(place)?.0))
    }

    /// The files that may have tried to reach another machine.
    pub fn remote_files(&self) -> HashSet<&String> {
        let refused = self.connections.iter().filter(|(_, address)| self.remotes.contains(address));
        refused.flat_map(|(when, _)| self.answering_for(when)).map(|test| &test.file).collect()
    }

    pub fn touches_by_test(&self) -> Vec<(TestId, Vec<Touch>)> {
        let mut tests = IndexMap::<TestId, Vec<Touch>>::new();
        for (when, touch) in &self.touches {
            self.answering_for(when).for_each(|test| tests.entry(test.clone()).or_default().push(touch.clone()));
        }
        tests.into_iter().collect()
    }

    pub fn add(&mut self, event: Event) {
        match event {
            Event::Loaded => self.is_loaded = true,
            Event::Loading { file } => self.loading = Some((file, false)),
            Event::Listed { tests } => {
                self.listed.get_or_insert_default().extend(tests);
                self.loading.iter_mut().for_each(|(_, is_done)| *is_done = true);
            }
            Event::NeighbourSource { source } => self.neighbour_sources.push(source),
            Event::Site { site } => self.sites.push(site),
            Event::Unloadable { file, error } => self.unloadable = Some((file, error)),
            Event::Unsupported { reason } => self.unsupported = Some(reason),
            Event::Begin { test, timeout_ms } => {
                let records = self.tests.entry(test).or_default();
                records.has_begun = true;
                records.timeout = timeout_ms.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok());
            }
            Event::Result { test, skipped, error, duration_ms, trace } => {
                let unfailed = if skipped { Status::Void("the test was skipped".to_owned()) } else { Status::Passed };
                let records = self.tests.entry(test).or_default();
                records.is_skipped = skipped;
                records.result = Some(error.map_or(unfailed, Status::Failed));
                records.duration = Duration::from_secs_f64(duration_ms.max(0.0) / 1000.0);
                let of_other_realms = std::mem::replace(&mut records.trace, *trace);
                records.trace.extend(of_other_realms);
                records.trace.moments.sort_by(|a, b| a.at_ms.total_cmp(&b.at_ms));
            }
            Event::Traced { test, trace } if !self.has_result(&test) => {
                self.tests.entry(test).or_default().trace.extend(*trace)
            }
            Event::Unhandled { test, error } => _ = self.tests.entry(test).or_default().unhandled.get_or_insert(error),
            Event::Outlived { test, site, error } => {
                let records = self.tests.entry(test).or_default();
                records.unhandled.get_or_insert(error);
                records.outlived.get_or_insert(site);
            }
            Event::Touch { touch, is_in_test } => self.touches.push((self.now(is_in_test), touch)),
            Event::Void { test, reason } => self.tests.entry(test).or_default().void = Some(reason),
            Event::Lookup { address } => self.connections.push((self.now(false), address)),
            Event::Remote { address } => {
                self.tests.last_mut().into_iter().for_each(|(_, records)| records.remote = Some(address.clone()));
                self.connections.push((self.now(false), address.clone()));
                self.remotes.insert(address.clone());
                self.remote.get_or_insert(address);
            }
            Event::Harm { act } => {
                let running = self.tests.last_mut().map(|(_, it)| it).filter(|it| it.result.is_none());
                self.harm.get_or_insert((act.clone(), running.is_none()));
                running.into_iter().for_each(|records| _ = records.harm.get_or_insert(act.clone()));
            }
            Event::Projects { names } => self.projects = names,
            Event::SharesProcess => self.shares_process = true,
            Event::Pauses { .. } => {}
            Event::Traced { .. } | Event::Failure { .. } | Event::Part { .. } | Event::Stray { .. } => {}
            Event::GlobalSetup => self.has_global_setup = true,
            Event::Forked { process } => self.forks.push(process),
            Event::Held { process, .. } => (self.template, self.is_past_loading) = (process, true),
            Event::Unforkable { reason } => _ = self.unforkable.get_or_insert(reason),
            Event::Ended { process, status } => {
                self.ended.push(process);
                if self.forks.contains(&process) {
                    self.ending = self.last_word.or(Some(Ending::Exited(exit_status(status))));
                }
            }
            Event::Done { reusable } if self.is_from_fork() => self.last_word = Some(Ending::Done { reusable }),
            Event::Done { reusable } => self.ending = Some(Ending::Done { reusable }),
        }
    }

    pub fn has_result(&self, test: &TestId) -> bool {
        self.tests.get(test).is_some_and(|records| records.result.is_some())
    }

    pub fn has_run(&self, test: &TestId) -> bool {
        self.tests.get(test).is_some_and(|records| records.has_begun || records.result.is_some())
            || self.failure_before(test).is_some()
    }

    /// A test fails too if its own file does not load, or its process dies before any test has begun.
    fn failure_before(&self, test: &TestId) -> Option<Thrown> {
        if let Some((file, error)) = &self.unloadable {
            return (*file == test.file).then(|| error.clone());
        }
        let (file, is_done) = self.loading.as_ref()?;
        let has_died = !is_done || !matches!(self.ending, None | Some(Ending::Done { .. }));
        (*file == test.file && has_died && self.tests.is_empty()).then(|| self.interruption("before the test"))
    }

    pub fn outcome_of(mut self, test: &TestId) -> Outcome {
        let mut outcome = self.take_outcome(test);
        outcome.trace.harm = self.harm.take().map(|(act, _)| act);
        Outcome { neighbours: self.tests.into_keys().filter(|it| it != test).map(Into::into).collect(), ..outcome }
    }

    /// Of a round. A test that skips itself is left out, and one that was refused a connection has no result.
    pub fn outcomes_of(mut self, tests: Vec<TestId>, allows_remote: bool) -> Vec<(TestId, Outcome)> {
        for records in self.tests.values_mut().filter(|_| !allows_remote) {
            records.void = records.void.take().or(records.remote.as_ref().map(|address| {
                format!("it tried to connect to {address}. Pass --allow-side-effects if reruns do no harm.")
            }));
        }
        let tests = Vec::from_iter(tests.into_iter().filter(|it| self.tests.get(it).is_none_or(|it| !it.is_skipped)));
        tests.into_iter().map(|test| (self.take_outcome(&test), test)).map(|(outcome, test)| (test, outcome)).collect()
    }

    /// Exit codes lie, so only the test's own record makes a pass.
    fn take_outcome(&mut self, test: &TestId) -> Outcome {
        let early_failure = self.failure_before(test);
        let TestRecords { has_begun, timeout, result, duration, mut trace, unhandled, outlived, void, harm, .. } =
            self.tests.get_mut(test).map(std::mem::take).unwrap_or_default();
        (trace.timeout, trace.outlived) = (timeout, outlived);
        trace.touches.extend(self.touches.drain(..).map(|(_, touch)| touch));
        trace.neighbour_sources.append(&mut self.neighbour_sources);
        if result.is_none() {
            trace.sites.append(&mut self.sites);
        }
        // Every test answers for what its file or its suite does.
        trace.harm = harm.or(self.harm.clone().filter(|(_, is_outside)| *is_outside).map(|(act, _)| act));
        let void = self.harm.as_ref().map(|(act, _)| stopped_harm(act)).or(void);
        let status = match (void, result, unhandled) {
            (Some(reason), ..) => Status::Void(reason),
            _ if !self.is_loaded => Status::Void(self.fault()),
            (_, Some(Status::Passed) | None, Some(error)) => Status::Failed(error),
            (_, Some(status), _) => status,
            _ if has_begun => Status::Failed(self.interruption("during the test")),
            _ => early_failure.map_or_else(|| Status::Void(self.fault()), Status::Failed),
        };
        let duration = if matches!(self.ending, Some(Ending::Hung(_))) { Duration::ZERO } else { duration };
        Outcome { is_fork: self.is_from_fork(), status, neighbours: Vec::new(), duration, trace }
    }

    fn interruption(&self, when: &str) -> Thrown {
        match self.ending {
            Some(Ending::Hung(limit)) => {
                Thrown::new("Timeout", format!("The test hung: it was stopped after {:.1} s", limit.as_secs_f64()))
            }
            Some(Ending::Exited(status)) if !self.hides_exit_status => {
                Thrown::new("Crash", format!("The process ended {when} ({status})"))
            }
            _ => Thrown::new("Crash", format!("The runner's worker ended {when}")),
        }
    }

    /// Why the plan gave nothing.
    pub fn fault(&self) -> String {
        if let Some((file, error)) = &self.unloadable {
            return format!("{file} does not load: {}: {}", error.name, error.message);
        }
        let cause = match self.ending {
            Some(Ending::Hung(limit)) => format!("the runner was silent for {} s", limit.as_secs()),
            Some(Ending::Exited(status)) if !status.success() => format!("the runner ended early ({status})"),
            _ if self.is_loaded => "the runner never started the test".to_owned(),
            _ => "flakerad's hooks did not load. Give a command that starts the runner itself, after `--`, or use \
                  flakehunter"
                .to_owned(),
        };
        let last = self.tests.last().map(|(test, _)| format!(", after \"{}\" had begun", test.name));
        let cause = cause + &last.unwrap_or_default();
        if self.output.is_empty() { cause } else { format!("{cause}. Its last output:\n{}", self.output) }
    }
}
