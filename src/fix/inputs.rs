//! Fixes an input that the test leaves to chance: its made-up data, or a file's time.

use regex::regex;

use super::edit::{Change, Source};
use super::imports;

/// The first may itself be a seed that fails.
const SEEDS: [u32; 2] = [1, 2];

/// Only for a library of made-up data. A draw of the code's own may be a real bug, which a seed would hide.
pub fn seeded(source: &Source) -> Vec<Change> {
    SEEDS.into_iter().filter_map(|seed| with_seed(source, seed)).collect()
}

fn with_seed(source: &Source, seed: u32) -> Option<Change> {
    let site = source.diagnosis.sites.first()?;
    let package = regex!(r"^(?:@faker-js/)?(faker|casual)(?:-browserify|/locale/\w+)?$");
    let name = package.captures(site.what.rsplit(" in ").next()?)?.get(1)?.as_str();
    let import = match imports::from(source, package) {
        Some(own) => own.binds(&source.code, name).then_some(None)?,
        None => {
            let factory = (source.read)(&site.file)?;
            let theirs = imports::all(&factory)
                .into_iter()
                .find(|it| package.is_match(&it.package) && it.binds(&factory, name))?;
            Some(imports::at_top(source, &factory.text[theirs.statement]))
        }
    };
    // Ahead of every hook that makes data, but in a suite: Mocha runs a hook outside one for all files.
    let suite = source.code.around(source.test.span.start).filter_map(|it| source.code.declared_by(it)).last();
    let block = source.code.statements(suite.map_or(source.code.whole(), |it| it.body));
    let is_hook_or_test = regex!(r"^(?:beforeEach|describe|context|it|test)\b");
    let first = block.iter().find(|it| is_hook_or_test.is_match(source.bare(it)))?;
    let hook = source.hook_before(first, "beforeEach", &format!("{name}.seed({seed})"));
    Some(source.changed([imports::of_runner(source, "beforeEach"), import, Some(hook)].into_iter().flatten()))
}

/// A write of the test's own gets a time that no earlier one can have.
pub fn later_file_time(source: &Source) -> Option<Change> {
    let statement = source.code.statement_at(source.own_sites().next()?.line)?;
    let write = regex!(r"^(await )?((?:\w+\.)+)(?:write|append)File(Sync)?\(").captures(source.bare(&statement))?;
    let open = statement.start + write.get_match().end() - 1;
    let path = source.code.arguments(open + 1..source.code.close_of(open)?).into_iter().next()?;
    let [wait, module, sync] = [1, 2, 3].map(|part| write.get(part).map_or("", |it| it.as_str()));
    let call = format!("{wait}{module}utimes{sync}({}, new Date(), new Date(Date.now() + 3000))", source.text(&path));
    Some(source.changed([source.after(&statement, &call)]))
}
