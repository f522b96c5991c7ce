//! One diagnosis on the page.

use maud::{Markup, html};

use crate::model::{Diagnosis, Site, Tally, WitnessHalf, printable};
use crate::render::diagnosis::{facts, words};

pub fn render(diagnosis: &Diagnosis) -> Markup {
    html! {
        dl.facts { @for fact in facts::answer(diagnosis) { dt { (fact.label) } dd { (fact.text) } } }
        @for site in &diagnosis.sites { (code_frame(site)) }
        @if let Some(diff) = words::diff(diagnosis) {
            h3 { (words::TRIED_DIFF) }
            pre.frame tabindex="0" { (diff) }
        }
        @if let Some(command) = words::replay(diagnosis) {
            h3 { "Replay the failure" }
            pre.replay { (command) }
        }
        h3 { "Evidence" }
        dl.facts {
            @for fact in facts::evidence(diagnosis) { dt { (fact.label) } dd { (fact.text) } }
            @for note in &diagnosis.notes { dt { "Note" } dd { (printable(note)) } }
        }
        h3 { "Runs by condition" }
        dl.conditions {
            @for condition in &diagnosis.conditions {
                dt { (condition.name.label()) }
                dd { (runs(&condition.tally)) }
            }
        }
        @if let Some(witness) = &diagnosis.witness {
            h3 { "The two settings of the proof" }
            div.witness { (half("Fails", &witness.failing)) (half("Passes", &witness.passing)) }
        }
        @if diagnosis.timeline.is_some() {
            h3 { "Timeline" }
            div.witness {
                @for (heading, events) in words::timeline(diagnosis) {
                    div { p { strong { (heading) } } ol { @for event in events { li { (event) } } } }
                }
            }
        }
    }
}

/// A mark for each run, in order. Marks differ in shape and fill, so they need no colour.
fn runs(tally: &Tally) -> Markup {
    html! {
        span.marks aria-hidden="true" {
            @for run in 1..=tally.runs {
                @if tally.failed_runs.contains(&run) { span.mark.fail { "✕" } } @else { span.mark.pass { "✓" } }
            }
        }
        span.quiet { @if tally.runs == 0 { "not run" } @else { (tally.failed) " of " (tally.runs) " failed" } }
    }
}

/// A witness's runs were shuffled, so their order says nothing.
fn half(outcome: &str, half: &WitnessHalf) -> Markup {
    let tally = Tally { runs: half.runs, failed: half.failed, failed_runs: (1..=half.failed).collect() };
    html! { div { p { strong { (outcome) } " " (printable(&half.description)) } (runs(&tally)) } }
}

fn code_frame(site: &Site) -> Markup {
    html! {
        h3 { (words::site(site)) }
        @if !site.frame.is_empty() {
            pre.frame tabindex="0" {
                @for (is_site, line) in words::frame(site) {
                    @if is_site { mark { (line) } } @else { (line) }
                    "\n"
                }
            }
        }
    }
}
