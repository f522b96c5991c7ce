//! A team's flakes: a row for each, which opens to show its proof.

use maud::{Markup, html};

use super::document::document;
use super::evidence;
use crate::model::team::{Sighting, Team, TeamFlake};
use crate::model::{one_line, shell};
use crate::render::team;

const COLUMNS: [&str; 8] =
    ["Test", "Builds failed", "Proof", "Trend", "First seen", "Last seen", "Owner", "Quarantine"];
const COMMIT_CHARACTERS: usize = 8;

pub fn team_page(team: &Team) -> String {
    let body = html! {
        header {
            h1 { "Flaky tests" }
            p { (team::totals(team)) }
            @if team.builds == 0 {
                p.quiet { "To collect results, give " code { "flakerad ci" } " or " code { "flakerad scan" } " a folder with " code { "--save" } "." }
            }
            @if !team.flakes.is_empty() { p.quiet { "Those that failed the most builds come first. Open a row for its proof." } }
        }
        @if !team.flakes.is_empty() {
            main {
                div.row.heading aria-hidden="true" { @for column in COLUMNS { span { (column) } } }
                @for flake in &team.flakes { (row(flake)) }
            }
        }
    };
    document("Flaky tests", include_str!("team.css"), body)
}

fn row(flake: &TeamFlake) -> Markup {
    let TeamFlake { test, diagnosis, quarantine, .. } = flake;
    let tone = if diagnosis.as_ref().is_some_and(|it| it.kind.is_some() && !it.latent) { "fail" } else { "warn" };
    let cells = [
        html! { strong { (one_line(&test.name)) } small { (one_line(&test.file)) } },
        html! {
            strong { (flake.failed_builds) }
            @if flake.excused_builds > 0 { small { (flake.excused_builds) " excused" } }
            @if flake.found_builds > 0 { small { (flake.found_builds) " by a scan" } }
        },
        html! { span class={ "badge " (tone) } { (team::proof(diagnosis.as_ref())) } },
        html! { (bars(&flake.timeline)) small { (team::trend(flake)) } },
        sighting(&flake.first),
        sighting(&flake.last),
        html! { @for owner in &flake.owners { span { (one_line(owner)) } } @if flake.owners.is_empty() { small { "none" } } },
        html! { @match quarantine { Some(it) => span.expired[it.expired] { (team::quarantine(it)) }, None => small { "no" } } },
    ];
    html! {
        details {
            summary.row { @for (label, cell) in COLUMNS.iter().zip(cells) { span data-label=(label) { (cell) } } }
            section {
                @if let Some(reason) = quarantine.as_ref().and_then(|it| it.reason.as_ref()) { p { "In quarantine: " (one_line(reason)) } }
                @match diagnosis {
                    Some(it) => (evidence::render(it)),
                    None => {
                        p { "None of these builds diagnosed it. To find its cause:" }
                        pre.replay { (shell::flakerad(["watch", &test.name, "--file", &test.file])) }
                    }
                }
            }
        }
    }
}

fn sighting(Sighting { commit, at }: &Sighting) -> Markup {
    html! {
        @if let Some(commit) = commit { code { (String::from_iter(one_line(commit).chars().take(COMMIT_CHARACTERS))) } }
        @if let Some(at) = at { small { (at.strftime("%Y-%m-%d")) } }
    }
}

fn bars(counts: &[u32]) -> Markup {
    let most = counts.iter().copied().max().unwrap_or(0).max(1);
    html! { span.bars aria-hidden="true" { @for count in counts { i style={ "height:" (100 * count / most) "%" } {} } } }
}
