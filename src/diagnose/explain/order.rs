//! What to advise where another test leaves state behind.

use crate::code::leaks_of;
use crate::diagnose::lab::Lab;
use crate::model::{Neighbour, shorten};

/// It names what the culprit's own source changes and does not undo, if there is such a thing.
pub fn for_a_polluter(culprits: &[Neighbour], lab: &Lab) -> String {
    let of_test = |culprit: &Neighbour| {
        let Neighbour::Test(id) = culprit else { return None };
        let code = lab.trials().code_of(&id.file)?;
        let leak = leaks_of(&code, &code.test(id, None)?, lab.evidence.idioms().mocks).into_iter().next()?;
        let (what, line, undo) = (leak.what, code.line_of(leak.span.start), shorten(&leak.undo, 80));
        Some(format!("That test leaves {what} behind, at {}:{line}. Undo that in afterEach with {undo}.", id.file))
    };
    culprits.iter().find_map(of_test).unwrap_or_else(|| {
        "Look for what the two share, such as a module's variable, a mock or a record. Make it anew in beforeEach, or have \
         that test undo its change in afterEach."
            .to_owned()
    })
}
