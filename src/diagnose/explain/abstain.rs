//! What to say when no cause was proved.

use regex::regex;

use super::lead::{self, Lead};
use crate::diagnose::cut_offs::MOST_SLOWDOWN_OF_A_WAIT;
use crate::diagnose::evidence::{Evidence, Purpose, Seen, score_of};
use crate::diagnose::lab::{Lab, Stop};
use crate::diagnose::margin;
use crate::diagnose::statistics::{Score, rate_ruled_out};
use crate::diagnose::subject::Subject;
use crate::model::{Diagnosis, Mode, Observed, Order, Reproduction, Spent, Verdict, count};

/// A shorter run of alternation or of one outcome happens by chance.
const TELLING_RUNS: usize = 12;
const MOST_NAMED: usize = 4;
/// On Linux. Other systems start higher.
const FIRST_TEMPORARY_PORT: u32 = 32_768;

/// Gives a diagnosis that has its reproduction, if any, a verdict and its words.
pub fn abstain(diagnosis: Diagnosis, stop: Option<&Stop>, lab: &Lab) -> Diagnosis {
    let (verdict, evidence, mut remediation) = conclude(&diagnosis, stop, lab);
    let rules_out = (verdict == Verdict::NotReproduced).then(|| rate_ruled_out(diagnosis.baseline.runs));
    let margin = (verdict == Verdict::NotReproduced).then(|| margin::of_slowdowns(&lab.evidence, &lab.evidence.base()));
    let mut hints = hints(&lab.evidence, verdict);
    hints.splice(0..0, diagnosis.spent.as_ref().filter(|_| margin.is_some()).and_then(not_slow));
    // A search that came to its end has ruled the usual leads out.
    let is_open = stop.is_some() || !diagnosis.untried.is_empty() || !lab.suspects.is_empty();
    if let Some(Lead { sign, advice }) =
        lead::best(&diagnosis, lab).filter(|_| is_open && verdict == Verdict::Inconclusive)
    {
        // What a run leaves behind says more than what the test calls.
        let is_best = pattern(&sequence(&lab.evidence)).is_none();
        hints.insert(usize::from(!is_best), sign);
        remediation = if is_best { format!("{advice} {remediation}").trim_start().to_owned() } else { remediation };
    }
    Diagnosis { verdict, evidence, remediation, rules_out, margin, hints, ..diagnosis }
}

fn not_slow(Spent { limit_ms, used_ms, .. }: &Spent) -> Option<String> {
    (used_ms.saturating_mul(MOST_SLOWDOWN_OF_A_WAIT) < *limit_ms).then(|| {
        "It uses too little of its limit to have timed out from slowness, and no delay made it hang. Look for a wait on \
         something that only the other machine has, or for a process that was stopped there."
            .to_owned()
    })
}

fn conclude(diagnosis: &Diagnosis, stop: Option<&Stop>, lab: &Lab) -> (Verdict, String, String) {
    use Verdict::*;
    let (it, subject, baseline) = (&lab.evidence, lab.evidence.subject, &diagnosis.baseline);
    let (all, alone) = (count(diagnosis.total_runs as usize, "run"), it.tally(Order::Alone));
    let mut plain = format!("{} of {}", baseline.failed, count(baseline.runs as usize, "plain run"));
    if alone.runs > 0 {
        plain += &format!(", and {} of {} alone", alone.failed, alone.runs);
    }
    let has_lead = it.has_failed_by_itself() || it.entries().iter().any(|entry| entry.seen == Seen::Failed);
    let is_unfinished = !diagnosis.untried.is_empty() || baseline.runs == 0;
    let stop = match stop {
        // Safe mode's search always ends at its limit, so a fix could otherwise never be verified in it.
        Some(Stop::OutOfRuns) if subject.checks_a_fix && !has_lead && baseline.runs > 0 => None,
        None | Some(Stop::OutOfTime) => {
            (is_unfinished || stop.is_some() && (has_lead || subject.checks_a_fix)).then_some(&Stop::OutOfTime)
        }
        stop => stop,
    };
    let unsurveyed: usize = lab.surveys.iter().map(|survey| survey.missed).sum();
    let hangs = it.seeks_a_timeout() && it.facts().observed().connections.is_empty();
    match (stop, &diagnosis.reproduction, it.has_failed_by_itself(), it.has_passed_by_itself()) {
        (Some(stop), ..) => {
            let (reason, way_out) = cut_short(stop);
            let so_far = (baseline.runs > 0).then(|| format!(" With no controls, it failed {plain}."));
            (Inconclusive, format!("{reason} after {all}.{}", so_far.unwrap_or_default()), way_out.to_owned())
        }
        (_, _, true, _) if subject.later_step.is_some() && is_spoilt(&sequence(it)) => (
            Inconclusive,
            format!("It passed at first, and has failed since. The test script's `{}` did not run between the reruns.", subject.later_step.as_deref().unwrap_or_default()),
            "If that step cleans up after the tests, run it now, and give it to --before-each-run.".to_owned(),
        ),
        (_, Some(Reproduction { setting, .. }), ..) if !it.has_failed_under(setting) => (
            Inconclusive,
            "It gave that failure only in a runner that had run it before, so the command may well pass.".to_owned(),
            "Look for what outlasts a test file: a cache of the runner's, a global set-up, a file or a server.".to_owned(),
        ),
        (_, Some(_), ..) if it.failure_rate() == 0.0 => (
            Inconclusive,
            format!("flakerad made it fail, but in {all} could not confirm which input decides that."),
            "Debug it with the command below. For a proof, diagnose it again on a quieter machine, or with more --reruns.".to_owned(),
        ),
        (_, _, false, _) if subject.checks_a_fix && unsurveyed > 0 => (
            Inconclusive,
            format!("Nothing made it fail in {all}, but {} could not be checked for collisions.", count(unsurveyed, "other file")),
            "Raise --max-time, or leave other files out with --scope file.".to_owned(),
        ),
        (_, None, true, true) => (
            Inconclusive,
            format!("With no controls it failed {plain}, but never in the way that was reported."),
            "Diagnose it without --failure.".to_owned(),
        ),
        (_, _, true, true) if hangs => (
            Inconclusive,
            format!("With no controls it timed out in {plain}. No seed, clock, timing or order decided which."),
            "Look for a wait that can miss its event, such as a listener that is added after an await.".to_owned(),
        ),
        (_, _, true, true) => (
            EnvironmentDependent,
            format!("With no controls it failed {plain}. No seed, clock, timing or order decided which."),
            where_to_look(subject),
        ),
        (_, _, true, false) if it.has_ever_passed() => (
            Inconclusive,
            format!("With no controls it failed {plain}. It passed under some controls, but none was confirmed as the cause."),
            "Read the failure first: the test may simply be broken. If it does pass elsewhere, try more --reruns.".to_owned(),
        ),
        (_, _, true, false) => (
            Broken,
            format!("It never passed in {all}, under any seed, clock, timing or order that was tried, nor in a fresh process."),
            "Fix the test or the code. If it passes elsewhere, compare that machine's versions, variables and services.".to_owned(),
        ),
        (_, _, false, _) => (
            NotReproduced,
            format!("It passed {}, and no seed, clock, timing or order made it fail{}.", count(baseline.runs as usize, "plain run"), if subject.reported.is_some() { " in that way" } else { " as a real run could" }),
            what_to_try(subject),
        ),
    }
}

/// Every run that gave a result, whatever its setting: true for a failure.
fn sequence(evidence: &Evidence) -> Vec<bool> {
    let runs = evidence.entries().iter().filter(|it| it.outcome.status.counts() && it.purpose != Purpose::Margin);
    runs.map(|it| !it.has_passed()).collect()
}

fn where_to_look(subject: &Subject) -> String {
    let reset = match subject.resets_outside_state {
        true => "Check that --before-each-run resets all of it.",
        false => "If state is left over, reset it with --before-each-run and diagnose again.",
    };
    format!("Look outside the process: a service, a port, a file or a database that other runs share. {reset}")
}

/// Only what has not been done.
fn what_to_try(subject: &Subject) -> String {
    let steps = [
        (subject.reported.is_none(), "pass the failure that you had with --failure"),
        (!subject.sees_other_files, "include other files with --scope suite"),
        (subject.mode == Mode::Fast, "search further without --fast"),
        (subject.mode == Mode::Safe, "search further without --safe-mode if reruns do no harm"),
    ];
    let others: String = steps.iter().filter(|(is_left, _)| *is_left).map(|(_, step)| format!(", or {step}")).collect();
    format!("Run flakerad on the machine where it fails{others}.")
}

fn cut_short(stop: &Stop) -> (&'static str, &'static str) {
    match stop {
        Stop::OutOfTime | Stop::TooSlow | Stop::TurnOver => {
            ("The time ran out", "For a proof, give it a longer --max-time.")
        }
        Stop::OutOfRuns => {
            ("Safe mode's 20 runs were nearly used up", "If reruns do no harm, diagnose it without --safe-mode.")
        }
        Stop::OutOfProofs => ("Too many leads had failed their proof", "Diagnose it again, on a quieter machine."),
        Stop::Fault(_) => ("An error ended the search", "Deal with the error in the note, and diagnose it again."),
        Stop::Cancelled => ("It was interrupted", "Diagnose it again, and let it finish."),
    }
}

fn hints(evidence: &Evidence, verdict: Verdict) -> Vec<String> {
    let mut hints = Vec::new();
    if verdict != Verdict::NotReproduced {
        hints.extend(pattern(&sequence(evidence)));
        hints.extend(order_hint(evidence));
    }
    let (longest, timeout) = (evidence.facts().duration, evidence.facts().timeout);
    hints.extend(timeout.filter(|&limit| longest * 2 > limit).map(|limit| {
        format!("It took up to {} ms, and its runner allows {} ms.", longest.as_millis(), limit.as_millis())
    }));
    let Observed { reads, writes, deletes, misses, connections, programs, .. } = evidence.facts().observed();
    let files = [("wrote", writes), ("deleted", deletes), ("read", reads), ("looked for, and did not find,", misses)];
    for (verb, mut things) in files.into_iter().chain([("connected to", connections), ("started", programs)]) {
        things.retain(|name| is_lasting(name));
        let more =
            things.len().checked_sub(MOST_NAMED).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
        let named = things[..things.len().min(MOST_NAMED)].join(", ");
        hints.extend((!things.is_empty()).then(|| format!("It {verb} {named}{}.", more.unwrap_or_default())));
    }
    hints
}

/// Rather than the project's own folder, or a port that the system picks anew for each run.
fn is_lasting(name: &str) -> bool {
    let port = regex!(r"^(?:localhost|127[\d.]+|\[?::1?\]?|0\.0\.0\.0):(\d+)$")
        .captures(name)
        .and_then(|it| it[1].parse::<u32>().ok());
    !matches!(name, "" | ".") && port.is_none_or(|port| port < FIRST_TEMPORARY_PORT)
}

/// What the sequence of all runs says, whatever their settings.
fn pattern(failed: &[bool]) -> Option<String> {
    let streaks: Vec<&[bool]> = failed.chunk_by(|a, b| a == b).collect();
    let text = match streaks[..] {
        _ if failed.len() < TELLING_RUNS => return None,
        _ if streaks.len() == failed.len() => "It alternates between passing and failing: each run undoes the last.",
        _ if is_spoilt(failed) => "It passed at first and has failed since: a run leaves something behind.",
        [first, _] if first.len() <= 2 => {
            "It failed at first and has passed since: a run creates something that it needs."
        }
        _ => return None,
    };
    Some(text.to_owned())
}

fn is_spoilt(failed: &[bool]) -> bool {
    matches!(Vec::from_iter(failed.chunk_by(|a, b| a == b))[..], [first, rest] if first.len() <= 2 && rest[0])
}

fn order_hint(evidence: &Evidence) -> Option<String> {
    let [Score { hits: failed_after, misses: passed_after }, Score { hits: failed, misses: passed }] =
        [Order::Declared, Order::Alone].map(|order| score_of(evidence.plain(order), Seen::Failed));
    let (after, alone) = (passed_after + failed_after, passed + failed);
    let differs = (failed == 0 && failed_after >= 4) || (passed == 0 && passed_after >= 4);
    (differs && alone > 0 && !evidence.usual_neighbours().is_empty()).then(|| {
        format!("It failed {failed_after} of {after} runs after the tests before it, and {failed} of {alone} alone.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sequence_that_chance_rarely_gives_is_a_hint() {
        let hint =
            |marks: &str| pattern(&marks.chars().map(|mark| mark == 'x').collect::<Vec<_>>()).unwrap_or_default();
        assert!(hint(".x.x.x.x.x.x").contains("alternates"));
        assert!(hint(".xxxxxxxxxxx").contains("leaves something behind"));
        assert!(hint("x...........").contains("creates something"));
        assert_eq!([hint(".x.x"), hint("..x...xx..x."), hint("...........x"), hint("xxxxxxxxxxxx")], [""; 4]);
    }
}
