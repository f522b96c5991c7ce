//! Runs the test in a copy of the project, where its file can be changed.

use super::ProjectTrials;
use super::parallel::ExtraPools;
use super::protocol::Plan;
use crate::diagnose::Status;
use crate::model::{Order, Result, Setting, TestId};
use crate::project::{Packages, WorkingCopy};

impl ProjectTrials<'_> {
    /// A global set-up or a web server would start again from the copy's folder, and may leave that path in what it makes.
    pub fn can_run_in_a_copy(&self) -> bool {
        !self.pool.has_global_setup && !self.has_browser()
    }

    /// Every later run is made there. The test script keeps waiting in the project, so none of its steps is repeated.
    pub fn move_to_a_copy(&mut self, packages: Packages) -> Result<()> {
        (self.extra, self.companions, self.first_run) = (ExtraPools::default(), None, None);
        self.pool.stop_forking("the files change between runs");
        self.pool.retire();
        let at_home =
            self.copy.take().map_or_else(|| self.pool.current(&self.resolved.launch), |(_, launch)| Ok(launch))?;
        let limits = &self.pool.limits;
        let copy = WorkingCopy::of(&at_home.root, packages, &|| limits.check().is_err());
        limits.check()?;
        let (copy, at_home) = self.copy.insert((copy?, at_home));
        self.resolved.launch = at_home.moved_to(&copy.root);
        // Jest names its cache after the project's folder, so each copy would leave one behind.
        let temp = Some(copy.temp.to_string_lossy().into_owned());
        self.resolved.launch.env.extend(["TMPDIR", "TMP", "TEMP"].map(|name| (name.to_owned(), temp.clone())));
        Ok(())
    }

    pub fn write_in_the_copy(&mut self, file: &str, text: &str) -> Result<()> {
        // A runner that was started ahead may have read the old text.
        self.pool.retire();
        self.copy.iter().try_for_each(|(copy, _)| copy.write(file, text))
    }

    /// Runs the whole file once. None if it did not run to its end, or tried to reach another machine.
    pub fn failures_in(&mut self, file: &str) -> Result<Option<Vec<TestId>>> {
        let _background = super::command::reset_outside_state(self.options, &self.pool.limits)?;
        let (files, setting) = (vec![file.to_owned()], Setting::in_order(Order::Declared));
        self.pool.retire();
        // Nobody named these tests, so they may not reach another machine whatever the target may.
        let mut pool = self.pool.another(false);
        pool.runs_many_tests = true;
        let plan = Plan { files: files.clone(), setting, lists: true, round: Some(Vec::new()), ..Plan::default() };
        let transcript = pool.execute(&self.resolved.launch, &files, plan)?;
        self.executions += transcript.runs_of(&self.resolved.target.id);
        let tests = transcript.listed.iter().flatten().filter(|it| it.id.file == file && !it.skipped);
        let tests = Vec::from_iter(tests.map(|it| it.id.clone()));
        if tests.is_empty() || transcript.has_died() || transcript.remote.is_some() {
            return Ok(None);
        }
        let outcomes = transcript.outcomes_of(tests, false).into_iter();
        Ok(Some(outcomes.filter(|(_, it)| it.status != Status::Passed).map(|(test, _)| test).collect()))
    }
}
