//! The calls that the hooks see: where each is made, and the id that names it in every run.

use serde::{Deserialize, Serialize};

use crate::model::{Position, Thrown, is_listed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Random,
    Clock,
    /// `performance.now` and `process.hrtime`.
    Stopwatch,
    Timer,
    Operation,
    /// `setImmediate`, and a message through a `MessageChannel`.
    Immediate,
    /// An animation frame, outside a browser.
    Frame,
    /// A read of the time of a file that the run has changed.
    FileTime,
    /// A page's request for data or for a script.
    Request,
    /// The test's call to a page.
    Action,
    /// No call, but a line such as that at which the test failed.
    #[serde(skip)]
    Failure,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CallSite {
    pub id: String,
    pub source: Source,
    /// Such as `Math.random`.
    pub what: String,
    /// In the project's own code. Only a probe or a failed run has it.
    pub position: Option<Position>,
    /// The package that made the call for the project.
    pub library: Option<String>,
}

impl CallSite {
    pub fn of_failure(what: &str, failure: &Thrown) -> Self {
        Self::of_line(what, failure.position.clone())
    }

    pub fn of_line(what: &str, position: Option<Position>) -> Self {
        Self { id: String::new(), source: Source::Failure, what: what.to_owned(), position, library: None }
    }

    /// The timers, draws and clock reads of these packages are how they work, and nothing that a user can change.
    pub fn is_of_ui_library(&self) -> bool {
        self.library.as_deref().is_some_and(|it| is_listed("@testing-library/* scheduler react react-dom preact", it))
    }

    pub fn reads_time(&self) -> bool {
        matches!(self.source, Source::Clock | Source::Stopwatch)
    }

    pub fn is_in_page(&self) -> bool {
        self.id.starts_with("page/")
    }

    /// Such as `Math.random() in lodash`.
    pub fn label(&self) -> String {
        if self.source == Source::Failure || self.what.contains(" /") || self.what.starts_with("the ") {
            return self.what.clone();
        }
        let library = self.library.as_ref().map(|library| format!(" in {library}")).unwrap_or_default();
        format!("{}(){library}", self.what)
    }
}

/// One call: the id of its site, a dot, and which of that site's calls it is. Replay commands hold these.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CallId(String);

impl CallId {
    pub fn site(&self) -> &str {
        self.0.rsplit_once('.').map_or(&self.0, |(site, _)| site)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for CallId {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}
