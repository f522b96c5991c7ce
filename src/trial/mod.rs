//! Trials for real: a setting becomes plans for the hooks, and their records become an outcome.

mod command;
mod company;
mod describe;
mod first_run;
mod forking;
mod in_copy;
mod isolation;
mod listing;
mod neighbourhood;
mod opening;
mod overlap;
mod parallel;
mod pool;
pub mod protocol;
mod quote;
mod replay;
mod shift;
mod shortcuts;
mod sifter;
pub mod suite;
mod supervise;
mod survey;
#[cfg(test)]
mod tests;
mod transcript;
mod worker;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::code::Code;
use crate::diagnose::{Company, Outcome, Status, Survey, Trial, Trials};
use crate::model::{
    CallSite, Error, Neighbour, Options, Order, Result, Scope, Setting, Site, Source, TITLE_SEPARATOR, TestId, Thrown,
    secrets, shorten,
};
use crate::process::Host;
use crate::project::{self, Resolved, Wait, WorkingCopy};
use crate::runners::{LAUNCH_VARIABLE, Launch};
use company::Companion;
use first_run::FirstRun;
use listing::PoolLister;
use neighbourhood::Neighbourhood;
use overlap::Overlap;
use parallel::ExtraPools;
use pool::Pool;
use protocol::Plan;
use shortcuts::Shortcut;
pub use sifter::Sifter;
use supervise::{HangLimit, Limits, SHORTEST_HANG_LIMIT};
use survey::Surveyor;
use transcript::Transcript;

/// Until the target has been seen to finish or hang, nothing says how long it needs.
const FIRST_HANG_LIMIT: Duration = Duration::from_secs(30);
const HANG_FACTOR: u32 = 20;
/// For one call of `run_all`, whose caller reports progress and minds the time between calls.
const BATCH_TIME: Duration = Duration::from_secs(1);

/// How many trials are coming.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expect {
    One,
    Many,
}

pub struct ProjectTrials<'a> {
    pub resolved: Resolved,
    options: &'a Options,
    pub opened: Instant,
    host: &'a Host,
    extra: ExtraPools,
    /// For a test that runs beside the target. Dropped before the pool, on whose stage it may be.
    companions: Option<Pool>,
    pool: Pool,
    neighbourhood: Neighbourhood,
    surveyor: Surveyor,
    overlap: Overlap,
    /// How long the runner took to start and list the tests.
    start_time: Duration,
    first_run: Option<FirstRun>,
    expect: Expect,
    /// The latest trial did, and so a replay must.
    repeats_script: bool,
    executions: u32,
    /// The runs that it took to find the test, which a replay command makes too.
    discoveries: u32,
    longest: Duration,
    /// With the launch in the project itself. Dropped after the pools, whose runners are in it.
    copy: Option<(WorkingCopy, Launch)>,
}

/// Runs a command to its end, and leaves nothing of it running. The error has its last output.
pub fn run_command(command: &mut Command, host: &Host, deadline: Instant) -> Result<()> {
    let limits = Limits::new(host.cancel.clone(), deadline, HangLimit::AtLeast(FIRST_HANG_LIMIT));
    let command::Finished { status, last_output, .. } = command::run(command, None, &limits)?;
    if status.success() { Ok(()) } else { Err(Error::new(format!("it failed ({status}):\n{last_output}"))) }
}

fn pool_for(options: &Options, host: &Host, opened: Instant, expect: Expect) -> Result<Pool> {
    let hang = options.timeout.map_or(HangLimit::AtLeast(FIRST_HANG_LIMIT), HangLimit::Exactly);
    let limits = Limits::new(host.cancel.clone(), opened + options.max_time, hang);
    let mut pool = Pool::new(host, limits, options.allow_side_effects || options.safe_mode, shortcuts::allowed()?)?;
    pool.guards_data = !options.disposable_data;
    // Safe mode has no run to spare for one that must be repeated.
    pool.forks &= expect == Expect::Many && options.may_fork && !options.safe_mode;
    Ok(pool)
}

/// A fork ends before its runner would have torn down, so it cannot linger.
fn executor(trial: &Trial) -> fn(&mut Pool, &Launch, &[String], Plan) -> Result<Transcript> {
    if trial.is_fresh || trial.setting.linger.is_some() { Pool::execute_unforked } else { Pool::execute }
}

/// The tests of the file that can run.
pub fn tests_in(file: &Path, options: &Options, host: &Host) -> Result<Vec<TestId>> {
    let mut pool = pool_for(options, host, Instant::now(), Expect::One)?;
    let wait = Wait { host, deadline: pool.limits.deadline };
    project::tests_in(file, &options.selection, wait, &mut PoolLister { pool: &mut pool, executions: 0 })
}

impl ProjectTrials<'_> {
    /// Whether the target exists only while another test runs.
    pub fn is_subtest(&self) -> bool {
        let Resolved { launch, target, file_tests, .. } = &self.resolved;
        launch.runner.profile().has_subtests && file_tests.iter().any(|test| test.id.holds(&target.id))
    }

    /// The runner's projects that have the target's file, if several do.
    pub fn projects(&self) -> &[String] {
        self.pool.projects.get(&self.resolved.target.id.file).map_or(&[], Vec::as_slice)
    }

    pub fn sees_other_files(&self) -> bool {
        self.neighbourhood.has_other_files()
    }

    pub fn has_fast_clock(&self) -> bool {
        self.pool.may_use(Shortcut::FastClock) && !self.has_browser()
    }

    pub fn begin_diagnosis(&mut self) {
        self.neighbourhood.mind_workers(&self.resolved.launch);
    }

    pub fn company(&self) -> Company {
        let Launch { runner, is_parallel, node_args, .. } = &self.resolved.launch;
        if !is_parallel || self.options.scope == Some(Scope::File) || self.options.safe_mode {
            Company::None
        } else if self.pool.has_global_setup && !runner.profile().has_browser()
            || node_args.iter().any(|arg| arg.starts_with("--test-global-setup"))
        {
            Company::OutOfReach
        } else {
            Company::Possible
        }
    }

    fn learn_from(&mut self, setting: &Setting, outcome: &Outcome) {
        // Not sooner: they would slow the first run, before it is known whether the target minds.
        self.pool.spares.count = if self.expect == Expect::Many && !self.pool.forks { 2 } else { 0 };
        let clock_speed = if self.has_fast_clock() { setting.slowdown() } else { 1 };
        self.longest = self.longest.max(outcome.duration / clock_speed);
        if self.options.timeout.is_none() && outcome.status.counts() {
            self.pool.limits.hang = HangLimit::AtLeast(SHORTEST_HANG_LIMIT.max(self.longest * HANG_FACTOR));
        }
        self.pool.spares.must_be_quiet |= outcome.trace.sites.iter().any(|site| site.source != Source::Random);
    }

    fn renew_script(&mut self) {
        if self.repeats_script {
            self.extra = ExtraPools::default();
            self.pool.retire();
            self.host.end_test_script();
        }
    }

    fn has_browser(&self) -> bool {
        self.resolved.launch.runner.profile().has_browser()
    }

    /// A command for this test and no other.
    pub fn words_for(&self, command: &str) -> Vec<String> {
        let TestId { name, file, occurrence } = &self.resolved.target.id;
        let has_namesake = self.resolved.file_tests.iter().any(|test| test.id.name == *name && test.id.occurrence > 0);
        let project =
            self.resolved.launch.project.as_ref().map(|it| format!("[{it}]{TITLE_SEPARATOR}")).unwrap_or_default();
        let mut words = vec![command.to_owned(), project + name, "--file".to_owned(), file.clone()];
        if has_namesake {
            words.extend(["--occurrence".to_owned(), occurrence.to_string()]);
        }
        words
    }

    fn replay_words(&self, setting: &Setting) -> Vec<String> {
        let mut words = self.words_for("replay");
        words.extend(setting.flags(&self.resolved.target.id.file));
        if setting.order == Order::Declared && self.neighbourhood.is_spread {
            words.extend(["--scope", "file"].map(String::from));
        }
        words.extend(self.options.replay_flags(setting, self.pool.remote.is_some()));
        words
    }

    fn replay_command(&self, setting: &Setting) -> Result<Command> {
        let mut command = Command::new(&self.host.node);
        let mut arguments = self.replay_words(setting);
        arguments.insert(2, "--json".to_owned());
        command.arg(self.host.scripts.join("lib").join("flakerad.js")).args(arguments);
        command
            .current_dir(&self.options.selection.cwd)
            .env(LAUNCH_VARIABLE, self.pool.hand_over(&self.resolved.launch)?);
        Ok(command)
    }

    fn plan_for(&self, trial: &Trial) -> Plan {
        Plan {
            files: self.neighbourhood.files_for(&trial.setting.order, &self.resolved),
            whole_suite: self.neighbourhood.is_whole_suite(&trial.setting.order),
            target: Some(self.resolved.target.id.clone()),
            setting: trial.setting.clone(),
            variation: trial.variation.clone(),
            probe: trial.is_probe,
            ..Plan::default()
        }
    }

    fn run_beside(&mut self, plan: Plan, step: u32, companion: Companion) -> Result<Outcome> {
        let target = &self.resolved.target.id;
        let launch = &self.resolved.launch;
        // The companion joins the target's stage, which must be set for both.
        if launch.runner.profile().has_browser() {
            self.pool.warm_up(launch, &[target.file.clone(), companion.test.file.clone()])?;
        }
        let companions = self.companions.get_or_insert_with(|| self.pool.another(true));
        companions.forks = self.pool.forks;
        let (transcript, acts) = company::meet([&mut self.pool, companions], launch, plan, step, companion)?;
        self.executions += transcript.runs_of(target);
        let mut outcome = transcript.outcome_of(target);
        outcome.trace.companion_acts = acts;
        Ok(outcome)
    }

    fn run_in_order(&mut self, trial: &Trial, plan: Plan) -> Result<Outcome> {
        let (launch, target, files) = (&self.resolved.launch, &self.resolved.target.id, &plan.files);
        let first_run =
            self.first_run.take().filter(|run| run.plan.target == plan.target && run.plan.setting == plan.setting);
        if first_run.is_none() && (trial.is_fresh || !self.pool.may_use(Shortcut::Warm)) {
            self.pool.refresh();
        }
        let (earlier, last) = files.split_at(if self.neighbourhood.shares_a_process { 0 } else { files.len() - 1 });
        let mut execute = |part: &[String]| {
            executor(trial)(&mut self.pool, launch, files, Plan { files: part.to_vec(), ..plan.clone() })
        };
        let (mut neighbours, mut sources) = (Vec::new(), Vec::new());
        for file in earlier.chunks(1) {
            let Outcome { neighbours: ran, trace, .. } = execute(file)?.outcome_of(target);
            neighbours.extend(ran);
            sources.extend(trace.sites.iter().map(|site| site.source).chain(trace.neighbour_sources));
        }
        let transcript = first_run.map_or_else(|| execute(last), |run| run.transcript)?;
        if let Some((file, error)) = transcript.unloadable.as_ref().filter(|(file, _)| *file != target.file)
            && plan.whole_suite
            && self.neighbourhood.narrow()
        {
            let cause = shorten(error.first_line(), 160);
            self.resolved.notes.push(format!("Other files were left out, since {file} does not load: {cause}"));
            return self.run_in_order(trial, self.plan_for(trial));
        }
        self.executions += transcript.runs_of(target);
        let mut outcome = transcript.outcome_of(target);
        outcome.neighbours.splice(0..0, neighbours);
        outcome.trace.neighbour_sources.extend(sources);
        Ok(outcome)
    }

    /// Whether the trial may run while another does.
    fn may_overlap(&self, trial: &Trial) -> bool {
        let has_own_ground = self.pool.forks && !self.pool.has_global_setup && self.options.before_each_run.is_none();
        let is_in_one_process = || self.neighbourhood.shares_a_process || self.plan_for(trial).files.len() == 1;
        has_own_ground && !self.has_browser() && self.overlap.allows(trial) && is_in_one_process()
    }

    /// Until an extra pool is ready. They are started if the trials would take twice as long as that start.
    fn run_first(&mut self, first: &Trial, others: u32) -> Result<Outcome> {
        let started = Instant::now();
        let outcome = self.run(first)?;
        if started.elapsed() * others > self.start_time * 2 && outcome.status.failure().is_none() && self.pool.forks {
            let Plan { files, whole_suite, .. } = self.plan_for(first);
            self.extra.start(&self.pool, &self.resolved.launch, &files, whole_suite);
        }
        Ok(outcome)
    }

    fn run_on_all_pools(&mut self, trials: &[Trial]) -> Result<Vec<Outcome>> {
        let jobs = Vec::from_iter(trials.iter().map(|trial| (trial, self.plan_for(trial))));
        let (launch, target, limits) = (&self.resolved.launch, &self.resolved.target.id, self.pool.limits.clone());
        let run = |pool: &mut Pool, (trial, plan): &(&Trial, Plan)| {
            pool.limits = limits.clone();
            if trial.is_fresh {
                pool.refresh();
            }
            let transcript = executor(trial)(pool, launch, &plan.files, plan.clone())?;
            let runs = transcript.runs_of(target);
            Ok((transcript.outcome_of(target), runs))
        };
        let is_last = |result: &Result<(Outcome, u32)>| !result.as_ref().is_ok_and(|it| it.0.status == Status::Passed);
        let results = parallel::spread((&mut self.pool, self.extra.ready()), &jobs, BATCH_TIME, run, is_last);
        self.executions += results.iter().flatten().map(|(_, runs)| runs).sum::<u32>();
        let mut outcomes = Vec::new();
        for result in results {
            match result {
                Ok((outcome, _)) => outcomes.push(outcome),
                // One of the outcomes may be the failure that is sought. The next call is interrupted too.
                Err(Error::Interrupted) if !outcomes.is_empty() => break,
                Err(error) => return Err(error),
            }
        }
        trials.iter().zip(&outcomes).for_each(|(trial, outcome)| self.learn_from(&trial.setting, outcome));
        Ok(outcomes)
    }
}

impl Trials for ProjectTrials<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Outcome> {
        self.repeats_script = trial.repeats_script;
        self.renew_script();
        let _background = command::reset_outside_state(self.options, &self.pool.limits)?;
        let plan = self.plan_for(trial);
        let outcome = match &trial.setting.order {
            Order::Beside { test, resource, step, other_step } => {
                self.run_beside(plan, *step, Companion { test, resource, step: *other_step })?
            }
            _ => self.run_in_order(trial, plan)?,
        };
        self.learn_from(&trial.setting, &outcome);
        if trial.is_probe {
            self.overlap.learn_from_probe(&trial.setting.order, &outcome);
        }
        Ok(outcome)
    }

    fn run_all(&mut self, trials: &[Trial]) -> Result<Vec<Outcome>> {
        let overlapping = trials.iter().take_while(|trial| self.may_overlap(trial)).count();
        if overlapping > 1 && !self.extra.ready().is_empty() {
            return self.run_on_all_pools(&trials[..overlapping]);
        }
        let others = u32::try_from(overlapping.saturating_sub(1)).unwrap_or(u32::MAX);
        trials.iter().take(1).map(|first| self.run_first(first, others)).collect()
    }

    fn replay(&mut self, setting: &Setting) -> Result<Option<Thrown>> {
        self.pool.retire();
        self.renew_script();
        let failure = replay::run(self.replay_command(setting)?, &self.pool.limits)?;
        self.executions += 1 + self.discoveries;
        Ok(failure)
    }

    fn replay_arguments(&self, setting: &Setting) -> Vec<String> {
        secrets::mask_replay(&self.replay_words(setting))
    }

    fn neighbours(&mut self) -> Result<Vec<Neighbour>> {
        self.neighbourhood.list(&self.resolved, &mut self.pool)
    }

    fn tests_of_other_files(&mut self) -> Result<Vec<Neighbour>> {
        neighbourhood::tests_of_other_files(&self.resolved, &self.pool)
    }

    fn survey(&mut self, clues: &[String], time: Duration) -> Result<Survey> {
        // The survey's stage takes the place of ours.
        if self.has_browser() {
            self.pool.retire();
        }
        self.surveyor.survey(&self.pool, &self.resolved, clues, time)
    }

    fn quote(&self, site: &CallSite) -> Option<Site> {
        quote::quote(site, &self.resolved.launch.root, &self.resolved.target)
    }

    fn code_of(&self, file: &str) -> Option<Code> {
        Code::read(project::read_text(&self.resolved.launch.root.join(file))?)
    }

    fn is_forking(&self) -> bool {
        self.pool.forks
    }

    fn stop_forking(&mut self, reason: &str) {
        self.extra = ExtraPools::default();
        self.pool.stop_forking(reason);
    }

    fn executions(&self) -> u32 {
        self.executions
    }

    fn start_time(&self) -> Duration {
        self.start_time
    }

    fn time_left(&self) -> Duration {
        self.pool.limits.deadline.saturating_duration_since(Instant::now())
    }
}
