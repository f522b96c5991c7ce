//! How a test is named across runs, checkouts and runners.

use serde::{Deserialize, Serialize};

/// Joins a test's titles into its name.
pub const TITLE_SEPARATOR: &str = " › ";

/// A test, told apart from every other in its repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TestId {
    /// Its titles, outermost first, joined by ` › `. Empty for the code that runs when `file` loads.
    pub name: String,
    /// With forward slashes, from the repository's root or, outside one, from the current folder.
    pub file: String,
    /// How many earlier tests in the file have the same name.
    pub occurrence: u32,
}

/// A test as its runner collected it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ListedTest {
    #[serde(flatten)]
    pub id: TestId,
    /// Where it is declared, when that is known.
    pub line: Option<u32>,
    /// The runner would not run it: it is marked skip or todo, or another test is marked only.
    #[serde(default)]
    pub skipped: bool,
}
