//! A replay's run must be the first thing that its process does. Where the listing would warm that process, the run lists
//! the file's tests itself, which saves a second start.

use super::listing::PoolLister;
use super::protocol::Plan;
use super::transcript::Transcript;
use crate::model::{Error, Flags, Order, Result, TestId};
use crate::project::{Lister, Listing};
use crate::runners::{Isolation, Launch};

/// A run that was made before it was asked for.
pub struct FirstRun {
    pub plan: Plan,
    pub transcript: Result<Transcript>,
}

/// What a replay command asks for, taking its pattern for a whole name.
pub struct Wanted<'a> {
    pub name: &'a str,
    pub occurrence: u32,
    pub held: &'a Flags,
}

pub struct RunningLister<'a> {
    pub lister: PoolLister<'a>,
    pub wanted: Option<Wanted<'a>>,
    pub first_run: Option<FirstRun>,
}

impl RunningLister<'_> {
    /// None if the run gave no tests of the file, which a listing then explains.
    fn list_in_a_run(&mut self, launch: &Launch, target: TestId, held: &Flags) -> Result<Option<Listing>> {
        let Some(setting) = held.setting(&target.file).ok().filter(|it| it.order == Order::Alone) else {
            return Ok(None);
        };
        let files = vec![target.file.clone()];
        let plan = Plan { files, target: Some(target.clone()), setting, lists: true, ..Plan::default() };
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

impl Lister for RunningLister<'_> {
    fn list(&mut self, launch: &Launch, files: &[String]) -> Result<Listing> {
        let wanted = self.wanted.take().filter(|_| launch.runner.profile().isolation == Isolation::Sandbox);
        if let ([file], Some(Wanted { name, occurrence, held })) = (files, wanted)
            && let Some(listing) =
                self.list_in_a_run(launch, TestId { name: name.to_owned(), file: file.clone(), occurrence }, held)?
        {
            return Ok(listing);
        }
        self.lister.list(launch, files)
    }

    fn list_by_running(&mut self, launch: &Launch, files: &[String]) -> Result<Listing> {
        self.lister.list_by_running(launch, files)
    }
}
