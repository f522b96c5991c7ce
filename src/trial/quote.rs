//! Puts the project's source around a call site.

use std::path::Path;

use crate::model::{CallSite, Site, SourceLine};
use crate::project::read_text;

const CONTEXT_LINES: u32 = 2;

/// A library that calls as it is imported has no frame in the project, so its import in `test_file` stands for it.
pub fn quote(site: &CallSite, root: &Path, test_file: &str) -> Option<Site> {
    let file = site.position.as_ref().map_or(test_file, |position| &position.file);
    let text = read_text(&root.join(file)).unwrap_or_default();
    let numbered = || (1u32..).zip(text.lines());
    let line = match &site.position {
        Some(position) => position.line,
        None => site.library.as_ref().and_then(|library| numbered().find(|(_, text)| text.contains(library)))?.0,
    };
    let near = numbered().filter(|(number, _)| number.abs_diff(line) <= CONTEXT_LINES);
    let frame = near.map(|(line, text)| SourceLine { line, text: text.chars().take(300).collect() }).collect();
    Some(Site { file: file.to_owned(), line, what: site.label(), frame })
}
