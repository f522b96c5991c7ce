//! A team's flakes in words: for a terminal, a job summary and the page.

use super::github::markdown;
use crate::model::team::{QuarantineTerms, Team, TeamFlake, Trend};
use crate::model::{Diagnosis, count, one_line};

/// The page has the rest.
const MOST_LISTED: usize = 10;

pub fn totals(Team { builds, period, flakes }: &Team) -> String {
    let days = period.map(|it| it.map(|at| at.strftime("%Y-%m-%d").to_string()));
    let period = days
        .map(|[first, last]| if first == last { format!(", on {first}") } else { format!(", from {first} to {last}") });
    let found = if flakes.is_empty() { "No flakes".to_owned() } else { count(flakes.len(), "flake") };
    format!("{found} in the results of {}{}.", count(*builds, "build"), period.unwrap_or_default())
}

/// In a word or two.
pub fn proof(diagnosis: Option<&Diagnosis>) -> String {
    match diagnosis.map(|it| (it, it.kind.and_then(|kind| serde_json::to_value(kind).ok()))) {
        Some((it, Some(kind))) => {
            format!("{}{}", kind.as_str().unwrap_or_default(), if it.latent { ", latent" } else { "" })
        }
        Some((it, None)) if it.reproduction.is_some() => "reproduced".to_owned(),
        _ => "no proof".to_owned(),
    }
}

pub fn trend(flake: &TeamFlake) -> &'static str {
    match flake.trend {
        Trend::Rising => "rising",
        Trend::Steady => "steady",
        Trend::Falling => "falling",
    }
}

pub fn quarantine(QuarantineTerms { until, expired, .. }: &QuarantineTerms) -> String {
    until
        .map_or_else(|| "no end date".to_owned(), |day| format!("{} {day}", if *expired { "expired" } else { "until" }))
}

fn lines(team: &Team) -> impl Iterator<Item = String> {
    team.flakes.iter().take(MOST_LISTED).map(|flake| {
        let quarantine = flake.quarantine.as_ref().map(|it| format!("in quarantine ({})", quarantine(it)));
        let facts = [proof(flake.diagnosis.as_ref()), trend(flake).to_owned()]
            .into_iter()
            .chain(flake.owners.clone())
            .chain(quarantine);
        let (failed, test) = (count(flake.failed_builds, "build"), &flake.test);
        one_line(&format!("\"{}\" ({}) failed {failed}: {}", test.name, test.file, Vec::from_iter(facts).join("; ")))
    })
}

pub fn terminal(team: &Team) -> String {
    Vec::from_iter(lines(team).chain([totals(team)])).join("\n")
}

/// Markdown sections.
pub fn summary(team: &Team) -> Vec<String> {
    let list = String::from_iter(lines(team).map(|line| format!("1. {}\n", markdown(&line))));
    vec![format!("## flakerad\n\n{}", totals(team)), list]
}
