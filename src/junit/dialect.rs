//! Which runner wrote a suite, and so what its names mean.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::document::{Case, Document, Suite};
use super::text::unescape;
use crate::test_id::TITLE_SEPARATOR;

const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];
/// What runners call a suite that the user did not name.
const UNNAMED_SUITES: [&str; 6] = ["pytest", "rspec", "Mocha Tests", "Root Suite", "undefined", "(empty)"];
/// How the keys of these runners' tests begin.
pub const NODE_TEST_KEY: &str = "node:test";
pub const PLAYWRIGHT_KEY: &str = "playwright ";
const JEST_LOAD_ERROR: &str = "Test suite failed to run";
/// Cases that Go, JUnit, Gradle and Mocha make up for a failure outside any test.
const STAND_INS: [&str; 5] =
    ["TestMain", "initializationError", "classMethod", "executionError", "Uncaught error outside test suite"];
const MOCHA_HOOKS: [&str; 4] =
    ["\"before all\" hook", "\"before each\" hook", "\"after each\" hook", "\"after all\" hook"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Go,
    Jvm,
    NodeTest,
    Playwright,
    Pytest,
    Rspec,
    TestNg,
    Vitest,
    Other,
}

/// What a case is called.
pub struct Identity {
    pub id: String,
    pub key: String,
    pub file: Option<String>,
    /// It stands for a hook or a file, so a run in which nothing goes wrong does not list it.
    pub is_stand_in: bool,
}

impl Dialect {
    pub fn of(document: &Document, suite: &Suite, first: &Case) -> Self {
        let named_after_class = suite.name == first.classname;
        let is_go_test = || ["Test", "Example", "Fuzz"].iter().any(|prefix| first.name.starts_with(prefix));
        let last_part = first.classname.rsplit(['.', '/']).next().unwrap_or_default();
        let names_a_class = last_part.starts_with(char::is_uppercase) && !first.classname.contains(' ');
        match suite.name.as_str() {
            _ if first.classname == "test" && !named_after_class => Self::NodeTest,
            "pytest" => Self::Pytest,
            name if name.starts_with("rspec") => Self::Rspec,
            _ if document.by_testng => Self::TestNg,
            _ if document.by_go => Self::Go,
            _ if is_script(first.classname) && document.root_has_id => Self::Playwright,
            _ if is_script(first.classname) => Self::Vitest,
            _ if named_after_class && is_go_test() && first.classname.contains('/') => Self::Go,
            _ if named_after_class && names_a_class && first.classname.contains('.') => Self::Jvm,
            _ => Self::Other,
        }
    }

    pub fn identify(self, case: &Case, suite: &Suite) -> Identity {
        let (name, classname, file) = (unescape(case.name), unescape(case.classname), unescape(case.file));
        let (name, classname) = (name.trim(), classname.trim());
        let file = match self {
            Self::Vitest | Self::Playwright if file.is_empty() => classname,
            _ if !file.is_empty() => &file,
            _ if !suite.file.is_empty() => &suite.file,
            Self::NodeTest if is_script(name) && suite.path.is_empty() && name.contains(['/', '\\']) => name,
            _ if is_script(&suite.name) && self != Self::NodeTest => &suite.name,
            _ => "",
        };
        let names_its_file = !file.is_empty() && name == file;
        let has_named_suite = !UNNAMED_SUITES.contains(&suite.name.as_str()) && suite.name != file;
        let scope = match self {
            Self::Vitest | Self::Playwright | Self::Rspec => "",
            Self::NodeTest => &suite.path,
            _ if classname.is_empty() && has_named_suite => &suite.path,
            _ if classname == name || classname == JEST_LOAD_ERROR => "",
            _ => classname,
        };
        let hook = name.contains("\" hook").then(|| mocha_hook(name)).flatten();
        let project = match self {
            Self::Playwright => &[PLAYWRIGHT_KEY, &suite.hostname].concat(),
            Self::NodeTest => NODE_TEST_KEY,
            _ => "",
        };
        // mocha-junit-reporter has the last title as the class, and all the titles as the name.
        let outer_titles = name.strip_suffix(scope).and_then(|outer| outer.strip_suffix(' '));
        let key_scope = if outer_titles.is_some() { "" } else { scope };
        let key = [project, &portable(file), key_scope, &without_addresses(hook.unwrap_or(name))].join("\n");

        let id = match (self, outer_titles) {
            _ if name.is_empty() => {
                [scope, file, &suite.name, "(unnamed)"].into_iter().find(|it| !it.is_empty()).map(String::from)
            }
            (Self::Vitest, _) => Some(vitest_titles(name)),
            (Self::Other, Some(outer)) => Some(titles(outer, scope)),
            // jest-junit joins the titles with spaces, and names the suite after some test's first title.
            (Self::Other, _) if scope.is_empty() => {
                after_title(name, &suite.name).map(|rest| titles(&suite.name, rest))
            }
            _ if scope.is_empty() => None,
            _ => Some(titles(scope, after_title(name, scope).filter(|_| self == Self::Other).unwrap_or(name))),
        };
        let is_stand_in = case.is_suite_error
            || names_its_file
            || hook.is_some()
            || classname == JEST_LOAD_ERROR
            || STAND_INS.contains(&name)
            || (self == Self::Pytest && classname.is_empty())
            || (self == Self::Jvm && (name.is_empty() || name == classname));
        let file = (!file.is_empty()).then(|| file.strip_prefix("./").unwrap_or(file).to_owned());
        Identity { id: id.unwrap_or_else(|| name.to_owned()), key, file, is_stand_in }
    }
}

pub fn is_script(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| SCRIPT_EXTENSIONS.contains(&extension))
}

fn titles(outer: &str, inner: &str) -> String {
    [outer, TITLE_SEPARATOR, inner].concat()
}

fn vitest_titles(name: &str) -> String {
    let mut id = String::with_capacity(name.len() + 8);
    let mut rest = name;
    while let Some((before, after)) = rest.split_once('>') {
        id.push_str(before);
        id.push(if before.ends_with(' ') && after.starts_with(' ') { '›' } else { '>' });
        rest = after;
    }
    id + rest
}

fn after_title<'a>(name: &'a str, title: &str) -> Option<&'a str> {
    name.strip_prefix(title)?.strip_prefix(' ').filter(|rest| !rest.starts_with(['>', '›']))
}

/// A hook's name without `for "some test"`: that part depends on when it failed.
fn mocha_hook(name: &str) -> Option<&str> {
    let start = MOCHA_HOOKS.iter().find_map(|hook| name.find(hook))?;
    Some(name[start..].find(" for \"").map_or(name, |end| &name[..start + end]))
}

/// An absolute path differs between machines, so only its folder and name identify a test.
pub fn portable(file: &str) -> Cow<'_, str> {
    let is_absolute = file.starts_with('/') || file.get(1..2) == Some(":");
    let start = if is_absolute { file.rmatch_indices(['/', '\\']).nth(1).map_or(0, |(at, _)| at + 1) } else { 0 };
    let file = &file[start..];
    if file.contains('\\') { Cow::Owned(file.replace('\\', "/")) } else { Cow::Borrowed(file) }
}

/// RSpec and pytest can name a test after an object, address and all.
fn without_addresses(name: &str) -> Cow<'_, str> {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(?::| at )0x[0-9a-f]{8,}").expect("a valid pattern"));
    if name.contains('<') { ADDRESS.replace_all(name, "") } else { Cow::Borrowed(name) }
}
