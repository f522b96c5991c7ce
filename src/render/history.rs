//! Past diagnoses as a table, JSON or CSV.

use jiff::tz::TimeZone;

use super::diagnosis::words;
use crate::model::{Context, Result, one_line, printable, shell};
use crate::store::history::HistoryRecord;

/// A line for each record. `older` counts those left out.
pub fn table(records: &[HistoryRecord], older: usize, zone: &TimeZone) -> String {
    let heading = ["WHEN", "VERDICT", "CONFIDENCE", "TEST"].map(String::from);
    let rows = records.iter().map(|record| {
        [
            zone.to_datetime(record.started_at).strftime("%Y-%m-%d %H:%M").to_string(),
            one_line(record.verdict) + if record.latent { " (latent)" } else { "" },
            record.confidence.map_or_else(|| "-".to_owned(), words::percent_down),
            format!("{} ({})", one_line(&record.test.id.name), words::place(&record.test)),
        ]
    });
    let rows: Vec<_> = std::iter::once(heading).chain(rows).collect();
    let width = rows.iter().map(|[_, verdict, ..]| verdict.len()).max().unwrap_or(0).min(60);
    let lines =
        rows.iter().map(|[when, verdict, sure, test]| format!("{when:16}  {verdict:width$}  {sure:>10}  {test}"));
    let more = (older > 0).then(|| format!("… and {older} older. Raise --limit to see them."));
    lines.chain(more).collect::<Vec<_>>().join("\n")
}

/// An array of the records as they were written, a line each.
pub fn json(records: &[HistoryRecord]) -> String {
    let mut array = String::from("[");
    for (index, record) in records.iter().enumerate() {
        array.extend([if index == 0 { "\n" } else { ",\n" }, record.json]);
    }
    array + if records.is_empty() { "]" } else { "\n]" }
}

type Column = (&'static str, fn(&HistoryRecord) -> String);

const COLUMNS: [Column; 17] = [
    ("version", |record| record.version.to_string()),
    ("startedAt", |record| record.started_at.to_string()),
    ("name", |record| cell(&record.test.id.name)),
    ("file", |record| cell(&record.test.id.file)),
    ("line", |record| optional(record.test.line)),
    ("occurrence", |record| record.test.id.occurrence.to_string()),
    ("runner", |record| cell(record.runner)),
    ("verdict", |record| cell(record.verdict)),
    ("kind", |record| optional(record.kind.map(cell))),
    ("latent", |record| record.latent.to_string()),
    ("confidence", |record| optional(record.confidence)),
    ("baselineRuns", |record| record.baseline.runs.to_string()),
    ("baselineFailed", |record| record.baseline.failed.to_string()),
    ("totalRuns", |record| record.total_runs.to_string()),
    ("durationMs", |record| record.duration_ms.to_string()),
    ("evidence", |record| cell(&record.evidence)),
    ("replay", |record| optional(record.replay.as_ref().map(shell::flakerad))),
];

pub fn csv(records: &[HistoryRecord]) -> Result<String> {
    const ATTEMPT: &str = "cannot write CSV";
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS.map(|(name, _)| name)).context(ATTEMPT)?;
    for record in records {
        writer.write_record(COLUMNS.map(|(_, value)| value(record))).context(ATTEMPT)?;
    }
    let mut text = String::from_utf8(writer.into_inner().context(ATTEMPT)?).context(ATTEMPT)?;
    text.pop();
    Ok(text)
}

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A leading apostrophe keeps a spreadsheet from reading the text as a formula.
fn cell(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

// Replay commands are quoted otherwise on Windows.
#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::model::samples;
    use crate::store::history::Records;

    #[test]
    fn records_make_a_table_and_a_sheet() {
        let mut formula = samples::not_reproduced();
        formula.test.id.name = "=1+1, \"or\"\n\x1b[2Jmore".into();
        let text = [samples::random(), samples::polluter(), formula].map(|it| serde_json::to_string(&it).unwrap());
        let text = text.join("\n");
        let records = Records::parse(&text).newest_first;
        insta::assert_snapshot!(format!("{}\n\n{}", table(&records, 5, &TimeZone::UTC), csv(&records).unwrap()));
    }

    #[test]
    fn no_cell_starts_a_formula() {
        assert_eq!(["+1", "-1", "@a", "\t=a", "a=b"].map(cell), ["'+1", "'-1", "'@a", "'    =a", "a=b"]);
    }
}
