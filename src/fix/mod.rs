//! Changes to a test that may cure its diagnosed flake. Each is only a guess until `jobs::patch` has tried it.
//!
//! None removes or rewrites what an assertion expects, and none raises a limit.

mod clean_up;
mod edit;
mod imports;
mod inputs;
mod loading;
#[cfg(test)]
mod tests;
mod waits;

use std::path::Path;

pub use edit::Change;
use edit::Source;

use crate::code::Code;
use crate::model::{Diagnosis, Kind, Neighbour};
use crate::project;

/// The likeliest first.
pub fn changes(diagnosis: &Diagnosis, root: &Path) -> Vec<Change> {
    // A diff must hold the very bytes of the file.
    let read = |file: &str| Code::read(std::fs::read_to_string(project::inside(root, file)?).ok()?);
    changes_in(diagnosis, &read)
}

fn changes_in(diagnosis: &Diagnosis, read: &dyn Fn(&str) -> Option<Code>) -> Vec<Change> {
    let (id, line) = match &diagnosis.culprits[..] {
        [] => (&diagnosis.test.id, diagnosis.test.line),
        [Neighbour::Test(culprit)] => (culprit, None),
        _ => return Vec::new(),
    };
    let Some(code) = read(&id.file) else { return Vec::new() };
    let Some(test) = code.test(id, line) else { return Vec::new() };
    let source = Source { file: &id.file, code, test, diagnosis, read };
    match diagnosis.kind {
        Some(Kind::Race) => [waits::awaits(&source), waits::polls(&source)].concat(),
        Some(Kind::LeakedAsync | Kind::OutlivesTest) => waits::awaits(&source),
        Some(Kind::Load) => Vec::from_iter(loading::hoisted(&source)),
        Some(Kind::Polluter) => clean_up::undone(&source),
        Some(Kind::Random | Kind::Clock) => {
            [inputs::seeded(&source), Vec::from_iter(inputs::later_file_time(&source))].concat()
        }
        _ => Vec::new(),
    }
}
