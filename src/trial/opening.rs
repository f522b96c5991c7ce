//! Finds the target.

use std::time::{Duration, Instant};

use super::first_run::{RunningLister, Wanted};
use super::listing::PoolLister;
use super::neighbourhood::Neighbourhood;
use super::overlap::Overlap;
use super::parallel::ExtraPools;
use super::survey::Surveyor;
use super::{Expect, ProjectTrials, pool_for};
use crate::model::{Error, Flags, Options, Result, Selection, TestId};
use crate::process::Host;
use crate::project::{self, Wait};

impl<'a> ProjectTrials<'a> {
    /// Finds the test that `pattern` names.
    pub fn open(pattern: &str, options: &'a Options, host: &'a Host, expect: Expect) -> Result<Self> {
        Self::open_with(pattern, &options.selection, options, host, Instant::now(), expect, None)
    }

    /// For one trial, under `held`.
    pub fn open_for(pattern: &str, options: &'a Options, host: &'a Host, held: &Flags) -> Result<Self> {
        let Selection { file, occurrence, .. } = &options.selection;
        let may_run = file.is_some() && options.before_each_run.is_none() && !options.safe_mode;
        let wanted = may_run.then(|| Wanted { name: pattern, occurrence: occurrence.unwrap_or(0), held });
        Self::open_with(pattern, &options.selection, options, host, Instant::now(), Expect::One, wanted)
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
        wanted: Option<Wanted>,
    ) -> Result<Self> {
        let (mut pool, started) = (pool_for(options, host, opened, expect)?, Instant::now());
        // One for the first run. More would only slow the listing.
        pool.spares.count = 1;
        let wait = Wait { host, deadline: pool.limits.deadline };
        let mut lister =
            RunningLister { lister: PoolLister { pool: &mut pool, executions: 0 }, wanted, first_run: None };
        let mut resolved = project::resolve(pattern, selection, wait, &mut lister).map_err(|error| match error {
            Error::Interrupted if !host.cancel.is_requested() => {
                let other_way = if selection.file.is_none() { ", or give --file" } else { "" };
                Error::new(format!("the time ran out before the test was found. Raise --max-time{other_way}."))
            }
            other => other,
        })?;
        let RunningLister { lister: PoolLister { executions, .. }, first_run, .. } = lister;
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
            copy: None,
        })
    }
}
