//! Names, places, code and commands, the same in a terminal, a job summary and a page.

use crate::model::{Diagnosis, Site, Target, TimelineEvent, Verdict, count, one_line, printable, shell, shorten};

pub const LINE_CHARACTERS: usize = 160;
pub const TRIED_DIFF: &str = "This change cured the test in a copy of the project:";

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

/// Such as `src/cart.js:7 · Math.random()`.
pub fn site(site: &Site) -> String {
    one_line(&format!("{}:{} · {}", site.file, site.line, site.what))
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

pub fn next(diagnosis: &Diagnosis) -> Option<String> {
    diagnosis.next.as_ref().map(shell::flakerad)
}

pub fn apply(diagnosis: &Diagnosis) -> Option<String> {
    diagnosis.apply.as_ref().map(shell::command)
}

/// For reading. Its tabs and line ends may differ from the patch's.
pub fn diff(diagnosis: &Diagnosis) -> Option<String> {
    let lines = diagnosis.patch.as_ref()?.lines().enumerate().skip(1);
    Some(Vec::from_iter(lines.map(|(n, line)| if n < 3 { one_line(line) } else { printable(line) })).join("\n"))
}

pub fn duration(milliseconds: u32) -> String {
    match milliseconds.saturating_add(500) / 1000 {
        ..10 => format!("{:.1} s", f64::from(milliseconds) / 1000.0),
        seconds @ ..120 => format!("{seconds} s"),
        seconds => format!("{} min", (seconds + 30) / 60),
    }
}

/// Never claims more than was measured, nor certainty.
pub fn percent_down(share: f64) -> String {
    format!("{}%", (share * 1000.0 + 1e-6).floor().min(999.0) / 10.0)
}

pub fn percent_up(share: f64) -> String {
    format!("{}%", (share * 1000.0 - 1e-6).ceil() / 10.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_overstates() {
        assert_eq!([0.95, 0.95714, 0.9989, 1.0].map(percent_down), ["95%", "95.7%", "99.8%", "99.9%"]);
        assert_eq!([0.064, 0.0641].map(percent_up), ["6.4%", "6.5%"]);
    }
}
