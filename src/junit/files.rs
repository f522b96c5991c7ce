//! Finds reports on disk, and reads them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use rayon::prelude::*;

use super::limits::{MAX_BYTES, Unreadable, check_size};
use super::report::{Detail, Report, read};
use super::text;
use crate::model::{Context, Error, Result};

/// Reads a report, or every report in a folder.
pub fn read_path(path: &Path) -> Result<Report> {
    read_files(&reports_at(path)?, Detail::Everything)
}

/// The same, for a reader that only counts the tests that passed.
pub fn read_failures(path: &Path) -> Result<Report> {
    read_files(&reports_at(path)?, Detail::Failures)
}

/// Like [`find_reports`], but finding none is an error.
pub fn reports_at(path: &Path) -> Result<Vec<PathBuf>> {
    path.metadata().context(format_args!("cannot read {}", path.display()))?;
    let files = find_reports(path)?;
    if files.is_empty() {
        return Err(Error::new(format!(
            "{} has no .xml file in it: name a JUnit report, or its folder",
            path.display()
        )));
    }
    Ok(files)
}

/// The `.xml` files at any depth in a folder, in order of name. A file gives itself, and a missing path nothing.
pub fn find_reports(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(path.exists().then(|| path.to_owned()).into_iter().collect());
    }
    let walk = WalkBuilder::new(path)
        .standard_filters(false)
        .filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            // `._name` is where macOS archives keep a file's metadata.
            name != "node_modules" && name != ".git" && !name.starts_with("._")
        })
        .sort_by_file_name(Ord::cmp)
        .build();
    let mut files = Vec::new();
    for entry in walk {
        let file = entry.context(format_args!("cannot list {}", path.display()))?.into_path();
        if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml")) && file.is_file() {
            files.push(file);
        }
    }
    Ok(files)
}

/// Reads the reports of one run. Other XML beside them, such as coverage, is passed over with a warning.
pub fn read_files(files: &[PathBuf], detail: Detail) -> Result<Report> {
    let parsed: Vec<_> = files.par_iter().map(|file| read_file(file, detail)).collect::<Result<_>>()?;
    let has_junit = parsed.iter().any(std::result::Result::is_ok);
    let mut all = Report::default();
    for (file, report) in files.iter().zip(parsed) {
        match report {
            Ok(report) if files.len() == 1 => return Ok(report),
            Ok(report) => {
                all.results.extend(report.results);
                all.passes.append(report.passes);
                all.warnings.extend(report.warnings);
            }
            Err(cause @ Unreadable::OtherRoot(_)) if has_junit => {
                all.warnings.push(format!("{} was left out, as it {cause}.", file.display()));
            }
            Err(cause) => return Err(Error::new(format!("{} {cause}", file.display()))),
        }
    }
    Ok(all)
}

fn read_file(path: &Path, detail: Detail) -> Result<std::result::Result<Report, Unreadable>> {
    let attempt = format!("cannot read {}", path.display());
    let file = File::open(path).context(&attempt)?;
    let size = file.metadata().context(&attempt)?.len();
    if let Err(too_large) = check_size(size) {
        return Ok(Err(too_large));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    // A pipe has no size to check beforehand.
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).context(&attempt)?;
    let (xml, replaced) = text::decode(&bytes);
    let warning = replaced.then(|| {
        format!("{} has bytes that are not valid in its encoding, shown as \u{fffd}. Save it as UTF-8.", path.display())
    });
    Ok(read(&xml, detail).map(|report| Report { warnings: warning.into_iter().collect(), ..report }))
}
