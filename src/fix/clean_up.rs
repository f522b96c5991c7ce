//! Makes a test undo what it changes for the tests after it.

use regex::regex;

use super::edit::{Change, Source, insert};
use super::imports;
use crate::code::{Leak, Undo, leaks_of};
use crate::runners::Isolation;

pub fn undone(source: &Source) -> Vec<Change> {
    let change = |leak: Leak| match leak.how {
        Undo::Hook if would_run_for_every_file(source) => None,
        Undo::Hook => {
            let hook = source.hook_before(&source.test.span, "afterEach", &leak.undo);
            Some(source.changed(imports::of_runner(source, "afterEach").into_iter().chain([hook])))
        }
        Undo::Restore(method) => restored(source, &leak, method),
        Undo::ByHand => None,
    };
    leaks_of(&source.code, &source.test, "").into_iter().filter_map(change).collect()
}

fn would_run_for_every_file(source: &Source) -> bool {
    source.diagnosis.runner.profile().isolation == Isolation::SuiteProcess
        && source.code.around(source.test.span.start).next().is_none()
}

/// Only that mock, since restoring all of them could let a later test reach the real thing.
fn restored(source: &Source, leak: &Leak, method: &str) -> Option<Change> {
    let statements = source.code.statements(source.test.body.clone());
    let own = statements.iter().find(|it| it.contains(&leak.span.start)).filter(|_| source.has_braces())?;
    let bound = regex!(r"^(?:const|let) (\w+) = $").captures(&source.code.bare[own.start..leak.span.start]);
    // The test may still need the mock after its last statement.
    if regex!(r"\bdone\b").is_match(source.bare(&source.test.span))
        || source.bare(statements.last()?).starts_with("return")
    {
        return None;
    }
    let is_free = !regex!(r"\bspy\b").is_match(source.bare(&source.test.span));
    let naming = (own.start == leak.span.start && is_free).then(|| insert(own.start, "const spy = "));
    let name = bound.as_ref().map(|it| &it[1]).or(naming.as_ref().map(|_| "spy"))?;
    let restore = source.after(statements.last()?, &format!("{name}.{method}()"));
    Some(source.changed(naming.into_iter().chain([restore])))
}
