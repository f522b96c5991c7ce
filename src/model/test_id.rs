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

impl TestId {
    /// Whether `other` is a subtest of this one, at any depth.
    pub fn holds(&self, other: &Self) -> bool {
        self.file == other.file
            && other.name.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with(TITLE_SEPARATOR))
    }
}

/// What may run before the target. In JSON and in flags it is a test's id, with an empty name for a file's loading.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "TestId", into = "TestId")]
pub enum Neighbour {
    Test(TestId),
    /// The code that runs when a file loads.
    Loading {
        file: String,
    },
}

impl Neighbour {
    pub fn file(&self) -> &str {
        let (Self::Test(TestId { file, .. }) | Self::Loading { file }) = self;
        file
    }

    pub fn is_loading(&self) -> bool {
        matches!(self, Self::Loading { .. })
    }
}

impl From<TestId> for Neighbour {
    fn from(id: TestId) -> Self {
        if id.name.is_empty() && id.occurrence == 0 { Self::Loading { file: id.file } } else { Self::Test(id) }
    }
}

impl From<Neighbour> for TestId {
    fn from(neighbour: Neighbour) -> Self {
        match neighbour {
            Neighbour::Test(id) => id,
            Neighbour::Loading { file } => Self { name: String::new(), file, occurrence: 0 },
        }
    }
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
