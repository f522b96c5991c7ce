//! Finds a file's imports, and adds to them.

use regex::{Regex, regex};

use super::edit::{Edit, Source, insert};
use crate::code::{Code, Span};

pub struct Import {
    pub statement: Span,
    pub package: String,
    /// What it binds, with any braces.
    names: Span,
}

pub fn all(code: &Code) -> Vec<Import> {
    let pattern =
        regex!(r"^(?:import\s+(?:([^\x22]*?)\s*from\s*)?|(?:const|let|var)\s+([^=]*?)\s*=\s*require\(\s*)\x22( *)\x22");
    let import = |statement: Span| {
        let parts = pattern.captures(&code.bare[statement.clone()])?;
        let place = |part: regex::Match| statement.start + part.start()..statement.start + part.end();
        let names = parts.get(1).or(parts.get(2)).map_or(0..0, place);
        Some(Import { package: code.text[place(parts.get(3)?)].to_owned(), names, statement })
    };
    code.statements(code.whole()).into_iter().filter_map(import).collect()
}

impl Import {
    pub fn binds(&self, code: &Code, name: &str) -> bool {
        let names = &code.bare[self.names.clone()];
        !names.starts_with("type ") && names.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
    }

    /// None unless it has braces.
    pub fn adding(&self, source: &Source, name: &str) -> Option<Edit> {
        let names = Some(source.bare(&self.names)).filter(|it| !it.starts_with("type "))?;
        let last = names.strip_suffix('}')?.trim_end();
        let at = self.names.start + last.len();
        let gap = if names.contains('\n') { format!("\n{}", source.indent_at(at)) } else { " ".to_owned() };
        Some(insert(at, if last.ends_with(',') { format!("{gap}{name},") } else { format!(",{gap}{name}") }))
    }
}

/// Brings in a name of the runner's, such as `afterEach`, where the file takes no globals.
pub fn of_runner(source: &Source, name: &str) -> Option<Edit> {
    let (imports, runner) = (all(&source.code), source.diagnosis.runner.profile());
    let own = imports.iter().find(|it| runner.module.split(' ').any(|module| module == it.package))?;
    if imports.iter().any(|it| it.binds(&source.code, name)) {
        return None;
    }
    own.adding(source, name).or_else(|| {
        let package = format!("{0}{1}{0}", quote(source), own.package);
        let line = match source.bare(&own.statement).starts_with("import") {
            true => format!("import {{ {name} }} from {package}"),
            false => format!("const {{ {name} }} = require({package})"),
        };
        Some(source.after(&own.statement, &line))
    })
}

/// New lines after the last import, or before the first statement.
pub fn at_top(source: &Source, lines: &str) -> Edit {
    let head = all(&source.code).into_iter().rfind(|it| it.statement.end < source.test.span.start);
    let first = || source.code.statements(source.code.whole()).into_iter().find(|it| !source.bare(it).starts_with('"'));
    match head {
        Some(last) => insert(source.end_of(&last.statement), format!("\n{lines}")),
        None => insert(first().map_or(0, |it| it.start), format!("{lines}\n\n")),
    }
}

pub fn from(source: &Source, package: &Regex) -> Option<Import> {
    all(&source.code).into_iter().find(|it| package.is_match(&it.package))
}

fn quote(source: &Source) -> char {
    source
        .code
        .bare
        .find('"')
        .and_then(|at| source.code.text[at..].chars().next())
        .filter(|&it| it == '"')
        .unwrap_or('\'')
}
