//! The finished result of a diagnosis: what `--format json` prints, the library returns and the history stores.

use serde::{Deserialize, Serialize};

use crate::model::{
    Checks, Margin, Neighbour, Position, Resource, Runner, Search, Setting, Spent, TestId, Thrown, Waits, secrets,
    shorten,
};

pub const FORMAT_VERSION: u32 = 1;

/// Why a test is flaky, with the evidence, or an abstention.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    /// The format's version. Later releases may add keys and enum values without changing it.
    pub version: u32,
    pub test: Target,
    pub runner: Runner,
    /// The runner's command, as a shell would take it.
    pub command: String,
    pub verdict: Verdict,
    /// Null with no cause, like `confidence`, `witness` and `replay`.
    pub kind: Option<Kind>,
    /// The test was never seen to fail by itself: the failure was provoked.
    pub latent: bool,
    /// One minus the chance that luck alone gave the witness pair.
    pub confidence: Option<f64>,
    pub mode: Mode,
    /// Always all four conditions.
    pub conditions: Vec<Condition>,
    /// Every uncontrolled run in declared order: the baseline condition's, and those added to it.
    pub baseline: Tally,
    pub witness: Option<Witness>,
    /// The failure that was given, as it was understood. Absent from older records, like the next two.
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub reported: Option<Reported>,
    /// With no cause, the setting that gave the failure most reliably.
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub reproduction: Option<Reproduction>,
    /// With no cause, the searches that the time did not reach.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<Vec<Search>>", optional))]
    pub untried: Vec<Search>,
    /// How much room the test has before it fails. Absent from older records, like `spent`.
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub margin: Option<Margin>,
    /// For a timeout, where the time goes.
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub spent: Option<Spent>,
    /// The failure that the verdict is about. If no run failed, it is the one that was given, with a `count` of 0.
    pub failure: Option<Failure>,
    /// Each distinct way that the test failed with no control, most frequent first.
    pub failures: Vec<Failure>,
    /// Every execution of the test.
    pub total_runs: u32,
    /// For an order dependency, the tests that must run first to change the outcome, or the one that ran beside it.
    #[cfg_attr(test, ts(as = "Vec<TestId>"))]
    pub culprits: Vec<Neighbour>,
    /// For a collision, what the two tests share. Absent from older records.
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub resource: Option<Resource>,
    /// The calls that decide the outcome.
    pub sites: Vec<Site>,
    /// For a race, the few events that swap places. Absent from older records.
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub timeline: Option<Timeline>,
    /// The evidence, in one sentence.
    pub evidence: String,
    pub remediation: String,
    /// With no cause: measured facts that may point to it, the likeliest first.
    pub hints: Vec<String>,
    /// What else the user should know: inputs not tried, files that the tests changed.
    pub notes: Vec<String>,
    pub observed: Observed,
    /// What a language model made of an `environment-dependent` test. Null when none was asked.
    pub suggestion: Option<Suggestion>,
    /// For `not-reproduced`: failure rates above this one are ruled out with 95% confidence.
    pub rules_out: Option<f64>,
    /// Arguments to `flakerad` that make the test fail.
    pub replay: Option<Vec<String>>,
    /// A diff for `git apply`, from the repository's root, that cured the test in a copy of the project. Absent from
    /// older records, like the next five.
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub patch: Option<String>,
    /// The command that applies it on the machine that made the diagnosis.
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub apply: Option<Vec<String>>,
    /// Arguments to `flakerad` for the next step: `verify` once the test is changed, or a longer `watch`.
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub next: Option<Vec<String>>,
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub checks: Option<Checks>,
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub waits: Option<Waits>,
    /// That of the checkout.
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub commit: Option<String>,
    /// When the diagnosis began, in ISO 8601.
    #[cfg_attr(test, ts(as = "String"))]
    pub started_at: jiff::Timestamp,
    pub duration_ms: u32,
}

impl Diagnosis {
    /// Arguments to `flakerad` that make the test fail: the witness's, or else the reproduction's.
    pub fn failing_command(&self) -> Option<&Vec<String>> {
        self.replay.as_ref().or(self.reproduction.as_ref().map(|it| &it.replay))
    }

    /// The setting that makes the test fail, with how many of how many runs it did.
    pub fn failing_setting(&self) -> Option<(&Setting, u32, u32)> {
        let of_witness = self.witness.as_ref().map(|it| (&it.failing.setting, it.failing.failed, it.failing.runs));
        of_witness.or(self.reproduction.as_ref().map(|it| (&it.setting, it.failed, it.runs)))
    }

    /// The other test that makes this one fail, or the last of them.
    pub fn culprit(&self) -> Option<&TestId> {
        match self.culprits.last()? {
            Neighbour::Test(test) => Some(test),
            Neighbour::Loading { .. } => None,
        }
    }

    /// Rather than one that was only given.
    pub fn seen_failure(&self) -> Option<&Failure> {
        self.failure.as_ref().filter(|it| it.count > 0)
    }

    /// Whether the test failed with nothing provoking it, here or in the failure that the user supplied.
    pub fn failed_by_itself(&self) -> bool {
        self.baseline.failed > 0
            || matches!(self.verdict, Verdict::EnvironmentDependent | Verdict::Broken)
            || (self.kind.is_some() && !self.latent)
    }
}

/// The test that was diagnosed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Target {
    #[serde(flatten)]
    pub id: TestId,
    /// Where it is declared, when that is known.
    pub line: Option<u32>,
}

/// The first three name a cause; the rest abstain. Open to new values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    NonDeterministicInput,
    Timing,
    OrderDependency,
    EnvironmentDependent,
    Broken,
    NotReproduced,
    Inconclusive,
}

/// The cause, more exactly than the verdict gives it. Open to new values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Random,
    Clock,
    TimeZone,
    Race,
    Load,
    Polluter,
    NeedsSetup,
    LeakedAsync,
    Collision,
    OutlivesTest,
}

impl Kind {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Random => Verdict::NonDeterministicInput,
            Self::Clock | Self::TimeZone | Self::Race | Self::Load | Self::OutlivesTest => Verdict::Timing,
            Self::Polluter | Self::NeedsSetup | Self::LeakedAsync | Self::Collision => Verdict::OrderDependency,
        }
    }
}

/// How many runs a diagnosis may spend. `fast` and `safe` reduce its confidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Default,
    Fast,
    Safe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ConditionName {
    #[serde(rename = "baseline")]
    Baseline,
    #[serde(rename = "fixed seed")]
    FixedSeed,
    #[serde(rename = "frozen clock")]
    FrozenClock,
    #[serde(rename = "isolated order")]
    IsolatedOrder,
}

impl ConditionName {
    pub const ALL: [Self; 4] = [Self::Baseline, Self::FixedSeed, Self::FrozenClock, Self::IsolatedOrder];

    pub fn label(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::FixedSeed => "fixed seed",
            Self::FrozenClock => "frozen clock",
            Self::IsolatedOrder => "isolated order",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Condition {
    pub name: ConditionName,
    #[serde(flatten)]
    pub tally: Tally,
}

/// Runs that gave a pass or a fail.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Tally {
    pub runs: u32,
    pub failed: u32,
    /// The runs that failed, counted from 1.
    #[serde(rename = "failedRuns")]
    pub failed_runs: Vec<u32>,
}

/// True for each run that failed.
impl FromIterator<bool> for Tally {
    fn from_iter<I: IntoIterator<Item = bool>>(runs: I) -> Self {
        let runs = Vec::from_iter(runs);
        let failed_runs: Vec<u32> = (1..).zip(&runs).filter(|(_, failed)| **failed).map(|(run, _)| run).collect();
        Self { runs: runs.len() as u32, failed: failed_runs.len() as u32, failed_runs }
    }
}

/// Two settings that differ in one input: one makes the test fail, the other makes it pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Witness {
    pub failing: WitnessHalf,
    pub passing: WitnessHalf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct WitnessHalf {
    pub runs: u32,
    pub failed: u32,
    pub setting: Setting,
    /// What sets this half apart, such as `with seed 7`.
    pub description: String,
}

/// A setting that gave the failure, with no proof of why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Reproduction {
    pub runs: u32,
    pub failed: u32,
    pub setting: Setting,
    /// Arguments to `flakerad` that run the test under that setting.
    pub replay: Vec<String>,
}

/// The failure that the user had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Reported {
    pub message: String,
    /// The error's type, if the text names one.
    pub error: Option<String>,
    /// As `file:line`, if the text has a place.
    pub at: Option<String>,
    pub class: FailureClass,
}

/// Open to new values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum FailureClass {
    Assertion,
    /// Any other error that was thrown.
    Error,
    /// A wait of the test's own ran out.
    Poll,
    /// The runner's limit for a test or a hook ran out.
    Timeout,
    Crash,
}

impl Reported {
    pub fn failure(&self) -> Failure {
        let Self { message, error, at, .. } = self.clone();
        Failure { message, error: error.unwrap_or_default(), at, count: 0 }
    }

    /// On one line, as `--failure` takes it.
    pub fn in_short(&self) -> String {
        let message = shorten(self.message.lines().next().unwrap_or_default(), 200);
        let error = self.error.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        let at = self.at.as_ref().map(|at| format!(" at {at}")).unwrap_or_default();
        secrets::mask_message(&format!("{error}{message}{at}"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Failure {
    pub message: String,
    /// The error's type, such as `AssertionError`.
    pub error: String,
    /// The first frame in the project's code, as `file:line`.
    pub at: Option<String>,
    /// How many runs failed this way.
    pub count: u32,
}

impl Failure {
    pub fn of(error: &Thrown, count: u32) -> Self {
        let at = error.position.as_ref().map(ToString::to_string);
        Self { message: error.message.clone(), error: error.name.clone(), at, count }
    }

    pub fn line_in(&self, file: &str) -> Option<u32> {
        self.at.as_ref()?.strip_prefix(file)?.strip_prefix(':')?.parse().ok()
    }

    pub fn thrown(self) -> Thrown {
        let position = |at: String| {
            let (file, line) = at.rsplit_once(':')?;
            Some(Position { file: file.to_owned(), line: line.parse().ok()? })
        };
        Thrown { name: self.error, message: self.message, position: self.at.and_then(position) }
    }
}

/// What happens in each half of a race's witness, in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Timeline {
    pub failing: Vec<TimelineEvent>,
    pub passing: Vec<TimelineEvent>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TimelineEvent {
    /// Such as `setTimeout() fires`.
    pub what: String,
    /// Where the project made that call, as `file:line`.
    pub at: Option<String>,
}

/// A call in the project's code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Site {
    pub file: String,
    pub line: u32,
    /// What is called there, such as `Math.random()`.
    pub what: String,
    /// The source around that line, as it was when diagnosed.
    pub frame: Vec<SourceLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SourceLine {
    pub line: u32,
    pub text: String,
}

/// What the test was seen to touch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Observed {
    /// Sources of randomness, clocks, timers and async operations, such as `fs.writeFile()`.
    pub calls: Vec<String>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// Absent from older records, like `misses`.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
    pub deletes: Vec<String>,
    /// Paths that it tried to read or delete, and that were not there.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
    pub misses: Vec<String>,
    /// As `host:port` or a socket's path.
    pub connections: Vec<String>,
    /// Programs that it started.
    pub programs: Vec<String>,
}

/// A language model's guess. It is unproven, and changes nothing else in the diagnosis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Suggestion {
    pub model: String,
    /// Null for an abstention.
    pub cause: Option<SuggestedCause>,
    /// Why there is no cause.
    pub reason: Option<String>,
}

/// Open to new values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum SuggestedCause {
    Network,
    FileSystem,
    Resources,
    LeftoverState,
    Platform,
}
