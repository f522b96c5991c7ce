//! Trials for real: a setting becomes plans for the hooks, and their records become an outcome.

mod certificates;
mod command;
mod listing;
mod pool;
pub mod protocol;
mod quote;
mod runners;
mod supervise;
mod transcript;
mod worker;

use std::process::Command;
use std::time::{Duration, Instant};

use crate::diagnose::{Outcome, Status, Trial, Trials};
use crate::diagnosis::Site;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::investigate::{Options, Scope};
use crate::process::{self, Group};
use crate::project::{self, Resolved, Runner};
use crate::setting::{Order, Setting};
use crate::test_id::{TITLE_SEPARATOR, TestId};
use crate::trace::{CallSite, Source};
use listing::PoolLister;
use pool::Pool;
use protocol::{Plan, Task};
use supervise::{HangLimit, Limits};
use transcript::Ending;

/// Until the target has been seen to finish or hang, nothing says how long it needs.
const FIRST_HANG_LIMIT: Duration = Duration::from_secs(30);
const SHORTEST_HANG_LIMIT: Duration = Duration::from_secs(10);
const HANG_FACTOR: u32 = 20;
/// A suite that usually spreads over many workers is too slow in one, run after run.
const MOST_SHARING_FILES: usize = 30;

/// How many trials are coming.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expect {
    One,
    Many,
}

pub struct ProjectTrials<'a> {
    pub resolved: Resolved,
    pub options: &'a Options,
    pub opened: Instant,
    host: &'a Host,
    pool: Pool,
    scope: Scope,
    expect: Expect,
    executions: u32,
    /// The runs that it took to find the test, which a replay command makes too.
    discoveries: u32,
    longest: Duration,
}

impl<'a> ProjectTrials<'a> {
    /// Finds the test that `pattern` names.
    pub fn open(pattern: &str, options: &'a Options, host: &'a Host, expect: Expect) -> Result<Self> {
        let opened = Instant::now();
        let hang = options.timeout.map_or(HangLimit::AtLeast(FIRST_HANG_LIMIT), HangLimit::Exactly);
        let limits = Limits { cancel: host.cancel.clone(), deadline: opened + options.max_time, hang };
        let mut pool = Pool::new(host, limits, options.allow_side_effects || options.safe_mode)?;
        // One for the first run. More would only slow the listing.
        pool.spares = 1;
        let mut lister = PoolLister { pool: &mut pool, executions: 0 };
        let mut resolved =
            project::resolve(pattern, &options.selection, host, &mut lister).map_err(|error| match error {
                Error::Interrupted if !host.cancel.is_requested() => {
                    Error::new("the time ran out before the test was found. Raise --max-time, or give --file.")
                }
                other => other,
            })?;
        let executions = lister.executions;
        pool.spares = 0;
        let scope = options.scope.unwrap_or_else(|| default_scope(&mut resolved, &pool));
        Ok(Self {
            resolved,
            options,
            opened,
            host,
            pool,
            scope,
            expect,
            executions,
            discoveries: executions,
            longest: Duration::ZERO,
        })
    }

    /// Whether the target exists only while another test runs.
    pub fn is_subtest(&self) -> bool {
        let Resolved { launch, target, file_tests, .. } = &self.resolved;
        launch.runner == Runner::Node && file_tests.iter().any(|test| holds(&test.id, &target.id))
    }

    /// The first other machine that a test was allowed to connect to.
    pub fn remote(&self) -> Option<&str> {
        self.pool.remote.as_deref()
    }

    fn loads_whole_suite(&self) -> bool {
        runners::adapter(self.resolved.launch.runner).loads_whole_suite
    }

    fn files_share_a_process(&self) -> bool {
        self.loads_whole_suite() || self.pool.sharing_files.contains(&self.resolved.target.id.file)
    }

    /// The files that a run in this order loads, the target's last.
    fn files_for(&self, order: &Order) -> Vec<String> {
        let own = &self.resolved.target.id.file;
        let mut files: Vec<String> = match order {
            Order::After { tests } => tests.iter().map(|test| test.file.clone()).collect(),
            Order::Declared if self.scope == Scope::Suite && !self.loads_whole_suite() => {
                project::sibling_files(&self.resolved.launch).into_iter().take_while(|file| file != own).collect()
            }
            _ => Vec::new(),
        };
        let mut seen = std::collections::HashSet::from([own.clone()]);
        files.retain(|file| seen.insert(file.clone()));
        files.push(own.clone());
        files
    }

    /// What the command leaves running lasts as long as the returned group.
    fn reset_outside_state(&self) -> Result<Option<Group>> {
        let Some(line) = &self.options.before_each_run else { return Ok(None) };
        let finished = command::run(process::shell(line).current_dir(&self.options.selection.cwd), &self.pool.limits)?;
        if !finished.status.success() {
            return Err(Error::new(format!(
                "--before-each-run failed ({}):\n{}",
                finished.status, finished.last_output
            )));
        }
        Ok(Some(finished.group))
    }

    fn learn_from(&mut self, outcome: &Outcome) {
        // Not sooner: they would slow the first run, before it is known whether the target minds.
        self.pool.spares = if self.expect == Expect::Many { 2 } else { 0 };
        self.longest = self.longest.max(outcome.duration);
        if self.options.timeout.is_none() && !matches!(outcome.status, Status::Void(_)) {
            self.pool.limits.hang = HangLimit::AtLeast(SHORTEST_HANG_LIMIT.max(self.longest * HANG_FACTOR));
        }
        self.pool.needs_quiet |= outcome.trace.sites.iter().any(|site| site.source != Source::Random);
    }
}

impl Trials for ProjectTrials<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Outcome> {
        if trial.is_fresh {
            self.pool.refresh();
        }
        let _background = self.reset_outside_state()?;
        let files = self.files_for(&trial.setting.order);
        let plan = Plan {
            whole_suite: trial.setting.order == Order::Declared && self.scope == Scope::Suite,
            target: Some(self.resolved.target.id.clone()),
            setting: trial.setting.clone(),
            variation: trial.variation.clone(),
            probe: trial.is_probe,
            ..Plan::default()
        };
        let mut neighbours = Vec::new();
        let mut transcript = transcript::Transcript::default();
        for part in files.chunks(if self.files_share_a_process() { files.len() } else { 1 }) {
            transcript =
                self.pool.execute(&self.resolved.launch, &files, Plan { files: part.to_vec(), ..plan.clone() })?;
            neighbours.append(&mut transcript.neighbours);
        }
        self.executions += u32::from(transcript.has_target_begun || transcript.result.is_some());
        let has_hung = matches!(transcript.ending, Some(Ending::Hung(_)));
        let duration = if has_hung { Duration::ZERO } else { transcript.duration };
        let outcome = Outcome { status: transcript.status(), neighbours, duration, trace: transcript.trace };
        self.learn_from(&outcome);
        Ok(outcome)
    }

    fn replay(&mut self, setting: &Setting) -> Result<bool> {
        // A second runner would clash with what the first one's global set-up holds.
        self.pool.retire();
        let mut command = Command::new(&self.host.node);
        command.arg(self.host.scripts.join("lib").join("flakerad.js")).args(self.replay_arguments(setting));
        let finished = command::run(command.current_dir(&self.options.selection.cwd), &self.pool.limits)?;
        self.executions += 1 + self.discoveries;
        Ok(finished.status.code() == Some(1))
    }

    fn replay_arguments(&self, setting: &Setting) -> Vec<String> {
        let TestId { name, file, occurrence } = &self.resolved.target.id;
        let has_namesake = self.resolved.file_tests.iter().any(|test| test.id.name == *name && test.id.occurrence > 0);
        let mut words = vec!["replay".to_owned(), name.clone(), "--file".to_owned(), file.clone()];
        if has_namesake {
            words.extend(["--occurrence".to_owned(), occurrence.to_string()]);
        }
        words.extend(setting.flags(file));
        words.extend(self.options.replay_flags(setting, self.remote().is_some()));
        words
    }

    fn neighbours(&mut self) -> Result<Vec<TestId>> {
        let Resolved { launch, target, file_tests, .. } = &self.resolved;
        let tests = match self.scope {
            Scope::File => file_tests.clone(),
            Scope::Suite if self.loads_whole_suite() => {
                let files = vec![target.id.file.clone()];
                let setting = Setting::in_order(Order::Declared);
                let plan =
                    Plan { task: Task::List, files: files.clone(), whole_suite: true, setting, ..Plan::default() };
                self.pool.execute(launch, &files, plan)?.listed.unwrap_or_else(|| file_tests.clone())
            }
            Scope::Suite => listing::list(&mut self.pool, launch, &project::sibling_files(launch), Task::List)?.tests,
        };
        let mut ids: Vec<TestId> = tests.into_iter().filter(|test| !test.skipped).map(|test| test.id).collect();
        if launch.runner == Runner::Node {
            ids = outermost(&ids, &target.id);
        }
        ids.retain(|id| *id != target.id);
        if self.files_share_a_process() {
            let mut seen = std::collections::HashSet::from([&target.id.file]);
            let others = ids.iter().filter(|id| seen.insert(&id.file));
            let loads: Vec<_> =
                others.map(|id| TestId { name: String::new(), file: id.file.clone(), occurrence: 0 }).collect();
            ids.splice(0..0, loads);
        }
        Ok(ids)
    }

    fn quote(&self, site: &CallSite) -> Option<Site> {
        quote::quote(site, &self.resolved.launch.root, &self.resolved.target.id.file)
    }

    fn executions(&self) -> u32 {
        self.executions
    }

    fn time_left(&self) -> Duration {
        self.pool.limits.deadline.saturating_duration_since(Instant::now())
    }
}

fn default_scope(Resolved { launch, target, notes, .. }: &mut Resolved, pool: &Pool) -> Scope {
    if runners::adapter(launch.runner).loads_whole_suite {
        return Scope::Suite;
    }
    if pool.sharing_files.contains(&target.id.file) {
        let files = project::sibling_files(launch).len();
        if files <= MOST_SHARING_FILES {
            return Scope::Suite;
        }
        notes.push(format!(
            "The {files} test files share workers, so another file can affect this test. Only its own file was run: \
             --scope suite includes the rest, and is slower."
        ));
    }
    Scope::File
}

/// A node:test subtest runs as a part of its parent, unless that parent is there for the target.
fn outermost(tests: &[TestId], target: &TestId) -> Vec<TestId> {
    let free: Vec<&TestId> = tests.iter().filter(|test| !holds(test, target)).collect();
    free.iter().filter(|test| !free.iter().any(|outer| holds(outer, test))).map(|&test| test.clone()).collect()
}

fn holds(outer: &TestId, inner: &TestId) -> bool {
    outer.file == inner.file
        && inner.name.strip_prefix(&outer.name).is_some_and(|rest| rest.starts_with(TITLE_SEPARATOR))
}
