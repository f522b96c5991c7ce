//! A diagnosis as labelled sentences: first the answer, and then the evidence for it.

use regex::regex;

use super::words::{self, LINE_CHARACTERS, percent_down, percent_up};
use crate::model::{
    Diagnosis, Failure, Kind, Margin, MarginUnit, Mode, Neighbour, Pace, Reproduction, Spent, SpentPart,
    SuggestedCause, Suggestion, TestId, Verdict, count, one_line, printable, shorten,
};

const FAILURE_LINES: usize = 6;
const OTHER_FAILURES: usize = 3;
const LATENT: &str = "It passed every plain run, and failed under conditions that a real run could meet. If you have seen \
                      it fail, pass --failure to check that this is the same failure.";

/// A labelled, printable statement. It may have several lines.
pub struct Fact {
    pub label: &'static str,
    pub text: String,
}

/// The texts are printable already: a path is masked less than a message.
fn facts<const N: usize>(rows: [(&'static str, Vec<String>); N]) -> Vec<Fact> {
    let all = rows.into_iter().flat_map(|(label, texts)| texts.into_iter().map(move |text| (label, text)));
    all.filter(|(_, text)| !text.is_empty()).map(|(label, text)| Fact { label, text }).collect()
}

/// The failure, its cause or the best lead, the line, and what to do.
pub fn answer(diagnosis: &Diagnosis) -> Vec<Fact> {
    let given = diagnosis.reported.as_ref().map(|it| it.failure());
    let main = diagnosis.failure.as_ref().or(given.as_ref());
    let is_another = diagnosis.seen_failure().is_some() && diagnosis.failing_setting().is_none();
    let unseen = |it: &Failure| if it.count == 0 { "\n(as you gave it; no run here failed this way)" } else { "" };
    facts([
        ("Failure", Vec::from_iter(main.map(|it| failure(it, FAILURE_LINES) + unseen(it)))),
        ("You gave", Vec::from_iter(given.iter().filter(|_| is_another).map(|it| failure(it, 1)))),
        ("Cause", vec![printable(&cause(diagnosis))]),
        ("Lead", Vec::from_iter(lead(diagnosis).map(|it| printable(it)))),
        ("Line", Vec::from_iter(diagnosis.sites.first().map(words::site))),
        (if diagnosis.kind.is_some() { "Fix" } else { "Try" }, vec![printable(&diagnosis.remediation)]),
        ("Latent", Vec::from_iter(diagnosis.latent.then(|| LATENT.into()))),
    ])
}

pub fn evidence(diagnosis: &Diagnosis) -> Vec<Fact> {
    let is_main = |other: &Failure| {
        diagnosis.failure.as_ref().is_some_and(|it| (&it.message, &it.at) == (&other.message, &other.at))
    };
    let others = diagnosis.failures.iter().filter(|it| !is_main(it)).take(OTHER_FAILURES);
    let reproduced =
        |it: &Reproduction| format!("The replay's setting failed {} of {}.", it.failed, count(it.runs as usize, "run"));
    let sentences =
        [Some(printable(&diagnosis.evidence)), diagnosis.reproduction.as_ref().map(reproduced), confidence(diagnosis)];
    facts([
        (
            if diagnosis.kind.is_some() { "Proof" } else { "Runs" },
            vec![Vec::from_iter(sentences.into_iter().flatten()).join(" ")],
        ),
        ("Margin", Vec::from_iter(diagnosis.margin.map(margin))),
        ("Time", Vec::from_iter(diagnosis.spent.as_ref().map(spent))),
        ("Rate", Vec::from_iter(diagnosis.rules_out.map(rules_out))),
        ("Untried", vec![Vec::from_iter(diagnosis.untried.iter().map(|search| search.label())).join(", ")]),
        ("Also fails", others.map(|other| failure(other, 1)).collect()),
        ("Hint", diagnosis.hints.iter().skip(lead(diagnosis).iter().len()).map(|it| printable(it)).collect()),
        ("Guess", Vec::from_iter(diagnosis.suggestion.as_ref().map(|it| printable(&suggestion(it))))),
    ])
}

pub fn all(diagnosis: &Diagnosis) -> Vec<Fact> {
    answer(diagnosis).into_iter().chain(evidence(diagnosis)).collect()
}

/// A test that has never failed needs none.
fn lead(diagnosis: &Diagnosis) -> Option<&String> {
    diagnosis.hints.first().filter(|_| diagnosis.failure.is_some() && diagnosis.verdict != Verdict::NotReproduced)
}

/// In one sentence.
fn cause(diagnosis: &Diagnosis) -> String {
    let when = diagnosis.witness.as_ref().map_or("", |it| &it.failing.description);
    let pace = diagnosis.failing_setting().and_then(|(setting, ..)| setting.pace.as_ref());
    let culprits = diagnosis.culprits.iter().map(|culprit| culprit_name(culprit, &diagnosis.test.id));
    let (culprits, is_one) = (Vec::from_iter(culprits).join(" and "), diagnosis.culprits.len() == 1);
    let leaves = if is_one { "leaves" } else { "together leave" };
    let shared =
        diagnosis.resource.as_ref().map(|it| format!(": they share {}", one_line(&it.to_string()))).unwrap_or_default();
    match (diagnosis.kind, diagnosis.verdict) {
        (Some(Kind::Random), _) => "Some random values make it fail.".into(),
        (Some(Kind::Clock), _) => format!("It depends on the time, and fails {when}."),
        (Some(Kind::TimeZone), _) => format!("It depends on the time zone, and fails {when}."),
        (Some(Kind::Race), _) if pace == Some(&Pace::Prompt) => {
            "It has a race, and fails on a very fast machine.".into()
        }
        (Some(Kind::Race), _) if matches!(pace, Some(Pace::Slowdown { .. })) => {
            "It has a race, and fails on a slow machine.".into()
        }
        (Some(Kind::Race), _) => format!("It has a race, and fails {when}."),
        (Some(Kind::Load), _) if diagnosis.spent.is_some() => {
            "It is slow, not stuck: a busy machine runs out of time.".into()
        }
        (Some(Kind::Load), _) => "It leaves too little time for a slower or busier machine.".into(),
        (Some(Kind::Polluter), _) => format!("When run first, {culprits} {leaves} behind state that breaks it."),
        (Some(Kind::NeedsSetup), _) => format!("It passes only after {culprits}."),
        (Some(Kind::LeakedAsync), _) => format!("When run first, {culprits} {leaves} work running that breaks it."),
        (Some(Kind::Collision), _) => format!("It collides with {culprits}, which runs at the same time{shared}."),
        (Some(Kind::OutlivesTest), _) => "It leaves work running, which fails once the test is over.".into(),
        (None, Verdict::EnvironmentDependent) => {
            "None proved: it is flaky, but no input that was tried decides it.".into()
        }
        (None, Verdict::Broken) => "It is not flaky: it failed however it was run.".into(),
        (None, Verdict::NotReproduced) => "None found: it did not fail here.".into(),
        (None, _) if diagnosis.reproduction.is_some() => "None proved, but the failure was reproduced.".into(),
        (None, _) => "None proved.".into(),
    }
}

fn confidence(diagnosis: &Diagnosis) -> Option<String> {
    match (diagnosis.confidence, diagnosis.mode) {
        (Some(confidence), _) => Some(format!("Confidence: {}.", percent_down(confidence))),
        (None, Mode::Default) => None,
        (None, Mode::Fast) => Some("Fast mode makes fewer runs, so a cause is easier to miss.".into()),
        (None, Mode::Safe) => Some("Safe mode makes fewer runs, so a cause is easier to miss.".into()),
    }
}

pub fn rules_out(rate: f64) -> String {
    format!("Plain runs fail at most {} of the time here, with 95% confidence.", percent_up(rate))
}

pub fn margin(Margin { unit, passes_at, fails_at }: Margin) -> String {
    let at = |value| match (unit, value) {
        (MarginUnit::Slowdown, 0) => "if its work takes no time".to_owned(),
        (MarginUnit::Slowdown, 1) => "on this machine".to_owned(),
        (MarginUnit::Slowdown, _) => format!("on a machine {value} times slower"),
        (MarginUnit::Ms, 0) => "with no delay".to_owned(),
        (MarginUnit::Ms, _) => format!("with a delay of {value} ms"),
    };
    match fails_at {
        Some(0) if (unit, passes_at) == (MarginUnit::Ms, 1) => {
            "It passes if two of its steps are a millisecond apart, and fails if they are not.".to_owned()
        }
        Some(fails_at) if passes_at == 0 && (unit == MarginUnit::Slowdown || fails_at == 0) => {
            format!("It fails {}.", at(fails_at))
        }
        Some(fails_at) => format!("It passes {}, and fails {}.", at(passes_at), at(fails_at)),
        None => format!("It passes {}, the most that was tried.", at(passes_at)),
    }
}

fn spent(Spent { limit_ms, used_ms, parts }: &Spent) -> String {
    let parts = parts.iter().map(|SpentPart { what, at, ms }| {
        let at = at.as_ref().map(|at| format!(" at {}", one_line(at))).unwrap_or_default();
        format!("\n{ms} ms{at}: {}", one_line(&printable(what)))
    });
    format!("It used {used_ms} ms, and its limit is {limit_ms} ms.{}", String::from_iter(parts))
}

fn failure(failure: &Failure, most_lines: usize) -> String {
    let message = printable(&failure.message);
    // What follows these is a whole page, or the runner's own advice.
    let aside = regex!(
        r"\. This could be because the text is broken|\n\s*(?:Ignored nodes:|Here are the|If this is a long-running)"
    );
    let message = aside.split(&message).next().unwrap_or_default();
    let mut rest = message.lines().filter(|line| !line.trim().is_empty());
    let mut lines: Vec<_> = rest.by_ref().take(most_lines).map(|line| shorten(line, LINE_CHARACTERS)).collect();
    match lines.last_mut() {
        Some(last) if rest.next().is_some() => last.push_str(" …"),
        Some(_) => {}
        None => lines.push(one_line(&failure.error)),
    }
    lines.extend(failure.at.as_ref().map(|at| format!("at {}", one_line(at))));
    lines.join("\n")
}

fn suggestion(suggestion: &Suggestion) -> String {
    let model = one_line(&suggestion.model);
    let cause = match suggestion.cause {
        Some(SuggestedCause::Network) => "the network, or a service that it calls",
        Some(SuggestedCause::FileSystem) => "the file system",
        Some(SuggestedCause::Resources) => "a shortage of resources, such as memory or file handles",
        Some(SuggestedCause::LeftoverState) => "state left over from an earlier run",
        Some(SuggestedCause::Platform) => "the platform, such as the system or the version of Node",
        None => return format!("None from the model {model}: {}.", suggestion.reason.as_deref().unwrap_or_default()),
    };
    format!("Unproven: the model {model} suspects {cause}.")
}

fn culprit_name(culprit: &Neighbour, target: &TestId) -> String {
    one_line(&match culprit {
        Neighbour::Loading { file } => format!("the code that runs when {file} loads"),
        Neighbour::Test(TestId { name, file, .. }) if *file != target.file => format!("\"{name}\" ({file})"),
        Neighbour::Test(TestId { name, .. }) => format!("\"{name}\""),
    })
}
