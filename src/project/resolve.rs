//! From a pattern to one test, loading as few files as possible.

use super::pattern::{Extent, Pattern};
use super::search::{self, Evidence};
use super::{Launch, Lister, Resolved, Runner, Selection, files, launch_for, locate, root, source};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::test_id::ListedTest;

pub fn resolve(text: &str, selection: &Selection, host: &Host, lister: &mut dyn Lister) -> Result<Resolved> {
    let pattern = Pattern::new(text);
    let root = root(&selection.cwd);
    let stages: Vec<Vec<String>> = match &selection.file {
        Some(file) => vec![vec![locate(selection, file)?]],
        None => {
            let candidates = search::candidates(&pattern, root);
            let stages = candidates
                .chunk_by(|a, b| a.evidence == b.evidence && (a.evidence != Evidence::Fragments || a.share == b.share));
            stages.map(|stage| stage.iter().map(|candidate| candidate.file.clone()).collect()).collect()
        }
    };
    let read = |file: &str| files::read_text(&root.join(file)).unwrap_or_default();
    let mut tests: Vec<ListedTest> = Vec::new();
    let mut unloadable = Vec::new();
    for stage in stages {
        let mut groups: Vec<(Launch, Vec<String>)> = Vec::new();
        for file in stage {
            let launch = launch_for(&file, selection, host)?;
            match groups.iter_mut().find(|(known, _)| *known == launch) {
                Some((_, files)) => files.push(file),
                None => groups.push((launch, vec![file])),
            }
        }
        for (launch, mut files) in groups {
            let mut listing = lister.list(&launch, &files)?;
            files.retain(|file| source::has_subtests(&read(file)));
            let is_whole = |test: &ListedTest| {
                pattern.rank(&test.id.name, &test.id.file).is_some_and(|rank| rank.extent < Extent::Part)
            };
            if launch.runner == Runner::Node && !files.is_empty() && !listing.tests.iter().any(is_whole) {
                listing = lister.list_by_running(&launch, &files)?;
            }
            tests.extend(listing.tests);
            unloadable.extend(listing.unloadable);
        }
        let mut found = pattern.select(&tests, |test| (&test.id.name, &test.id.file));
        found.retain(|test| selection.occurrence.is_none_or(|wanted| wanted == test.id.occurrence));
        match found[..] {
            [] => {}
            [target] => {
                let mut target = target.clone();
                tests.retain(|test| test.id.file == target.id.file);
                target.line = target.line.or_else(|| source::line_of(&read(&target.id.file), &target, &tests));
                let launch = launch_for(&target.id.file, selection, host)?;
                return Ok(Resolved { launch, target, file_tests: tests, notes: Vec::new() });
            }
            _ => {
                let names: Vec<_> = found.iter().map(|test| format!("{} ({})", test.id.name, test.id.file)).collect();
                return Err(Error::new(format!("several tests match:\n  {}", names.join("\n  "))));
            }
        }
    }
    if let Some((file, error)) = unloadable.first() {
        return Err(Error::new(format!("{file} does not load: {error}")));
    }
    Err(Error::new(format!("no test matches {}{}", pattern.bare(), pattern.regex_error.as_deref().unwrap_or(""))))
}
