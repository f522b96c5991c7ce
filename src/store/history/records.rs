//! Reads the history's lines, keeping only what a listing needs.

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Deserialize;

use crate::model::{Diagnosis, FORMAT_VERSION, Tally, Target, count};

/// The outline of a diagnosis. Enums stay text, so that a later release's values are listed too.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HistoryRecord<'a> {
    /// The whole record, as it was written.
    #[serde(skip)]
    pub json: &'a str,
    pub version: u32,
    pub test: Target,
    pub runner: &'a str,
    pub verdict: &'a str,
    #[serde(borrow)]
    pub kind: Option<&'a str>,
    pub latent: bool,
    pub confidence: Option<f64>,
    pub baseline: Tally,
    pub total_runs: u32,
    pub evidence: String,
    pub replay: Option<Vec<String>>,
    pub started_at: jiff::Timestamp,
    pub duration_ms: u32,
}

impl HistoryRecord<'_> {
    /// None if it holds a value that this release does not know.
    pub fn diagnosis(&self) -> Option<Diagnosis> {
        serde_json::from_str(self.json).ok()
    }
}

#[derive(Debug, Default)]
pub struct Records<'a> {
    pub newest_first: Vec<HistoryRecord<'a>>,
    /// Counted from 1.
    pub(super) damaged_lines: Vec<usize>,
    /// How many records have a later format version.
    too_new: usize,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl<'a> Records<'a> {
    pub fn parse(text: &'a str) -> Self {
        let lines: Vec<&str> = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()).collect();
        let parsed: Vec<Option<HistoryRecord>> = lines.par_iter().map(|line| serde_json::from_str(line).ok()).collect();
        let mut records = Self::default();
        for (index, (json, record)) in lines.into_iter().zip(parsed).enumerate() {
            let is_too_new = || serde_json::from_str(json).is_ok_and(|it: Versioned| it.version > FORMAT_VERSION);
            match record {
                Some(record) if record.version <= FORMAT_VERSION => {
                    records.newest_first.push(HistoryRecord { json, ..record })
                }
                _ if json.is_empty() => {}
                _ if is_too_new() => records.too_new += 1,
                _ => records.damaged_lines.push(index + 1),
            }
        }
        records.newest_first.sort_by_key(|record| record.started_at);
        records.newest_first.reverse();
        records
    }

    /// Each test's records, and the tests in the order of their latest. They are newest first, except that a proved
    /// cause stays ahead of later searches that were cut short.
    pub fn by_test(&self) -> Vec<Vec<&HistoryRecord<'a>>> {
        let mut tests: IndexMap<_, Vec<_>> = IndexMap::new();
        for record in &self.newest_first {
            tests.entry(&record.test.id).or_default().push(record);
        }
        for records in tests.values_mut() {
            let settled = records.iter().position(|it| it.verdict != "inconclusive" || it.baseline.failed > 0);
            let cause = settled.filter(|&at| records[at].kind.is_some());
            records[..=cause.unwrap_or(0)].rotate_right(1);
        }
        tests.into_values().collect()
    }

    /// What was left out, and why.
    pub fn warnings(&self) -> Vec<String> {
        let damaged = self.damaged_lines.first().map(|line| {
            let records = count(self.damaged_lines.len(), "damaged record");
            format!("Skipped {records} in .flakerad/history.jsonl, starting at line {line}.")
        });
        let too_new = (self.too_new > 0)
            .then(|| format!("Skipped {} in a newer format: update flakerad.", count(self.too_new, "record")));
        damaged.into_iter().chain(too_new).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::samples;

    #[test]
    fn a_search_that_was_cut_short_does_not_displace_a_cause() {
        let leader = |later: Diagnosis| {
            let later = Diagnosis { test: samples::race().test, started_at: jiff::Timestamp::MAX, ..later };
            let text = [samples::race(), later].map(|it| serde_json::to_string(&it).unwrap()).join("\n");
            Records::parse(&text).by_test()[0][0].verdict.to_owned()
        };
        assert_eq!([samples::out_of_time(), samples::not_reproduced()].map(leader), ["timing", "not-reproduced"]);
    }

    #[test]
    fn later_releases_records_are_listed_unless_the_version_changed() {
        let json = serde_json::to_string(&samples::random()).unwrap();
        let new_value = json.replace(r#""kind":"random""#, r#""kind":"locale","extra":[1]"#);
        let text = format!("\u{feff}{new_value}\r\n\r\n{{\"version\":2}}\r\n");
        let records = Records::parse(&text);
        assert_eq!(records.newest_first.iter().map(|record| record.kind).collect::<Vec<_>>(), [Some("locale")]);
        assert_eq!(records.warnings(), ["Skipped 1 record in a newer format: update flakerad."]);
    }
}
