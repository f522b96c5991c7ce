//! Tells the reports that a run wrote from those already there, without deleting any.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::junit::find_reports;
use crate::model::Result;

/// How far a file's times can lag the clock: a scheduler's tick, or two seconds where only whole seconds are kept.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_millis(2020);

pub struct Snapshot(HashMap<PathBuf, Stamp>);

#[derive(PartialEq)]
struct Stamp {
    size: u64,
    modified: SystemTime,
    changed: (i64, i64),
}

impl Snapshot {
    /// Returns once rewriting any of the reports is sure to change its time.
    pub fn take(reports: &Path) -> Result<Self> {
        let stamps: HashMap<_, _> = stamps(reports)?.collect();
        let wait = stamps.values().map(|stamp| rest_of_tick(stamp.modified, SystemTime::now())).max();
        std::thread::sleep(wait.unwrap_or_default());
        Ok(Self(stamps))
    }

    pub fn written_since(&self, reports: &Path) -> Result<Vec<PathBuf>> {
        Ok(stamps(reports)?.filter(|(file, stamp)| self.0.get(file) != Some(stamp)).map(|(file, _)| file).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn stamps(reports: &Path) -> Result<impl Iterator<Item = (PathBuf, Stamp)>> {
    Ok(find_reports(reports)?.into_iter().filter_map(|file| {
        let metadata = file.metadata().ok()?;
        Some((file, Stamp { size: metadata.len(), modified: metadata.modified().ok()?, changed: changed(&metadata) }))
    }))
}

/// A report that is copied into place can keep its source's time of modification.
#[cfg(unix)]
fn changed(metadata: &Metadata) -> (i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn changed(_: &Metadata) -> (i64, i64) {
    (0, 0)
}

fn rest_of_tick(modified: SystemTime, now: SystemTime) -> Duration {
    let is_whole_second = modified.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
    let tick = if is_whole_second { COARSE_TICK } else { FINE_TICK };
    tick.saturating_sub(now.duration_since(modified).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_is_fresh_when_rewritten_even_with_the_same_bytes() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str| std::fs::write(folder.path().join(name), "same").unwrap();
        ["old.xml", "again.xml"].into_iter().for_each(write);
        let before = Snapshot::take(folder.path()).unwrap();
        ["again.xml", "new.xml", "log.txt"].into_iter().for_each(write);
        let expected = ["again.xml", "new.xml"].map(|name| folder.path().join(name));
        assert_eq!(before.written_since(folder.path()).unwrap(), expected);
    }

    #[test]
    fn a_file_system_that_keeps_whole_seconds_is_waited_for() {
        let at = |milliseconds| SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds);
        assert_eq!(rest_of_tick(at(7000), at(7500)), Duration::from_millis(1520));
        assert_eq!(rest_of_tick(at(7001), at(7500)), Duration::ZERO);
    }
}
