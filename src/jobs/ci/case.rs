//! One failure of a build, as a test of this checkout.

use std::path::Path;
use std::time::Duration;

use crate::model::{Options, Selection, TestId};
use crate::project;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    /// A pattern, or the name that a report gives.
    pub name: String,
    /// As in a test's id.
    pub file: Option<String>,
    pub occurrence: Option<u32>,
    /// The text of its failure.
    pub failure: Option<String>,
    /// It is known to have failed before this job looks at it.
    pub has_failed: bool,
    /// Why it cannot be diagnosed.
    pub obstacle: Option<String>,
}

impl Case {
    pub fn named(pattern: &str) -> Self {
        Self { name: pattern.to_owned(), ..Self::default() }
    }

    pub fn of(TestId { name, file, occurrence }: &TestId) -> Self {
        Self { file: Some(file.clone()), occurrence: Some(*occurrence), ..Self::named(name) }
    }

    /// Those of the job, aimed at this test and its failure, for at most `time`.
    pub fn options(&self, job: &Options, time: Duration) -> Options {
        let mut options = Options { failure: self.failure.clone(), max_time: job.max_time.min(time), ..job.clone() };
        let Selection { cwd, file, occurrence, .. } = &mut options.selection;
        *file = self.file.as_ref().map(|own| project::root(cwd).join(own)).or(file.take());
        *occurrence = self.occurrence.or(*occurrence);
        options
    }
}

/// A report may come from a checkout in another folder, so the longest end of its path that exists here is taken.
/// Jest may put a project's name before it.
pub fn in_this_checkout(reported: &str, selection: &Selection) -> Option<String> {
    let path = reported.replace('\\', "/");
    let mut ends = std::iter::once(&*path).chain(path.match_indices(['/', ' ']).map(|(at, _)| &path[at + 1..]));
    let folders = [&selection.cwd, project::root(&selection.cwd)];
    let end = ends.find(|end| folders.iter().any(|folder| folder.join(end).is_file()));
    project::locate(selection, Path::new(end.unwrap_or(&path))).ok().filter(|file| !file.starts_with("../"))
}
