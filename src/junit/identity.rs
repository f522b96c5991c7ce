//! What a case is called, and what matches it across runs. Every runner splits a name in its own way.

use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use regex::regex;

use super::dialect::{Dialect, is_script};
use super::document::{Suite, TestCase};
use super::text::{has, unescape_in};
use crate::model::TITLE_SEPARATOR;

/// What runners call a suite that the user did not name.
const UNNAMED_SUITES: [&str; 6] = ["pytest", "rspec", "Mocha Tests", "Root Suite", "undefined", "(empty)"];
/// How the keys of these runners' tests begin.
pub const NODE_TEST_KEY: &str = "node:test";
const PLAYWRIGHT_KEY: &str = "playwright ";
const LONGEST_IN_KEY: usize = 120;
const JEST_LOAD_ERROR: &str = "Test suite failed to run";
/// Cases that Go, JUnit, Gradle and Mocha make up for a failure outside any test.
const STAND_INS: [&str; 5] =
    ["TestMain", "initializationError", "classMethod", "executionError", "Uncaught error outside test suite"];
const MOCHA_HOOKS: [&str; 4] =
    ["\"before all\" hook", "\"before each\" hook", "\"after each\" hook", "\"after all\" hook"];

pub struct Identity<'a> {
    dialect: Dialect,
    suite: &'a Suite,
    name: &'a str,
    classname: &'a str,
    /// Empty when the report does not say.
    file: &'a str,
    /// What sets it apart from other tests of that name in the file: its class, package or outer titles.
    scope: Option<&'a str>,
}

impl<'a> Identity<'a> {
    pub fn new(case: &TestCase<'a>, suite: &'a Suite, dialect: Dialect, buffers: &'a mut [String; 3]) -> Self {
        let [name, classname, file] = buffers;
        let (name, classname) = (unescape_in(case.name, name).trim(), unescape_in(case.classname, classname).trim());
        let file = match dialect {
            _ if !case.file.is_empty() => unescape_in(case.file, file),
            Dialect::Vitest | Dialect::Playwright => classname,
            _ if !suite.file.is_empty() => &suite.file,
            Dialect::NodeTest if is_script(name) && suite.path.is_empty() && name.contains(['/', '\\']) => name,
            _ if dialect != Dialect::NodeTest && is_script(&suite.name) => &suite.name,
            _ => "",
        };
        let has_named_suite = || !UNNAMED_SUITES.contains(&suite.name.as_str()) && suite.name != file;
        let scope = match dialect {
            Dialect::Vitest | Dialect::Playwright | Dialect::Rspec => "",
            Dialect::NodeTest => &suite.path,
            _ if classname.is_empty() && has_named_suite() => &suite.path,
            _ if classname == name || classname == JEST_LOAD_ERROR => "",
            _ => classname,
        };
        Self { dialect, suite, name, classname, file, scope: (!scope.is_empty()).then_some(scope) }
    }

    /// A line each for the runner, the file, the scope and the name.
    pub fn write_key(&self, key: &mut String) {
        let (file, name) = (portable(self.file), without_addresses(mocha_hook(self.name).unwrap_or(self.name)));
        let scope = self.scope.filter(|_| self.outer_titles().is_none());
        let (file, scope) = (digested(&file), scope.map(digested));
        key.reserve(file.len() + scope.as_deref().map_or(0, str::len) + name.len() + 12);
        match self.dialect {
            Dialect::Playwright => key.extend([PLAYWRIGHT_KEY, &digested(&self.suite.hostname)]),
            Dialect::NodeTest => key.push_str(NODE_TEST_KEY),
            _ => {}
        }
        for line in [Some(&*file), scope.as_deref(), Some(&*name)] {
            key.push('\n');
            key.extend(line);
        }
    }

    pub fn id(&self) -> String {
        let Self { dialect, suite, name, file, .. } = *self;
        match (dialect, self.scope, self.outer_titles()) {
            (_, scope, _) if name.is_empty() => {
                scope.into_iter().chain([file, &suite.name]).find(|it| !it.is_empty()).unwrap_or("(unnamed)").into()
            }
            (Dialect::Vitest, ..) => name.replace(" > ", TITLE_SEPARATOR),
            (Dialect::Other, Some(last), Some(outer)) => titles(outer, last),
            (Dialect::Other, Some(scope), None) => titles(scope, after_title(name, scope).unwrap_or(name)),
            // jest-junit joins the titles with spaces, and names the suite after some test's first title.
            (Dialect::Other, None, _) => {
                after_title(name, &suite.name).map_or_else(|| name.into(), |rest| titles(&suite.name, rest))
            }
            (_, Some(scope), _) => titles(scope, name),
            (_, None, _) => name.into(),
        }
    }

    pub fn file(&self) -> Option<String> {
        (!self.file.is_empty()).then(|| self.file.strip_prefix("./").unwrap_or(self.file).to_owned())
    }

    /// Whether it stands for a hook or a file, so that a run in which nothing goes wrong does not list it.
    pub fn is_stand_in(&self, case: &TestCase) -> bool {
        let Self { dialect, name, classname, file, .. } = *self;
        case.is_suite_error
            || (!file.is_empty() && name == file)
            || mocha_hook(name).is_some()
            || classname == JEST_LOAD_ERROR
            || STAND_INS.contains(&name)
            || (dialect == Dialect::Pytest && classname.is_empty())
            || (dialect == Dialect::Jvm && (name.is_empty() || name == classname))
    }

    /// mocha-junit-reporter has the last title as the class, and all the titles as the name.
    fn outer_titles(&self) -> Option<&'a str> {
        self.name.strip_suffix(self.scope?)?.strip_suffix(' ')
    }
}

/// A suite's text is in the key of each of its cases, so a long one would multiply the report's size.
fn digested(text: &str) -> Cow<'_, str> {
    if text.len() <= LONGEST_IN_KEY {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(text)))
}

fn titles(outer: &str, inner: &str) -> String {
    [outer, TITLE_SEPARATOR, inner].concat()
}

fn after_title<'a>(name: &'a str, title: &str) -> Option<&'a str> {
    name.strip_prefix(title)?.strip_prefix(' ').filter(|rest| !rest.starts_with(['>', '›']))
}

/// A hook's name without `for "some test"`: that part depends on when it failed.
fn mocha_hook(name: &str) -> Option<&str> {
    if !has(name, b'"') {
        return None;
    }
    let start = MOCHA_HOOKS.iter().find_map(|hook| name.find(hook))?;
    Some(name[start..].find(" for \"").map_or(name, |end| &name[..start + end]))
}

/// An absolute path differs between machines, so only its folder and name identify a test.
pub fn portable(file: &str) -> Cow<'_, str> {
    let is_absolute = matches!(file.as_bytes(), [b'/', ..] | [_, b':', ..]);
    let start = if is_absolute { file.rmatch_indices(['/', '\\']).nth(1).map_or(0, |(at, _)| at + 1) } else { 0 };
    let file = &file[start..];
    if has(file, b'\\') { Cow::Owned(file.replace('\\', "/")) } else { Cow::Borrowed(file) }
}

/// RSpec and pytest can name a test after an object, address and all.
fn without_addresses(name: &str) -> Cow<'_, str> {
    if has(name, b'<') { regex!("(?::| at )0x[0-9a-f]{8,}").replace_all(name, "") } else { Cow::Borrowed(name) }
}
