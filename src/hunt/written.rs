//! Analyses runs that have already been made.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::analysis::{Analysis, Run};
use super::ledger::Ledger;
use crate::junit::{Detail, read_files, reports_at};
use crate::model::{Error, Result};
use crate::process::Cancel;

/// No two runs may have the same number.
pub fn analyse(runs: &[Run]) -> Analysis {
    let mut ledger = Ledger::default();
    runs.iter().for_each(|run| ledger.add(run));
    ledger.finish()
}

/// Each path is one run's report, or its folder of reports. Only as many runs as there are cores are in memory.
pub fn analyse_paths(paths: &[PathBuf], cancel: &Cancel) -> Result<Analysis> {
    let ledger = Mutex::new(Ledger::default());
    let add = |index: usize, path: &Path| {
        if cancel.is_requested() {
            return Err(Error::Interrupted);
        }
        let report = read_files(&reports_at(path)?, Detail::Failures)?;
        let run = Run { run: index as u64 + 1, results: report.results, exit_code: None };
        let mut ledger = ledger.lock().unwrap_or_else(PoisonError::into_inner);
        ledger.add_with_passes(&run, &report.passes);
        report.warnings.into_iter().for_each(|warning| ledger.warn(run.run, warning));
        Ok(())
    };
    let first_fault = in_run_order(paths).par_iter().enumerate().find_map_first(|(index, path)| add(index, path).err());
    first_fault.map_or(Ok(()), Err)?;
    let ledger = ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
    if ledger.is_empty() {
        return Err(Error::new(
            "these reports list no tests. Look for a load or compile error in the runner's output.",
        ));
    }
    Ok(ledger.finish())
}

/// As given, except that a shell expands `run-*` to `run-1 run-10 run-2`, which would hide a streak.
fn in_run_order(paths: &[PathBuf]) -> Vec<&PathBuf> {
    let mut ordered: Vec<&PathBuf> = paths.iter().collect();
    let without_digits = |path: &PathBuf| path.to_string_lossy().replace(|c: char| c.is_ascii_digit(), "");
    let is_from_glob = |[a, b]: [&PathBuf; 2]| a.as_os_str() <= b.as_os_str() && without_digits(a) == without_digits(b);
    if paths.windows(2).all(|pair| is_from_glob([&pair[0], &pair[1]])) {
        ordered.sort_by_cached_key(|path| {
            let name = path.to_string_lossy();
            name.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect::<Vec<u128>>()
        });
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ordered(names: &str) -> String {
        let paths: Vec<PathBuf> = names.split(' ').map(PathBuf::from).collect();
        in_run_order(&paths).iter().map(|path| path.to_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn only_a_glob_is_put_in_numerical_order() {
        assert_eq!(ordered("r-1/ r-10/ r-2/"), "r-1/ r-2/ r-10/");
        assert_eq!(ordered("r-3 r-1 r-2"), "r-3 r-1 r-2");
        assert_eq!(ordered("a-2 b-1"), "a-2 b-1");
    }
}
