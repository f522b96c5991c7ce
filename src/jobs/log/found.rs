//! What is found in a log.

use indexmap::IndexSet;

use crate::model::TITLE_SEPARATOR;

/// Far more than any budget could diagnose.
pub const MAX_FAILURES: usize = 1000;

#[derive(Debug, Default)]
pub struct Log {
    pub failures: Vec<Logged>,
    /// There were more than [`MAX_FAILURES`].
    pub is_cut: bool,
    /// Such as `seed 7` and `shard 2/4`.
    pub circumstances: IndexSet<String>,
    pub(super) has_text: bool,
}

/// What a runner printed of one failure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Logged {
    pub subject: Subject,
    /// A test's titles, after its `[project]`. For a stray error, those of the test that the runner blames, if it blames one.
    pub name: String,
    /// As printed.
    pub file: Option<String>,
    /// Its name or its folder, on the machine that made the log.
    pub package: Option<String>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Subject {
    #[default]
    Test,
    /// A file that did not load, or a hook of a whole suite.
    File,
    /// An error that came when no test was there to fail.
    Stray,
}

/// A name as a pattern that says which project is meant. Either may be empty.
pub fn in_project(project: &str, name: &str) -> String {
    if project.is_empty() || name.is_empty() { name.to_owned() } else { format!("[{project}]{TITLE_SEPARATOR}{name}") }
}
