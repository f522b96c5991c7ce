//! What the records of one plan add up to.

use std::process::ExitStatus;
use std::time::Duration;

use super::protocol::Record;
use crate::diagnose::Status;
use crate::signature::Thrown;
use crate::test_id::{ListedTest, TestId};
use crate::trace::Trace;

#[derive(Debug, Default)]
pub struct Transcript {
    pub is_loaded: bool,
    /// None if the runner never collected a file.
    pub listed: Option<Vec<ListedTest>>,
    pub unloadable: Option<(String, Thrown)>,
    /// The tests that began before the target had its result.
    pub neighbours: Vec<TestId>,
    pub has_target_begun: bool,
    pub result: Option<Status>,
    pub duration: Duration,
    pub trace: Trace,
    pub remote: Option<String>,
    pub shares_process: bool,
    pub has_loaded_tls: bool,
    pub void: Option<String>,
    unhandled: Option<Thrown>,
    pub ending: Option<Ending>,
    /// The end of what the runner printed, when something went wrong.
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Done { reusable: bool },
    Exited(ExitStatus),
    Hung(Duration),
}

impl Transcript {
    pub fn add(&mut self, record: Record, target: Option<&TestId>) {
        match record {
            Record::Loaded => self.is_loaded = true,
            Record::Listed { tests } => self.listed.get_or_insert_default().extend(tests),
            Record::Unloadable { file, error } => self.unloadable = Some((file, error)),
            Record::Begin { test, .. } if Some(&test) == target => self.has_target_begun = true,
            Record::Begin { test, .. } => self.neighbours.push(test),
            Record::Result { skipped, error, duration_ms, trace } => {
                let unfailed = if skipped { Status::Void("the test was skipped".to_owned()) } else { Status::Passed };
                self.result = Some(error.map_or(unfailed, Status::Failed));
                self.duration = Duration::from_secs_f64(duration_ms.max(0.0) / 1000.0);
                self.trace = *trace;
            }
            Record::Unhandled { error } => _ = self.unhandled.get_or_insert(error),
            Record::Remote { address } => _ = self.remote.get_or_insert(address),
            Record::Void { reason } => self.void = Some(reason),
            Record::SharesProcess => self.shares_process = true,
            Record::Tls => self.has_loaded_tls = true,
            Record::Done { reusable } => self.ending = Some(Ending::Done { reusable }),
        }
    }

    /// Exit codes lie, so only the target's own record makes a pass.
    pub fn status(&self) -> Status {
        match (&self.result, &self.unhandled) {
            _ if !self.is_loaded || self.void.is_some() => Status::Void(self.fault()),
            (Some(Status::Passed) | None, Some(error)) => Status::Failed(error.clone()),
            (Some(status), _) => status.clone(),
            (None, None) if self.has_target_begun => Status::Failed(self.interruption()),
            (None, None) => Status::Void(self.fault()),
        }
    }

    fn interruption(&self) -> Thrown {
        match self.ending {
            Some(Ending::Hung(limit)) => {
                Thrown::new("Timeout", format!("The test hung: it was stopped after {:.1} s", limit.as_secs_f64()))
            }
            Some(Ending::Exited(status)) => {
                Thrown::new("Crash", format!("The process ended during the test ({status})"))
            }
            _ => Thrown::new("Crash", "The runner's worker ended during the test".to_owned()),
        }
    }

    /// Why the plan gave nothing.
    pub fn fault(&self) -> String {
        if let Some(reason) = &self.void {
            return reason.clone();
        }
        if let Some((file, error)) = &self.unloadable {
            return format!("{file} does not load: {}: {}", error.name, error.message);
        }
        let cause = match self.ending {
            Some(Ending::Hung(limit)) => format!("the runner was silent for {} s", limit.as_secs()),
            Some(Ending::Exited(status)) if !status.success() => format!("the runner ended early ({status})"),
            _ if self.is_loaded => "the runner never started the test".to_owned(),
            _ => "flakerad's hooks did not load. Give a command that starts the runner itself, after `--`, or use \
                  flakehunter"
                .to_owned(),
        };
        if self.output.is_empty() { cause } else { format!("{cause}. Its last output:\n{}", self.output) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status_after(lines: &[&str]) -> Status {
        let target = TestId { name: "t".into(), file: "a.js".into(), occurrence: 0 };
        let mut transcript = Transcript::default();
        lines.iter().for_each(|line| transcript.add(serde_json::from_str(line).unwrap(), Some(&target)));
        transcript.status()
    }

    const LOADED: &str = r#"{"type":"loaded"}"#;
    const BEGIN: &str = r#"{"type":"begin","test":{"name":"t","file":"a.js","occurrence":0}}"#;
    const NEIGHBOUR: &str = r#"{"type":"begin","test":{"name":"t","file":"a.js","occurrence":1}}"#;
    const PASSED: &str = r#"{"type":"result","skipped":false,"durationMs":1,"trace":{}}"#;
    const UNHANDLED: &str = r#"{"type":"unhandled","error":{"name":"Error","message":"late"}}"#;

    #[test]
    fn a_pass_needs_the_hooks_and_a_result() {
        assert_eq!(status_after(&[LOADED, BEGIN, PASSED]), Status::Passed);
        assert!(matches!(status_after(&[BEGIN, PASSED]), Status::Void(why) if why.contains("hooks did not load")));
        assert!(matches!(status_after(&[LOADED, BEGIN, &PASSED.replace("false", "true")]), Status::Void(_)));
    }

    #[test]
    fn a_crash_is_a_failure_only_while_the_target_runs() {
        assert!(matches!(status_after(&[LOADED, BEGIN]), Status::Failed(error) if error.name == "Crash"));
        assert!(matches!(status_after(&[LOADED, NEIGHBOUR]), Status::Void(_)));
    }

    #[test]
    fn an_error_of_the_hooks_is_not_the_tests_failure() {
        let failed = PASSED.replace("\"trace", r#""error":{"name":"TypeError","message":"x"},"trace"#);
        assert!(matches!(status_after(&[LOADED, BEGIN, &failed]), Status::Failed(_)));
        assert!(matches!(status_after(&[LOADED, BEGIN, r#"{"type":"void","reason":""}"#, &failed]), Status::Void(_)));
    }

    #[test]
    fn an_unhandled_error_overrules_a_pass() {
        assert!(matches!(status_after(&[LOADED, BEGIN, PASSED, UNHANDLED]), Status::Failed(e) if e.message == "late"));
    }
}
