//! What finding a test asks of a runner. `trial` answers for real.

use crate::model::{ListedTest, Result};
use crate::runners::Launch;

/// What loading some test files found.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// In declared order.
    pub tests: Vec<ListedTest>,
    /// Files that did not load, each with its error.
    pub unloadable: Vec<(String, String)>,
    /// Files that run where no hook can follow, each with what to say after its name.
    pub unsupported: Vec<(String, String)>,
    /// Files that gave tests in place of one that was asked for.
    pub indexes: Vec<String>,
}

/// Loads test files to see their tests. Files are named as in [`crate::model::TestId`].
pub trait Lister {
    /// Runs no test. A file that the runner's configuration leaves out has no tests and no error.
    fn list(&mut self, launch: &Launch, files: &[String]) -> Result<Listing>;

    /// Runs the files' tests, to see the subtests that only exist while their parent runs.
    fn list_by_running(&mut self, launch: &Launch, files: &[String]) -> Result<Listing>;
}
