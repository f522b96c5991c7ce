//! Each test's latest diagnosis, with its earlier ones.

use maud::{Markup, html};

use super::document::document;
use super::evidence;
use crate::model::{Diagnosis, Verdict, count, one_line, printable};
use crate::render::diagnosis::words;
use crate::store::history::HistoryRecord;

/// Keeps the page small enough to attach.
const MOST_TESTS: usize = 1000;
const MOST_EARLIER: usize = 20;

/// `tests` holds each test's records, the one to show first. `remarks` go under the title.
pub fn page(tests: &[Vec<&HistoryRecord>], remarks: &[String]) -> String {
    let shown: Vec<_> = tests.iter().take(MOST_TESTS).map(|records| (records, records[0].diagnosis())).collect();
    let explained = tests.iter().filter(|records| records[0].kind.is_some()).count();
    let body = html! {
        header {
            h1 { "flakerad report" }
            p.quiet {
                (count(tests.len(), "test")) " diagnosed, " (explained) " with a proven cause."
                @if tests.len() > shown.len() { " The latest " (shown.len()) " are shown." }
            }
            @for remark in remarks { p { (one_line(remark)) } }
            nav aria-label="Tests" { ol {
                @for (index, (records, latest)) in shown.iter().enumerate() {
                    li {
                        a href={ "#test-" (index + 1) } { (one_line(&records[0].test.id.name)) }
                        (badge(records[0], latest.as_ref()))
                    }
                }
            } }
        }
        main {
            @for (index, (records, latest)) in shown.iter().enumerate() {
                article id={ "test-" (index + 1) } { (test(records, latest.as_ref())) }
            }
        }
    };
    document("flakerad report", "", body)
}

/// `latest` is None when a later release wrote values that this one does not know.
fn test(records: &[&HistoryRecord], latest: Option<&Diagnosis>) -> Markup {
    let (record, earlier) = (records[0], &records[1..]);
    html! {
        (badge(record, latest))
        h2 { (one_line(&record.test.id.name)) }
        p.quiet {
            (words::place(&record.test)) " · " (when(record))
            @if let Some(diagnosis) = latest { " · " (diagnosis.runner) " · " (words::effort(diagnosis)) }
        }
        @match latest {
            Some(diagnosis) => (evidence::render(diagnosis)),
            None => p { (printable(&record.evidence)) " Update flakerad to see the rest." },
        }
        @if !earlier.is_empty() {
            details {
                summary { "Earlier diagnoses (" (earlier.len()) ")" }
                ol.earlier {
                    @for record in earlier.iter().take(MOST_EARLIER) {
                        li {
                            (badge(record, record.diagnosis().as_ref())) " " span.quiet { (when(record)) }
                            p { (printable(&record.evidence)) }
                        }
                    }
                }
                @if earlier.len() > MOST_EARLIER { p.quiet { "For the rest, run " code { "flakerad history" } "." } }
            }
        }
    }
}

fn badge(record: &HistoryRecord, diagnosis: Option<&Diagnosis>) -> Markup {
    let tone = match diagnosis {
        Some(it) if it.verdict == Verdict::NotReproduced => "pass",
        Some(it) if it.failed_by_itself() => "fail",
        _ => "warn",
    };
    html! { span class={ "badge " (tone) } { (diagnosis.map_or_else(|| one_line(record.verdict), words::verdict)) } }
}

fn when(record: &HistoryRecord) -> Markup {
    html! { time datetime=(format!("{:.0}", record.started_at)) { (record.started_at.strftime("%Y-%m-%d %H:%M UTC")) } }
}
