//! What Rust and the hooks say to each other. `npm/hooks/protocol.d.ts` is generated from these types.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::shortcuts::Shortcut;
use crate::diagnose::Variation;
use crate::model::{CallSite, Delay, ListedTest, Resource, Setting, Source, TestId, Thrown, Touch, Trace};

/// What a worker's hook is started with.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Brief {
    /// What test files are named from.
    pub root: PathBuf,
    /// The script of the runner, unless it is built into Node.
    pub entry: Option<PathBuf>,
    /// Which of the runner's projects runs a file that is in several. If it has no such name, the first.
    pub project: Option<String>,
    /// The script that started the hook.
    pub preload: PathBuf,
    /// The file that holds the current plan.
    pub plan: PathBuf,
    /// The file that says that the plan is ready. For a template, its process id follows. Whoever answers removes it.
    pub signal: PathBuf,
    /// The file to append records to, as JSON lines.
    pub records: PathBuf,
    /// The file that says that the plan is given up.
    pub abandon: PathBuf,
    /// The file to add a byte to on starting a child. Its path is the mark in the child's environment.
    pub mark: PathBuf,
    /// A folder for what all the workers of a job share.
    pub commons: PathBuf,
    pub allow_remote: bool,
    /// It may use another worker's stage, but not set one of its own.
    pub is_guest: bool,
    /// The project's own runs have several test files going at once.
    pub is_parallel: bool,
    /// The first preload of a process that may be forked, if this worker may.
    pub fork_preload: Option<PathBuf>,
    pub shortcuts: Vec<Shortcut>,
}

/// What every Node process is started with when a suite runs by its own command.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SuiteBrief {
    /// Every runner's, since the command may start any.
    pub hooks: Vec<PathBuf>,
    pub records: PathBuf,
}

/// What the hooks in a thread or a child process of the test are started with, by the hooks that saw it start.
#[cfg(test)]
#[derive(Serialize, ts_rs::TS)]
#[serde(rename_all = "camelCase")]
pub struct RealmBrief {
    /// Such as `thread1/`. It begins the ids of the realm's calls.
    pub name: String,
    pub brief: Brief,
    pub plan: Plan,
    /// A file that holds the offset of the held clock, once any realm has read it.
    pub anchor: PathBuf,
    pub fast_clock: Option<FastClock>,
}

/// As `process::fast_clock` has it, in milliseconds.
#[cfg(test)]
#[derive(Serialize, ts_rs::TS)]
#[serde(rename_all = "camelCase")]
pub struct FastClock {
    pub since_ms: f64,
    pub lead_ms: f64,
    pub factor: u32,
    pub most_lead_ms: f64,
    pub inherited_ms: f64,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub task: Task,
    /// From the root. Only a runner whose files share a process gets more than one.
    pub files: Vec<String>,
    /// Also load every file that the runner would.
    pub whole_suite: bool,
    pub target: Option<TestId>,
    #[serde(serialize_with = "with_plain_pace")]
    #[cfg_attr(test, ts(as = "Setting"))]
    pub setting: Setting,
    pub variation: Option<Variation>,
    /// The setting shifts the date, and older data must be kept from it.
    pub shift: Option<Shift>,
    /// Watch every source, held or not.
    pub probe: bool,
    /// List the tests, though it is a run.
    pub lists: bool,
    /// The worker leaves it to a fork.
    pub fork: bool,
    /// Whoever carries it out becomes a template, and leaves the run itself to a fork.
    pub template: Option<Template>,
    pub meeting: Option<Meeting>,
    /// For a round of a sift, the schedules of those tests that have one. Each test is then traced, and gets a result.
    pub round: Option<Vec<(TestId, Vec<Delay>)>>,
}

/// The hooks do not know the short spellings that a setting has in our output.
fn with_plain_pace<S: serde::Serializer>(setting: &Setting, serializer: S) -> Result<S::Ok, S::Error> {
    let mut json = serde_json::json!(setting);
    if let Some(pace) = &setting.pace {
        json["pace"] = serde_json::json!(pace);
    }
    json.serialize(serializer)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Shift {
    /// On the real clock. A file that was made later is the run's own.
    pub began_at_ms: f64,
    /// Otherwise it only changes the time zone.
    pub moves_clock: bool,
}

/// One side's part in running two tests at once.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Meeting {
    /// Holds the signal files.
    pub folder: PathBuf,
    pub resource: Resource,
    pub is_companion: bool,
    /// The touch of the resource before which it waits.
    pub step: u32,
    /// It waits for this long, and for nobody.
    pub pause_ms: Option<u32>,
    pub variables: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Template {
    /// The paths that a run changes, and that each must therefore read for itself.
    pub changed: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    #[default]
    Run,
    /// Load the files, and run nothing.
    List,
    /// List the tests while running them.
    Discover,
    /// Let the runner tear down, and exit.
    Stop,
}

/// One line that a hook wrote.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Record {
    pub realm: Realm,
    pub event: Event,
}

/// Where JavaScript runs: a thread of a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Realm {
    pub process: u32,
    pub thread: u32,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Event {
    /// The controls are installed. Nothing counts without it.
    Loaded,
    Loading {
        file: String,
    },
    /// The file has loaded. A plan that only runs it gets no tests.
    Listed {
        tests: Vec<ListedTest>,
    },
    Unloadable {
        file: String,
        error: Thrown,
    },
    /// The runner would run the plan's file where no hook can follow.
    Unsupported {
        /// What is said of the file, after its name.
        reason: String,
    },
    /// When to start pausing the worker, for a slowdown that no fast clock gives. Null stops it.
    Pauses {
        after_ms: Option<f64>,
    },
    Begin {
        test: TestId,
        timeout_ms: Option<f64>,
    },
    Result {
        test: TestId,
        skipped: bool,
        error: Option<Thrown>,
        duration_ms: f64,
        trace: Box<Trace>,
    },
    /// The first call from a place, without its position. A run that dies has no other trace.
    Site {
        site: CallSite,
    },
    /// The first use of a source by a test that is not the target.
    NeighbourSource {
        source: Source,
    },
    /// A part of the test's trace, from a thread or a process that it started. Those may be killed at any time.
    Traced {
        test: TestId,
        trace: Box<Trace>,
    },
    /// An error that nothing caught while the test ran.
    Unhandled {
        test: TestId,
        error: Thrown,
    },
    /// An error that nothing caught, from work that the test started at `site` and left pending.
    Outlived {
        test: TestId,
        site: CallSite,
        error: Thrown,
    },
    Touch {
        touch: Touch,
        /// Rather than in a hook of a whole suite, or as a file loads.
        is_in_test: bool,
    },
    /// A connection to a name, which may turn out to be another machine's.
    Lookup {
        address: String,
    },
    /// A connection to another machine, refused unless the brief allows it.
    Remote {
        address: String,
    },
    /// What was stopped under a shifted date, such as `delete backups/monday.tar`. Nothing after it counts.
    Harm {
        act: String,
    },
    /// The test's failure is flakerad's doing, and says nothing about it.
    Void {
        test: TestId,
        reason: String,
    },
    /// The project's configuration lets the plan's files share a process with others.
    SharesProcess,
    /// The runner's projects that have the plan's last file.
    Projects {
        names: Vec<String>,
    },
    /// The project has a global set-up, which a second runner would clash with.
    GlobalSetup,
    /// A fork has taken the plan over.
    Forked {
        process: u32,
    },
    /// A template has loaded all that it may. It has no process if it cannot be forked there.
    Held {
        process: Option<u32>,
        before: String,
    },
    /// The plan cannot be carried out in a fork, and whatever it gave does not count.
    Unforkable {
        reason: String,
    },
    /// A fork is gone, with this wait status.
    Ended {
        process: u32,
        status: i32,
    },
    /// A failure in a suite that runs by its own command.
    Failure {
        /// The test's titles or, for a file that failed, the file's name.
        name: String,
        /// As the runner gives it.
        file: Option<String>,
        message: Option<String>,
        stack: Option<String>,
        /// It is a file or a hook that failed.
        is_outside_test: bool,
        has_passed_on_retry: bool,
    },
    /// A runner in such a suite has begun a file or a whole run or, with `is_over`, has run all of its tests.
    Part {
        name: String,
        is_over: bool,
    },
    /// An error that nothing caught, in such a suite.
    Stray {
        /// The test file that was running.
        file: Option<String>,
        text: String,
    },
    /// The plan is finished. A worker that is not reusable gets no other.
    Done {
        reusable: bool,
    },
}
