//! Reads the lines of one task. Every supported runner's wording is known here, since a log does not say whose it is.

use std::collections::{HashMap, HashSet};

use regex::{Regex, regex};

use super::{Log, Logged, MAX_FAILURES, Subject, in_project, tap};
use crate::junit::is_script;
use crate::model::TITLE_SEPARATOR;
use crate::project::split_attempts;

/// Of one failure.
const MAX_TEXT_BYTES: usize = 32 << 10;
const MOST_TITLES: usize = 20;
/// Mocha indents the inner titles of a heading further than the error below them.
const TITLE_INDENT: &str = "       ";

#[derive(Default)]
pub struct Stream {
    package: Option<String>,
    /// The file that Jest is reporting on, or in which node:test says that the next test is declared.
    file: Option<String>,
    /// The one that the last heading of Jest or Vitest named.
    project: String,
    section: Section,
    /// How many failures that section has listed by number.
    listed: usize,
    is_tap: bool,
    /// node:test's suites, each with its indentation.
    titles: Vec<(usize, String)>,
    /// node:test sums up by a test's own title and duration alone.
    names: HashMap<String, String>,
    /// The tests that Vitest has listed an initial run of.
    retried: HashSet<String>,
    /// The failures that the next lines belong to. Vitest lists those that failed alike above one error.
    open: Vec<Logged>,
    part: Part,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Progress,
    /// Of Mocha, with how many it will list.
    Failing(usize),
    /// Of Jasmine.
    Failures,
    /// Of Vitest.
    FailedSuites,
    /// Of node:test.
    FailingTests,
    /// Of Playwright.
    Summary,
}

/// What the next line of the open failure is.
#[derive(Clone, Copy, Default, PartialEq)]
enum Part {
    #[default]
    Text,
    Title,
    /// Text that counts only if Node then dies.
    Crash,
}

/// The groups of a match, from the first. A line seldom matches, and finding that out is much quicker.
fn groups<'a, const N: usize>(pattern: &Regex, line: &'a str) -> Option<[&'a str; N]> {
    let found = pattern.is_match(line).then(|| pattern.captures(line))??;
    Some(std::array::from_fn(|at| found.get(at + 1).map_or("", |group| group.as_str())))
}

pub fn nx_project(line: &str) -> Option<&str> {
    line.contains("nx run ").then(|| groups(regex!(r"> nx run ([^\s:]+):"), line))?.map(|[project]| project)
}

impl Stream {
    pub fn of(task: &str) -> Self {
        Self { package: (!task.is_empty()).then(|| task.to_owned()), ..Self::default() }
    }

    pub fn read(&mut self, line: &str, log: &mut Log) {
        let text = line.trim();
        let may_tell = regex!(
            r"^(?:[●✖▶ℹ⎯#>^]|\.\.\.$|(?:FAIL|PASS|RUN|TAP|Failures:|Pending:|Suite error|Seed:|Test Suites:|Node\.js v|::|Errors thrown|Retry #|attachment #|test at|ok|not ok|R\w+ (?:tests )?with seed)|[0-9]+[) ]|\S+:test\S*$)|shard|nx run"
        );
        let has_told = (self.section == Section::Summary || may_tell.is_match(text))
            && (self.surroundings(text, log)
                || self.jest_or_vitest(text, log)
                || self.playwright(text, log)
                || self.numbered(line, log)
                || self.node(line, log));
        if !has_told && !self.open.is_empty() {
            self.add_line(line);
        }
    }

    fn begin(&mut self, subject: Subject, name: &str, file: Option<String>, log: &mut Log) {
        self.close(log);
        self.open.push(Logged {
            subject,
            name: name.to_owned(),
            file,
            package: self.package.clone(),
            text: String::new(),
        });
    }

    pub fn close(&mut self, log: &mut Log) {
        let text = self.open.last().map(|last| last.text.trim().to_owned()).unwrap_or_default();
        let open = std::mem::take(&mut self.open);
        if std::mem::take(&mut self.part) != Part::Crash {
            for failure in open {
                let failure = for_its_test(Logged { text: text.clone(), ..failure });
                log.add(Logged { text: tap::as_error(&failure.text), ..failure });
            }
        }
    }

    fn add_line(&mut self, line: &str) {
        let (Some(open), text) = (self.open.last_mut(), line.trim()) else { return };
        let is_inner_title = line.starts_with(TITLE_INDENT);
        // Until its colon, a heading goes on: a title may be blank, or have line breaks of its own.
        if self.part == Part::Title && !text.is_empty() && !is_inner_title && open.name.ends_with(':') {
            self.part = Part::Text;
            open.name.truncate(open.name[..open.name.len() - 1].trim_end().len());
        }
        if self.part == Part::Title {
            let joint = if is_inner_title { TITLE_SEPARATOR } else { " " };
            if !text.is_empty() && open.name.len() < MAX_TEXT_BYTES {
                open.name.extend([if open.name.is_empty() { "" } else { joint }, text]);
            }
        } else if let Some([file]) =
            groups(regex!(r#"^(?:This error originated in "|location: ')(.+?)(?:" test file|:\d+:\d+')"#), text)
        {
            open.file = Some(file.to_owned());
        } else if let Some([title]) = groups(regex!(r#"^The la\w+ test .*? (?:is|was) "(.*)"\. "#), text) {
            open.name = title.to_owned();
        } else if regex!("^failureType: '(subtestsFailed|cancelledByParent)'|^'test did not finish before its parent")
            .is_match(text)
        {
            self.open.clear();
        } else if open.text.len() < MAX_TEXT_BYTES {
            let line = if self.part == Part::Crash { line.strip_prefix('#').unwrap_or(line) } else { line };
            open.text.extend([line, "\n"]);
        }
    }

    /// Which package is being tested, and how; and the lines that end a failure's text.
    fn surroundings(&mut self, text: &str, log: &mut Log) -> bool {
        if let Some([index, count]) = groups(regex!(r"(?:--(?:test-)?shard[= ]|\bshard )(\d+)/(\d+)"), text) {
            log.note(format!("shard {index}/{count}"));
        }
        let package = groups(regex!(r"^> (\S+)@\d\S* \S|^RUN +v\S+ (.+)|^([@\w./-]+):test[\w:-]*$"), text);
        if let Some(package) = package.map(|any: [&str; 3]| any.concat()).or(nx_project(text).map(String::from)) {
            self.close(log);
            *self = Self::of(&package);
        } else if let Some([seed]) = groups(regex!(r#"^(?:Seed: +|R\w+ (?:tests )?with seed "?)(-?\d+)"#), text) {
            self.close(log);
            log.note(format!("seed {seed}"));
        } else if regex!(r"^(?:# )?Node\.js v\d").is_match(text) && self.part == Part::Crash {
            self.part = Part::Text;
            self.close(log);
        } else if regex!(r"^(?:# +)?\^+$").is_match(text) && self.open.is_empty() {
            self.begin(Subject::Stray, "", None, log);
            self.part = Part::Crash;
        } else if regex!(
            r"^(?:PASS\s.*\.[cm]?[jt]sx?\b|Test Suites:|Pending:|\d+ (?:passing|specs?,)|::(?:endgroup|error)|[ℹ#] tests \d)"
        )
        .is_match(text)
        {
            self.close(log);
            (self.file, self.section, self.is_tap) = Default::default();
        } else {
            return false;
        }
        true
    }

    fn jest_or_vitest(&mut self, text: &str, log: &mut Log) -> bool {
        // In colour a project has spaces for bars, and so has the label of a merged report, which follows it.
        let failed = regex!(
            r"^(?:FAIL\s+(?:\|([^|]+)\|\s+|([^\s>][^>]*?) {2,}|\[[^\]]+\]\s+)?(?:[^>]+ {2,})?|(?:::group::)?Errors thrown in )(.+?\.[cm]?[jt]sx?)(?::\d+){0,2}(?: > (.+)|( \[ .+ \])| \(.*\))?$"
        );
        if let Some([barred, spaced, file, name, again]) = groups(failed, text) {
            self.project = [barred, spaced].concat();
            let alike = if self.open.last().is_some_and(|it| it.text.is_empty()) {
                std::mem::take(&mut self.open)
            } else {
                Vec::new()
            };
            self.close(log);
            self.file = (name.is_empty() && again.is_empty()).then(|| file.to_owned());
            if self.file.is_none() {
                let subject = if name.is_empty() || self.section == Section::FailedSuites {
                    Subject::File
                } else {
                    Subject::Test
                };
                let name = self.without_attempts(name).replace(" > ", TITLE_SEPARATOR);
                self.begin(subject, &in_project(&self.project, &name), Some(file.to_owned()), log);
                self.open.splice(0..0, alike.into_iter().take(MAX_FAILURES));
            }
        } else if let Some(name) = text.strip_prefix("● ").map(str::trim) {
            self.close(log);
            let is_notice = regex!(
                "^(?:Console$|Cannot log after|process\\.exit called|(?:Validation|Deprecation) (?:Warning|Error))"
            )
            .is_match(name);
            if self.file.is_some() && !is_notice {
                let (subject, name) =
                    if name == "Test suite failed to run" { (Subject::File, "") } else { (Subject::Test, name) };
                self.begin(subject, &in_project(&self.project, name), self.file.clone(), log);
            }
        } else if text.starts_with('⎯') {
            self.close(log);
            if regex!("Unhandled (?:Rejection|Error) |Uncaught Exception").is_match(text) {
                self.begin(Subject::Stray, "", None, log);
            } else if text.contains(" Failed ") {
                self.section = if text.contains("Suites") { Section::FailedSuites } else { Section::Progress };
            }
        } else {
            return false;
        }
        true
    }

    /// A title may end in `(1st retry)` or `(2 times)` too. Where the log does not tell, the test's listing will.
    fn without_attempts<'a>(&mut self, name: &'a str) -> &'a str {
        let (bare, attempts) = split_attempts(name);
        if attempts.contains("initial run") && self.retried.len() < MAX_FAILURES {
            self.retried.insert(bare.to_owned());
        }
        if self.retried.contains(bare) { bare } else { name }
    }

    /// A failure's later attempts, and its attachments, are no part of its text.
    fn playwright(&mut self, text: &str, log: &mut Log) -> bool {
        let heading = regex!(r"^(\d+\) )?((\[[^\]]+\] › )?(.+?\.[cm]?[jt]sx?):\d+:\d+ › (.+?))(?: ─+)?$");
        match groups(heading, text) {
            // Nothing here tells a step from a title, so all of the heading is the name, unless the summary comes.
            Some([number, whole, _, file, _]) if !number.is_empty() => {
                self.begin(Subject::Test, whole, Some(file.to_owned()), log);
                self.section = Section::Progress;
            }
            Some([_, whole, project, _, name]) if self.section == Section::Summary => {
                let is_steps = |rest: &str| rest.is_empty() || rest.starts_with(TITLE_SEPARATOR);
                let is_it =
                    |it: &&mut Logged| it.package == self.package && it.name.strip_prefix(whole).is_some_and(is_steps);
                log.failures.iter_mut().find(is_it).into_iter().for_each(|it| it.name = format!("{project}{name}"));
            }
            _ if regex!(r"^\d+ (?:failed|flaky|interrupted)$").is_match(text) => {
                self.close(log);
                // Another runner's error may have such a line.
                if self.section == Section::Progress {
                    self.section = Section::Summary;
                }
            }
            _ if regex!(r"^(?:Retry|attachment) #\d+.* ─+$").is_match(text) => self.close(log),
            _ => {
                if self.section == Section::Summary && !text.is_empty() {
                    self.section = Section::Progress;
                }
                return false;
            }
        }
        true
    }

    /// Mocha and Jasmine.
    fn numbered(&mut self, line: &str, log: &mut Log) -> bool {
        let text = line.trim();
        // An error's own text may have a numbered list too.
        let heading = match self.section {
            Section::Failing(count) if self.listed < count => line.strip_prefix(&format!("  {}) ", self.listed + 1)),
            Section::Failures => line.strip_prefix(&format!("{}) ", self.listed + 1)),
            _ => None,
        };
        let failing = text.strip_suffix(" failing").and_then(|count| count.parse().ok()).map(Section::Failing);
        if let Some(section) = failing.or((text == "Failures:").then_some(Section::Failures)) {
            self.close(log);
            (self.section, self.listed) = (section, 0);
        } else if text.starts_with("Suite error: ") {
            self.begin(Subject::Stray, "", None, log);
        } else if let Some(name) = heading {
            self.begin(Subject::Test, name.trim(), None, log);
            self.listed += 1;
            self.part = if self.section == Section::Failures { Part::Text } else { Part::Title };
        } else {
            return false;
        }
        true
    }

    /// node:test's `spec` reporter, and its TAP.
    fn node(&mut self, line: &str, log: &mut Log) -> bool {
        let (text, depth) = (line.trim(), line.len() - line.trim_start().len());
        let late = regex!(
            r#"^[ℹ#] \w+: Test "(.*?)"(?: at (.+?):\d+:\d+)? generated asynchronous activity .*? the error "(.*)" and "#
        );
        if let Some([name, file, error]) = groups(late, text) {
            self.begin(Subject::Stray, name, (!file.is_empty()).then(|| file.to_owned()), log);
            self.add_line(error);
            self.close(log);
        } else if text == "..." && self.open.last().is_some_and(|open| open.text.contains(" code: '")) {
            // A diff has such lines too, but before the error's code.
            self.close(log);
        } else if line.starts_with("TAP version ") {
            self.is_tap = true;
        } else if text == "✖ failing tests:" {
            self.section = Section::FailingTests;
        } else if let Some([file]) = groups(regex!(r"^test at (.+):\d+:\d+$"), text) {
            self.close(log);
            self.file = Some(file.to_owned());
        } else if let Some([title]) = groups(regex!("^(?:▶|# Subtest:) (.*)"), text) {
            self.close(log);
            self.titles.retain(|(outer, _)| *outer < depth);
            self.titles.extend((self.titles.len() < MOST_TITLES).then(|| (depth, title.to_owned())));
        } else if let Some([title, is_todo]) = groups(regex!(r"^✖ (.*?)(?: \([\d.]+ms\))( # .*)?$"), text) {
            self.close(log);
            if self.section != Section::FailingTests && self.names.len() < MAX_FAILURES {
                self.names.insert(text.to_owned(), self.name_of(title, depth));
            } else if self.section == Section::FailingTests && is_todo.is_empty() {
                let (name, file) = (self.names.get(text).map_or(title, String::as_str).to_owned(), self.file.take());
                self.begin(Subject::Test, &name, file, log);
            }
        } else if let Some([not, title, directive]) =
            groups(regex!(r"^(not )?ok \d+ (?:- )?(.*?)( # (?i:todo|skip).*)?$"), text).filter(|_| self.is_tap)
        {
            self.close(log);
            if !not.is_empty() && directive.is_empty() {
                self.begin(Subject::Test, &self.name_of(title, depth), None, log);
            }
        } else {
            return false;
        }
        true
    }

    fn name_of(&self, title: &str, depth: usize) -> String {
        let outer = self.titles.iter().filter(|(outer, _)| *outer < depth).map(|(_, title)| title.as_str());
        Vec::from_iter(outer.chain([title])).join(TITLE_SEPARATOR)
    }
}

/// A runner may name a failure after its hook, its file, or nothing.
fn for_its_test(failure: Logged) -> Logged {
    let hook = regex!(r#"^(.*?)"(before|after) (each|all)" hook.*?(?: (?:for|in) "(.*)")?$"#);
    let (subject, name) = match groups(hook, &failure.name) {
        _ if failure.subject != Subject::Test => return failure,
        Some([suites, _, "each", title]) if !title.is_empty() => (Subject::Test, format!("{suites}{title}")),
        // That test may be in an inner suite.
        Some([_, "before", _, title]) if !title.is_empty() && failure.name.contains(" for \"") => {
            (Subject::Test, title.to_owned())
        }
        Some(_) => (Subject::File, failure.name.clone()),
        None if failure.name.ends_with("Uncaught error outside test suite") => (Subject::Stray, String::new()),
        None if is_script(&failure.name) && failure.text.contains("'test failed'") => (Subject::File, String::new()),
        None => return failure,
    };
    Logged { subject, name, ..failure }
}
