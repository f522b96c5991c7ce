//! Puts the project's source around a call site.

use std::path::Path;

use crate::model::{CallSite, ListedTest, Site, SourceLine};
use crate::project::{first_use, read_text};

const CONTEXT_LINES: u32 = 2;

/// A library that calls as it is imported, as faker does for its seed, is blamed where the test first uses it.
pub fn quote(site: &CallSite, root: &Path, test: &ListedTest) -> Option<Site> {
    let file = site.position.as_ref().map_or(&test.id.file, |position| &position.file);
    let text = read_text(&root.join(file)).unwrap_or_default();
    let numbered = || (1u32..).zip(text.lines());
    let mut line = site.position.as_ref().map(|position| position.line);
    if let Some(library) = &site.library {
        let import = numbered().find(|(_, text)| {
            text.contains(library) && ["from", "require", "import"].iter().any(|it| text.contains(it))
        });
        if line.is_none() || line == import.map(|(line, _)| line) {
            let from = test.line.filter(|_| *file == test.id.file).unwrap_or(1);
            line = first_use(&text, library, from).or(import.map(|(line, _)| line));
        }
    }
    let line = line?;
    let near = numbered().filter(|(number, _)| number.abs_diff(line) <= CONTEXT_LINES);
    let frame = near.map(|(line, text)| SourceLine { line, text: text.chars().take(300).collect() }).collect();
    Some(Site { file: file.to_owned(), line, what: site.label(), frame })
}
