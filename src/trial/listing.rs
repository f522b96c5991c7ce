//! Lists tests by loading their files in the runner.

use super::pool::Pool;
use super::protocol::{Plan, Task};
use super::transcript::{Ending, Transcript};
use crate::model::{Error, Order, Result, Setting};
use crate::project::{Lister, Listing};
use crate::runners::{Isolation, Launch};

pub struct PoolLister<'a> {
    pub pool: &'a mut Pool,
    /// How many listings ran the tests.
    pub executions: u32,
}

impl Lister for PoolLister<'_> {
    fn list(&mut self, launch: &Launch, files: &[String]) -> Result<Listing> {
        list(self.pool, launch, files, Task::List)
    }

    fn list_by_running(&mut self, launch: &Launch, files: &[String]) -> Result<Listing> {
        self.executions += 1;
        list(self.pool, launch, files, Task::Discover)
    }
}

pub fn list(pool: &mut Pool, launch: &Launch, files: &[String], task: Task) -> Result<Listing> {
    let mut listing = Listing::default();
    for file in files {
        let plan =
            Plan { task, files: vec![file.clone()], setting: Setting::in_order(Order::Declared), ..Plan::default() };
        let transcript = pool.execute(launch, files, plan)?;
        match (&transcript.unloadable, &transcript.listed) {
            (Some((_, error)), _) => {
                listing.unloadable.push((file.clone(), format!("{}: {}", error.name, error.message)))
            }
            // An index file has required it, so the runner counts its tests as that file's.
            (None, Some(tests)) if tests.iter().all(|test| test.id.file != *file) => {
                listing.indexes.extend(tests.iter().map(|test| test.id.file.clone()))
            }
            (None, Some(tests)) => listing.tests.extend(tests.iter().filter(|test| test.id.file == *file).cloned()),
            (None, None) if transcript.is_loaded => listing.unloadable.push((file.clone(), transcript.fault())),
            (None, None) if is_left_out(launch, &transcript) => {}
            (None, None) => return Err(Error::new(format!("cannot run {}: {}", launch.display(), transcript.fault()))),
        }
    }
    Ok(listing)
}

/// The runner's configuration leaves the file out. One that is started with its files then has nothing to wait for.
fn is_left_out(launch: &Launch, transcript: &Transcript) -> bool {
    match transcript.ending {
        Some(Ending::Done { .. }) => true,
        Some(Ending::Exited(status)) => status.success() && launch.runner.profile().isolation == Isolation::Sandbox,
        _ => false,
    }
}
