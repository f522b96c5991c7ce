//! Finds the target. More is done along with the first listing, since a runner's start is most of what a short job costs.

use std::time::{Duration, Instant};

use super::listing::PoolLister;
use super::neighbourhood::Neighbourhood;
use super::overlap::Overlap;
use super::parallel::ExtraPools;
use super::protocol::Plan;
use super::survey::Surveyor;
use super::transcript::Transcript;
use super::{Expect, ProjectTrials, pool_for};
use crate::model::{Error, Flags, Options, Order, Result, Selection, TestId};
use crate::process::Host;
use crate::project::{self, Lister, Listing, Wait};
use crate::runners::Launch;

/// For a listing of one file, which most likely holds the target.
enum Alongside<'a> {
    Nothing,
    /// The test of this whole name runs, if the file has one.
    Run {
        name: &'a str,
        occurrence: u32,
        held: &'a Flags,
    },
}

/// A run that was made before it was asked for.
pub struct FirstRun {
    pub plan: Plan,
    pub transcript: Result<Transcript>,
}

struct Opening<'a> {
    lister: PoolLister<'a>,
    alongside: Alongside<'a>,
    first_run: Option<FirstRun>,
}

impl<'a> ProjectTrials<'a> {
    /// Finds the test that `pattern` names.
    pub fn open(pattern: &str, options: &'a Options, host: &'a Host, expect: Expect) -> Result<Self> {
        Self::open_with(pattern, &options.selection, options, host, Instant::now(), expect, None)
    }

    /// For one trial, under `held`.
    pub fn open_for(pattern: &str, options: &'a Options, host: &'a Host, held: &Flags) -> Result<Self> {
        Self::open_with(pattern, &options.selection, options, host, Instant::now(), Expect::One, Some(held))
    }

    /// What opens the same test in another of the runner's projects, within the same time. Drop these trials first.
    pub fn reopener(&self) -> impl Fn(&str) -> Result<Self> + use<'a> {
        let Self { options, host, opened, expect, .. } = *self;
        let TestId { name, file, occurrence } = self.resolved.target.id.clone();
        let (file, occurrence) = (Some(self.resolved.launch.root.join(file)), Some(occurrence));
        move |project| {
            let selection = Selection {
                project: Some(project.to_owned()),
                file: file.clone(),
                occurrence,
                ..options.selection.clone()
            };
            Self::open_with(&name, &selection, options, host, opened, expect, None)
        }
    }

    /// In the project that a replay command names, unless the user has named one.
    pub fn in_project_of(self, replay: Option<&Vec<String>>) -> Result<Self> {
        let named = replay.and_then(|words| project::project_in(words.get(1)?));
        let Some(project) = named.filter(|_| self.resolved.launch.project.is_none()) else { return Ok(self) };
        let reopen = self.reopener();
        drop(self);
        reopen(&project)
    }

    fn open_with(
        pattern: &str,
        selection: &Selection,
        options: &'a Options,
        host: &'a Host,
        opened: Instant,
        expect: Expect,
        held: Option<&Flags>,
    ) -> Result<Self> {
        let (mut pool, started) = (pool_for(options, host, opened, expect)?, Instant::now());
        // One for the first run. More would only slow the listing.
        pool.spares.count = 1;
        let Selection { file, occurrence, .. } = selection;
        let alongside = match held {
            _ if options.before_each_run.is_some() || options.safe_mode => Alongside::Nothing,
            Some(held) if file.is_some() => Alongside::Run { name: pattern, occurrence: occurrence.unwrap_or(0), held },
            _ => Alongside::Nothing,
        };
        let wait = Wait { host, deadline: pool.limits.deadline };
        let mut opening = Opening { lister: PoolLister { pool: &mut pool, executions: 0 }, alongside, first_run: None };
        let mut resolved = project::resolve(pattern, selection, wait, &mut opening).map_err(|error| match error {
            Error::Interrupted if !host.cancel.is_requested() => {
                Error::new("the time ran out before the test was found. Raise --max-time, or give --file.")
            }
            other => other,
        })?;
        let Opening { lister: PoolLister { executions, .. }, first_run, .. } = opening;
        pool.spares.count = 0;
        // What looked like a project may be a suite's title.
        let (launch, projects) = (&mut resolved.launch, pool.projects.get(&resolved.target.id.file));
        launch
            .project
            .take_if(|name| !launch.runner.profile().has_browser() && !projects.is_some_and(|all| all.contains(name)));
        let neighbourhood = Neighbourhood::of(&mut resolved, options.scope, &pool);
        Ok(Self {
            start_time: started.elapsed(),
            overlap: Overlap::default(),
            resolved,
            options,
            opened,
            host,
            pool,
            companions: None,
            neighbourhood,
            surveyor: Surveyor::default(),
            extra: ExtraPools::default(),
            first_run,
            expect,
            repeats_script: false,
            executions,
            discoveries: executions,
            longest: Duration::ZERO,
        })
    }
}

impl Opening<'_> {
    /// None if the run gave no tests of the file, which a listing then explains.
    fn list_in_a_run(&mut self, launch: &Launch, target: TestId, held: &Flags) -> Result<Option<Listing>> {
        let Some(setting) = held.setting(&target.file).ok().filter(|it| it.order == Order::Alone) else {
            return Ok(None);
        };
        let files = vec![target.file.clone()];
        let plan = Plan { files, target: Some(target.clone()), setting, lists: true, ..Plan::default() };
        // Most likely nothing follows it.
        self.lister.pool.spares.count = 0;
        let transcript = match self.lister.pool.execute(launch, &plan.files, plan.clone()) {
            Ok(transcript) => transcript,
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            // A refusal is the trial's answer, and says nothing of the file.
            refusal => {
                self.first_run = Some(FirstRun { plan, transcript: refusal });
                return Ok(None);
            }
        };
        let tests = Vec::from_iter(transcript.listed.iter().flatten().filter(|it| it.id.file == target.file).cloned());
        let has_run = transcript.has_run(&target);
        let is_listed = !tests.is_empty() && (has_run || transcript.unloadable.is_none());
        self.first_run = (is_listed && has_run).then_some(FirstRun { plan, transcript: Ok(transcript) });
        Ok(is_listed.then(|| Listing { tests, ..Listing::default() }))
    }
}

impl Lister for Opening<'_> {
    fn list(&mut self, launch: &Launch, files: &[String]) -> Result<Listing> {
        let alongside = std::mem::replace(&mut self.alongside, Alongside::Nothing);
        if let ([file], false) = (files, launch.runner.profile().has_browser()) {
            match alongside {
                Alongside::Nothing => {}
                Alongside::Run { name, occurrence, held } => {
                    let target = TestId { name: name.to_owned(), file: file.clone(), occurrence };
                    if let Some(listing) = self.list_in_a_run(launch, target, held)? {
                        return Ok(listing);
                    }
                }
            }
        }
        self.lister.list(launch, files)
    }

    fn list_by_running(&mut self, launch: &Launch, files: &[String]) -> Result<Listing> {
        self.lister.list_by_running(launch, files)
    }
}
