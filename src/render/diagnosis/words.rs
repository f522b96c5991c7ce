//! A diagnosis in words, the same in a terminal, a job summary and a page.

use crate::model::{
    Diagnosis, Failure, FailureClass, Kind, Margin, MarginUnit, Mode, Neighbour, Reported, Reproduction, Site, Spent,
    SpentPart, SuggestedCause, Suggestion, Tally, Target, TestId, TimelineEvent, Verdict, count, one_line, printable,
    shell, shorten,
};

const FAILURE_LINES: usize = 6;
const LINE_CHARACTERS: usize = 160;
const OTHER_FAILURES: usize = 3;

/// A labelled, printable statement. It may have several lines.
pub struct Fact {
    pub label: &'static str,
    pub text: String,
}

/// Such as `ORDER DEPENDENCY (LATENT)`.
pub fn verdict(diagnosis: &Diagnosis) -> String {
    let name = match diagnosis.verdict {
        Verdict::NonDeterministicInput => "NON-DETERMINISTIC INPUT",
        Verdict::Timing => "TIMING",
        Verdict::OrderDependency => "ORDER DEPENDENCY",
        Verdict::EnvironmentDependent => "ENVIRONMENT-DEPENDENT",
        Verdict::Broken => "BROKEN",
        Verdict::NotReproduced => "NOT REPRODUCED",
        Verdict::Inconclusive => "INCONCLUSIVE",
    };
    format!("{name}{}", if diagnosis.latent { " (LATENT)" } else { "" })
}

/// What the verdict means, in a sentence.
fn cause(diagnosis: &Diagnosis) -> &'static str {
    match (diagnosis.kind, diagnosis.verdict) {
        (Some(Kind::Random), _) => "Its outcome depends on a random value.",
        (Some(Kind::Clock), _) => "Its outcome depends on what the clock reads.",
        (Some(Kind::TimeZone), _) => "Its outcome depends on the time zone.",
        (Some(Kind::Race), _) => "A race: its outcome depends on what happens first.",
        (Some(Kind::Load), _) => "It fails on a slower or busier machine.",
        (Some(Kind::Polluter), _) => "Another test leaves behind state that breaks it.",
        (Some(Kind::NeedsSetup), _) => "It passes only if another test runs first.",
        (Some(Kind::LeakedAsync), _) => "Another test leaves work running that breaks it.",
        (Some(Kind::Collision), _) => "It collides with a test of another file that runs at the same time.",
        (Some(Kind::OutlivesTest), _) => "It leaves work running, which fails once the test is over.",
        (None, Verdict::EnvironmentDependent) => "None proved: it is flaky, but no input that was tried decides it.",
        (None, Verdict::Broken) => "It is not flaky: it failed however it was run.",
        (None, Verdict::NotReproduced) => "None found: it did not fail here.",
        (None, _) if diagnosis.reproduction.is_some() => "None proved, but the failure was reproduced.",
        (None, _) => "None proved before the diagnosis stopped.",
    }
}

/// What the verdict box holds, in order.
pub fn facts(diagnosis: &Diagnosis) -> Vec<Fact> {
    let latent = "It was never seen to fail by itself. flakerad provoked this failure in a way that a real run \
                  could, so it may not be the one that you saw.";
    let rules_out = |rate| format!("A failure rate above {} here, with 95% confidence.", percent_up(rate));
    let culprits = diagnosis.culprits.iter().map(|culprit| culprit_name(culprit, &diagnosis.test.id));
    let others = diagnosis.failures.iter().filter(|other| {
        diagnosis.failure.as_ref().is_none_or(|main| (&main.message, &main.at) != (&other.message, &other.at))
    });
    let reproduced =
        |it: &Reproduction| format!("{} of {} with the command below", it.failed, count(it.runs as usize, "run"));
    let mut facts = Vec::new();
    let mut add = |label, texts: Vec<String>| {
        facts.extend(texts.iter().filter(|text| !text.is_empty()).map(|text| Fact { label, text: printable(text) }));
    };
    add("Cause", vec![cause(diagnosis).into()]);
    add("Latent", Vec::from_iter(diagnosis.latent.then(|| latent.into())));
    add(if diagnosis.kind == Some(Kind::NeedsSetup) { "Needs" } else { "Culprit" }, culprits.collect());
    add("Shared", Vec::from_iter(diagnosis.resource.as_ref().map(|resource| one_line(&resource.to_string()))));
    add("Confidence", Vec::from_iter(confidence(diagnosis)));
    add("Baseline", vec![failure_rate(&diagnosis.baseline)]);
    add("Evidence", vec![diagnosis.evidence.clone()]);
    add("Margin", Vec::from_iter(diagnosis.margin.map(margin)));
    add("Time", Vec::from_iter(diagnosis.spent.as_ref().map(spent)));
    add("Reproduced", Vec::from_iter(diagnosis.reproduction.as_ref().map(reproduced)));
    add("Untried", vec![Vec::from_iter(diagnosis.untried.iter().map(|search| search.label())).join(", ")]);
    add("Rules out", Vec::from_iter(diagnosis.rules_out.map(rules_out)));
    add("Reported", Vec::from_iter(diagnosis.reported.as_ref().map(reported)));
    add("Failure", Vec::from_iter(diagnosis.failure.as_ref().map(|main| failure(main, FAILURE_LINES))));
    add("Also failed", others.take(OTHER_FAILURES).map(|other| failure(other, 1)).collect());
    add("Hint", diagnosis.hints.clone());
    add("Suggestion", Vec::from_iter(diagnosis.suggestion.as_ref().map(suggestion)));
    add("Remediation", vec![diagnosis.remediation.clone()]);
    facts
}

fn confidence(diagnosis: &Diagnosis) -> Option<String> {
    let reduced = match diagnosis.mode {
        Mode::Default => return diagnosis.confidence.map(percent_down),
        Mode::Fast => "fast mode makes fewer runs",
        Mode::Safe => "safe mode makes fewer runs",
    };
    Some(match diagnosis.confidence {
        Some(confidence) => format!("{} (reduced: {reduced})", percent_down(confidence)),
        None => format!("Reduced: {reduced}, so a cause is easier to miss."),
    })
}

fn margin(Margin { unit, passes_at, fails_at }: Margin) -> String {
    let at = |value| match (unit, value) {
        (MarginUnit::Slowdown, 0) => "if its work takes no time".to_owned(),
        (MarginUnit::Slowdown, 1) => "on this machine".to_owned(),
        (MarginUnit::Slowdown, _) => format!("on a machine {value} times slower"),
        (MarginUnit::Ms, 0) => "with no delay".to_owned(),
        (MarginUnit::Ms, _) => format!("with a delay of {value} ms"),
    };
    match fails_at {
        Some(fails_at) => format!("It passes {}, and fails {}.", at(passes_at), at(fails_at)),
        None => format!("It passes {}. No slower one was tried.", at(passes_at)),
    }
}

fn spent(Spent { limit_ms, used_ms, parts }: &Spent) -> String {
    let parts = parts.iter().map(|SpentPart { what, at, ms }| {
        let at = at.as_ref().map(|at| format!(" at {}", one_line(at))).unwrap_or_default();
        format!("\n{ms} ms{at}: {}", one_line(what))
    });
    format!("It used {used_ms} ms, and its limit is {limit_ms} ms.{}", String::from_iter(parts))
}

fn failure_rate(tally: &Tally) -> String {
    if tally.runs == 0 {
        return "No runs.".to_owned();
    }
    let runs = count(tally.runs as usize, "run");
    format!("{} of {runs} failed ({}% failure rate)", tally.failed, percent(tally.failed, tally.runs))
}

fn reported(Reported { message, error, at, class }: &Reported) -> String {
    let class = match class {
        FailureClass::Assertion => "An assertion",
        FailureClass::Error => "An error",
        FailureClass::Poll => "A wait that ran out",
        FailureClass::Timeout => "The runner's timeout",
        FailureClass::Crash => "A crash",
    };
    let (message, error) = (message.clone(), error.clone().unwrap_or_default());
    format!("{class}: {}", failure(&Failure { message, error, at: at.clone(), count: 1 }, 1))
}

fn failure(failure: &Failure, most_lines: usize) -> String {
    let message = printable(&failure.message);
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
        Neighbour::Test(TestId { name, file, .. }) if *file != target.file => format!("{name} ({file})"),
        Neighbour::Test(TestId { name, .. }) => name.clone(),
    })
}

/// Such as `Math.random() at src/cart.js:7`.
pub fn site(site: &Site) -> String {
    one_line(&format!("{} at {}:{}", site.what, site.file, site.line))
}

/// A site's source with line numbers, and for each line whether it is the site's own.
pub fn frame(site: &Site) -> Vec<(bool, String)> {
    let digits = site.frame.last().map_or(0, |last| last.line.to_string().len());
    let numbered = site.frame.iter().map(|source| {
        let is_site = source.line == site.line;
        let text = shorten(&printable(&source.text), LINE_CHARACTERS);
        let line = format!("{} {:digits$} │ {text}", if is_site { '>' } else { ' ' }, source.line);
        (is_site, line.trim_end().to_owned())
    });
    numbered.collect()
}

/// For each half of a race, its heading and its events in order.
pub fn timeline(diagnosis: &Diagnosis) -> Vec<(&'static str, Vec<String>)> {
    let event = |TimelineEvent { what, at }: &TimelineEvent| {
        one_line(&at.as_ref().map_or_else(|| what.clone(), |at| format!("{what} ({at})")))
    };
    let halves =
        diagnosis.timeline.iter().flat_map(|it| [("When it fails", &it.failing), ("When it passes", &it.passing)]);
    halves.map(|(heading, events)| (heading, events.iter().map(event).collect())).collect()
}

/// Such as `test/cart.test.js:12`.
pub fn place(test: &Target) -> String {
    one_line(&test.id.file) + &test.line.map(|line| format!(":{line}")).unwrap_or_default()
}

/// Such as `55 runs in 12 s`.
pub fn effort(diagnosis: &Diagnosis) -> String {
    format!("{} in {}", count(diagnosis.total_runs as usize, "run"), duration(diagnosis.duration_ms))
}

pub fn replay(diagnosis: &Diagnosis) -> Option<String> {
    diagnosis.failing_command().map(shell::flakerad)
}

pub fn duration(milliseconds: u32) -> String {
    match milliseconds.saturating_add(500) / 1000 {
        ..10 => format!("{:.1} s", f64::from(milliseconds) / 1000.0),
        seconds @ ..120 => format!("{seconds} s"),
        seconds => format!("{} min", (seconds + 30) / 60),
    }
}

/// Only none is 0, and only all is 100. `whole` is not 0.
pub(super) fn percent(part: u32, whole: u32) -> u32 {
    let rounded = (f64::from(part) * 100.0 / f64::from(whole)).round() as u32;
    rounded.clamp(u32::from(part > 0), 100 - u32::from(part < whole))
}

/// Never claims more than was measured, nor certainty.
pub fn percent_down(share: f64) -> String {
    format!("{}%", (share * 1000.0 + 1e-6).floor().min(999.0) / 10.0)
}

fn percent_up(share: f64) -> String {
    format!("{}%", (share * 1000.0 - 1e-6).ceil() / 10.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_overstates() {
        assert_eq!([0.95, 0.95714, 0.9989, 1.0].map(percent_down), ["95%", "95.7%", "99.8%", "99.9%"]);
        assert_eq!([0.064, 0.0641].map(percent_up), ["6.4%", "6.5%"]);
        let tallies = [(5, 8), (8, 8), (0, 8), (999, 1000), (1, 1000)];
        assert_eq!(tallies.map(|(part, whole)| percent(part, whole)), [63, 100, 0, 99, 1]);
    }
}
