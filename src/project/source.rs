//! What a test file's text tells without being loaded.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use super::{Runner, files, regex};
use crate::model::is_listed;
use crate::runners::{PROFILES, unsupported};

/// A call that declares a test or a suite, up to the start of its arguments. It may require its runner on the spot.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let modules = Vec::from_iter(PROFILES.iter().flat_map(|it| it.module.split(' ')).map(regex::escape)).join("|");
    let module = format!(r"(?:require\(['\x22](?:{modules})['\x22]\)|\(await import\(['\x22](?:{modules})['\x22]\)\))");
    let function = r"(?:describe|suite|context|it|test|specify)(?:\.\w+)*";
    regex(&format!(r"(?m-u)(?:^|[{{;>)]|await)[ \t]*(?:(?:{module}\s*\.)?{function}|{module})[ \t]*[(`]\s*"))
});
/// What a statement binds, and from which package.
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?m)(?:^|;)[ \t]*(?:import|const|let|var)[ \t]*([^'\x22;=\n{]*(?:\{[^{}]*\})?)\s*",
        r"(?:from\s*|=\s*(?:require|await import)\()['\x22]([a-z0-9@:/._-]+)['\x22]"
    ))
});

/// Of those that a file in a test folder leads to.
const MOST_IMPORTS: usize = 20;

/// The runner that the first declaration requires on the spot.
fn inline_runner(text: &str) -> Option<Runner> {
    let module = DECLARATION.find(text)?.as_str().split(['\'', '"']).nth(1)?;
    PROFILES.iter().find(|profile| is_listed(profile.module, module)).map(|profile| profile.runner)
}

/// The runner that a file imports, or the name of an unsupported one.
pub fn framework(text: &str) -> Option<Result<Runner, &'static str>> {
    // Further down, an import may be the text of a fixture.
    let head = &text[..DECLARATION.find(text).map_or(text.len(), |first| first.start())];
    let imported = IMPORT.captures_iter(head).filter_map(|parts| {
        let [bound, package] = parts.extract().1;
        let binds =
            |list| !bound.starts_with('{') || bound.split(|c: char| !c.is_alphanumeric()).any(|it| is_listed(list, it));
        let declares = binds("test it describe suite");
        let framework = match PROFILES.iter().find(|profile| is_listed(profile.module, package)) {
            _ if bound.starts_with("type ") => None,
            Some(profile) => (declares || !profile.is_module_borrowed).then_some(Ok(profile.runner)),
            None => unsupported::of_package(package).filter(|_| declares).map(Err),
        };
        framework.map(|it| (it, binds("test it")))
    });
    // An editor may have imported `describe` from another runner than the tests'.
    let all = inline_runner(text).map(|it| (Ok(it), true)).into_iter().chain(imported);
    all.min_by_key(|(it, has_tests)| (it.is_err(), !has_tests)).map(|(it, _)| it)
}

/// The file that `test` is imported from, where that is one of the project's.
pub fn own_test_module(text: &str) -> Option<&str> {
    let import = regex::regex!(
        r#"(?:\{[^{}]*(?-u:\b)test(?-u:\b)[^{}]*\}|import test|export \*)\s*(?:from\s*|=\s*require\()['"](\.[^'"]*)['"]"#
    );
    Some(import.captures(text)?.get(1)?.as_str())
}

/// Whether the file's first test or suite is declared with a name that nothing before it binds.
pub fn uses_globals(text: &str) -> bool {
    let Some(first) = DECLARATION.find(text).filter(|_| inline_runner(text).is_none()) else { return false };
    let words = |text| str::split(text, |c: char| !c.is_alphanumeric());
    let name = words(first.as_str()).find(|word| !word.is_empty() && *word != "await");
    let bindings = regex::regex!(r"(?:import|const|let|var)\s[^=;'\x22]*").find_iter(&text[..first.start()]);
    !bindings.flat_map(|binding| words(binding.as_str())).any(|word| Some(word) == name)
}

/// The first line that uses what the file imports from `package`: in the test on line `from`, or else anywhere.
pub fn first_use(text: &str, package: &str, from: u32) -> Option<u32> {
    let is_of_package = |parts: &regex::Captures| {
        parts[2].strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let import = IMPORT.captures_iter(text).find(is_of_package)?;
    let names = import[1].split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !matches!(*name, "" | "as"));
    let used = regex(&format!(r"(?:^|[^\w.])(?:{})\s*[.(]", Vec::from_iter(names).join("|")));
    let after_import = text[..import.get_match().end()].lines().count() as u32;
    let lines = || (1u32..).zip(text.lines()).filter(|(line, _)| *line > after_import);
    let own =
        lines().filter(|(line, _)| *line >= from).take_while(|(line, text)| *line == from || !declares_tests(text));
    own.chain(lines()).find(|(_, text)| used.is_match(text)).map(|(line, _)| line)
}

/// Whether a test asks for a browser's fixture.
pub fn uses_a_page(text: &str) -> bool {
    regex::regex!(r"async\s*\(\s*\{[^{}]*(?-u:\b)(?:page|browser)(?-u:\b)").is_match(text)
}

/// The first that has an `it.only` or its like, which keeps the other tests from running.
pub fn focused_line(text: &str) -> Option<usize> {
    let focus = regex::regex!(
        r"^\s*(?:(?:describe|suite|context|it|test|specify)(?:\.\w+)*\.only[.(]|f(?:it|describe)\(['\x22`])"
    );
    text.lines().position(|line| focus.is_match(line)).map(|at| at + 1)
}

pub fn declares_tests(text: &str) -> bool {
    DECLARATION.is_match(text)
}

/// Whether the file may have tests whose titles are not written out in it.
pub fn may_generate_titles(text: &str) -> bool {
    let plain_title = regex::regex!(r#"^(?:'[^'\\]*'|"[^"\\]*"|`[^`\\$]*`)\s*[,)]"#);
    let is_computed = |call: regex::Match| {
        [".each", ".for"].iter().any(|it| call.as_str().contains(it)) || !plain_title.is_match(&text[call.end()..])
    };
    !declares_tests(text) || has_subtests(text) || DECLARATION.find_iter(text).any(is_computed)
}

/// `file` is from `root`.
pub fn is_test_file(file: &str, text: &str, root: &Path) -> bool {
    files::is_named_like_a_test(file)
        || declares_tests(text)
        || files::is_in_a_test_folder(file) && imported_tests(&root.join(file), text).is_some()
}

/// For a file that declares no tests, the text of the nearest module that does, among those that its imports lead to.
pub fn imported_tests(path: &Path, text: &str) -> Option<String> {
    if declares_tests(text) {
        return None;
    }
    let import = regex::regex!(r#"(?:require\(|import\(?|from)\s*['"](\.[^'"\n]*)['"]"#);
    let imports_of = |path: &Path, text: &str| -> Vec<PathBuf> {
        import.captures_iter(text).filter_map(|it| files::module_at(&path.with_file_name(&it[1]))).collect()
    };
    let mut modules = IndexSet::<PathBuf>::from_iter(imports_of(path, text));
    for at in 0..MOST_IMPORTS {
        let module = modules.get_index(at)?;
        let text = files::read_searchable(module).unwrap_or_default();
        if declares_tests(&text) {
            return Some(text);
        }
        modules.extend(imports_of(module, &text));
    }
    None
}

pub fn has_subtests(text: &str) -> bool {
    regex::regex!(r#"(?-u:\b)(?:(?:t[a-z0-9]?|ctx|context)\.test\(|[a-z]\.test\(\s*['"`].*,)"#).is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_two_runners_the_one_that_declares_the_tests_counts() {
        let text = "import { describe } from 'node:test';\nimport { it } from 'vitest';\ndescribe('a', () => {});";
        assert_eq!(framework(text), Some(Ok(Runner::Vitest)));
    }

    #[test]
    fn a_focus_is_found_where_it_declares_a_test() {
        let texts =
            ["it('a');\r\n  it.only('b');", "test.describe.only('a')", "fit('a')", "// it.only('a')", "chart.fit(1)"];
        assert_eq!(texts.map(focused_line), [Some(2), Some(1), Some(1), None, None]);
    }
}
