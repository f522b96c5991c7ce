//! The history as one page, with no script and nothing to fetch.

mod evidence;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::diagnosis::words;
use crate::model::{Diagnosis, Verdict, count, one_line, printable};
use crate::store::history::HistoryRecord;

/// Keeps the page small enough to attach.
const MOST_TESTS: usize = 1000;
const MOST_EARLIER: usize = 20;

/// `tests` holds each test's records, newest first. `remarks` go under the title.
pub fn page(tests: &[Vec<&HistoryRecord>], remarks: &[String]) -> String {
    let shown: Vec<_> = tests.iter().take(MOST_TESTS).map(|records| (records, records[0].diagnosis())).collect();
    let explained = tests.iter().filter(|records| records[0].kind.is_some()).count();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                link rel="icon" href="data:,";
                title { "flakerad report" }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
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
            }
        }
    };
    page.into_string()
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
