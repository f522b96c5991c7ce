//! Which line of a test that is too slow to change, and how.

use std::collections::HashMap;

use regex::regex;

use super::{timed, wording};
use crate::diagnose::evidence::Evidence;
use crate::diagnose::failure::Sought;
use crate::diagnose::finding::{Finding, Proof};
use crate::diagnose::lab::Lab;
use crate::model::{CallSite, FailureClass, Kind, Position, Source};

const LAST_RESORT: &str = "Raise the limit only if the test cannot be made faster.";

/// The lines that take the most time or, if none does, the test.
pub fn of_timeout(proof: Proof, lab: &Lab) -> Finding {
    let lines = timed::longest_lines(&lab.evidence);
    let longest = lines.first().map(|(position, _)| position);
    let of_test = test_position(&lab.evidence).or(proof.failure.position.clone());
    let site = match longest {
        Some(position) => CallSite::of_line("Where most of the time goes", Some(position.clone())),
        None => CallSite::of_line("The test that runs out of time", of_test),
    };
    let code = longest.map(|position| timed::code_at(position, lab)).unwrap_or_default();
    let advice = format!("{} {LAST_RESORT}", cheaper(&code, &lab.evidence));
    proof.explained(Kind::Load, vec![site], advice)
}

fn test_position(evidence: &Evidence) -> Option<Position> {
    let test = &evidence.subject.test;
    test.line.map(|line| Position { file: test.id.file.clone(), line })
}

/// How to make a line of code take less time.
pub fn cheaper(code: &str, evidence: &Evidence) -> String {
    let has = |pattern| evidence.subject.habits.has(pattern);
    let ways = [
        (
            regex!(r"\b(?:import|require|importActual|requireActual)\s*\("),
            "Import that module at the top of the file, outside the test's timeout, or mock its heavy parts.",
        ),
        (
            regex!(r"\b(?:spawn|exec|execFile|execa|fork)(?:Sync|Async)?\s*\("),
            "A child process is slow to start: call its code in this process, or start it once for the whole file.",
        ),
        (
            regex!(r"\.(?:type|keyboard)\s*\("),
            match has(regex!(r"delay\s*:\s*null")) {
                true => "Typing renders once for each key: paste the text with user.paste().",
                false => "Typing renders once for each key: paste the text, or set user-event up with delay: null.",
            },
        ),
        (
            regex!(r"ByRole\s*\("),
            match regex!(r"\bscreen\.").is_match(code) {
                true => "A query by role is slow in a large page: narrow it with within(), or query by label or text.",
                false => "A query by role is slow: query by label or text.",
            },
        ),
        (
            regex!(r"\b(?:render|mount)\w*\s*\("),
            "Render less: give it less data, or stub the children that it does not check.",
        ),
        (regex!(r"\bbeforeEach\b"), "That hook runs for every test: do its slow part once, as the file loads."),
    ];
    match ways.into_iter().find(|(pattern, _)| pattern.is_match(code)) {
        Some((_, way)) => way.to_owned(),
        None if regex!(r"\b(?:setTimeout|sleep|delay)\s*\(").is_match(code) => {
            format!("It waits in real time. {}", wording::to_fake_timers(evidence))
        }
        None => "Give that line less to do, or move it out of the test, to where the file loads.".to_owned(),
    }
}

/// Whether the failing half was waiting properly, until a limit of the test's own ran out.
pub fn has_run_out(proof: &Proof, evidence: &Evidence) -> bool {
    let (class, facts) = (Sought::seen(&proof.failure, evidence.subject.runner).class, evidence.facts());
    let traced =
        evidence.entries().iter().rfind(|it| it.trial.is_probe && it.setting().pace == proof.pair.failing.pace);
    let mut guards = traced.into_iter().flat_map(|run| facts.fired_guards(&run.outcome.trace));
    // Testing Library's wait fails with the assertion that it was polling.
    let is_a_wait = |call| facts.site_making(call).is_some_and(|site| site.is_of_ui_library());
    class == FailureClass::Poll || guards.any(|timer| class != FailureClass::Assertion || is_a_wait(&timer.call))
}

/// For a failure that is not the runner's timeout.
pub fn of_check(proof: Proof, has_run_out: bool, evidence: &Evidence) -> Finding {
    let check = CallSite::of_line(
        "The check that a slower machine fails",
        proof.failure.position.clone().or(test_position(evidence)),
    );
    if !has_run_out {
        let advice = "It has too little slack for a busy machine. Assert on the work done, and not on the time taken.";
        return proof.explained(Kind::Load, vec![check], advice);
    }
    let advice = format!(
        "It waits properly, but gives up sooner than a busy machine needs. Give it less work to wait for. {LAST_RESORT}"
    );
    proof.explained(Kind::Load, longest_operation(evidence).into_iter().chain([check]).collect(), advice)
}

fn longest_operation(evidence: &Evidence) -> Option<CallSite> {
    let probe = evidence.plain(evidence.context().clone()).find(|it| it.trial.is_probe && it.has_passed())?;
    let mut spans = HashMap::new();
    for moment in &probe.outcome.trace.moments {
        spans.entry(&moment.call).or_insert((moment.at_ms, moment.at_ms)).1 = moment.at_ms;
    }
    let long = spans
        .into_iter()
        .filter(|(_, (start, end))| (end - start) * 2.0 > probe.outcome.duration.as_secs_f64() * 1000.0);
    let sites = long.filter_map(|(call, (start, end))| Some((evidence.facts().site_making(call)?, end - start)));
    let operations = sites.filter(|(site, _)| site.source == Source::Operation && site.position.is_some());
    operations.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(site, _)| site)
}
