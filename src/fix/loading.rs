//! Moves a slow import out of a test, to where no time limit runs.

use indexmap::IndexSet;
use regex::regex;

use super::edit::{Change, Source};
use super::imports;
use crate::code::Span;

/// Only if one of them is where most of the time goes.
pub fn hoisted(source: &Source) -> Option<Change> {
    // A module that loads sooner would miss such a set-up, and might reach the real thing.
    let set_up = regex!(
        r"doMock|unstable_mockModule|mock\.module|rewire|proxyquire|stubEnv|stubGlobal|chdir|process\.env\b.*=[^=]"
    );
    let load = regex!(r"^(?:const\s+(\w+|\{[\w\s,]*\})\s*=\s*)?(await import|require)\((\x22 *\x22)\);?$");
    // Each test then wants a module of its own, and only the compiling can be done ahead.
    let reloads = regex!(r"resetModules|isolateModules|require\.cache").is_match(&source.code.bare);
    let all = source.code.statements(source.test.body.clone());
    // A load that binds no name, follows a spy or ends the test may be the very thing that is tested.
    let is_only_needed = |it: &&Span| load.captures(source.bare(it)).is_some_and(|it| it.get(1).is_some());
    let statements = match reloads {
        true => Vec::from_iter(all.iter().filter(|it| load.is_match(source.bare(it))).cloned()),
        false => Vec::from_iter(all.split_last()?.1.iter().take_while(is_only_needed).cloned()),
    };
    let slowest = source.code.statement_at(source.own_sites().next()?.line)?;
    if set_up.is_match(&source.code.bare) || !statements.contains(&slowest) {
        return None;
    }
    let is_module = imports::all(&source.code).iter().any(|it| source.bare(&it.statement).starts_with("import"));
    let at_top = |statement: &Span| {
        let parts = load.captures(source.bare(statement))?;
        let name = parts.get(3).map(|it| source.text(&(statement.start + it.start()..statement.start + it.end())))?;
        let line = match (parts.get(1).filter(|_| !reloads).map(|it| it.as_str()), &parts[2]) {
            (None, "require") => format!("require({name})"),
            (Some(names), "require") => format!("const {names} = require({name})"),
            _ if !is_module => return None,
            (None, _) => format!("import {name}"),
            (Some(names), _) if names.starts_with('{') => format!("import {names} from {name}"),
            (Some(all), _) => format!("import * as {all} from {name}"),
        };
        let comment = if reloads { "" } else { source.text(&(statement.end..source.end_of(statement))) };
        Some(line + source.semicolon() + comment)
    };
    let mut lines = Vec::from_iter(statements.iter().map(at_top).collect::<Option<IndexSet<_>>>()?);
    lines.splice(0..0, reloads.then(|| "// Compiled here, where no time limit runs.".to_owned()));
    let removals = statements.iter().filter(|_| !reloads).map(|it| source.without(it));
    Some(source.changed(removals.chain([imports::at_top(source, &lines.join("\n"))])))
}
