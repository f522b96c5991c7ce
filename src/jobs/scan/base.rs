//! Finds a test on a branch's base, and runs it there.

use std::path::PathBuf;
use std::time::Instant;

use serde_json::Value;

use crate::diagnose::origin::OnBase;
use crate::diagnose::{Status, Trials};
use crate::jobs::watch::{Aim, diagnose_found};
use crate::model::{Context, Diagnosis, Error, Options, Result, Selection, Setting, TITLE_SEPARATOR, TestId, relative};
use crate::process::{self, Host};
use crate::project::{self, BaseCopy, Changes, Manager};
use crate::trial::{Expect, ProjectTrials, run_command, tests_in};

pub struct Base<'a> {
    changes: &'a Changes,
    host: &'a Host,
    /// Made for the first finding that needs it.
    copy: Option<BaseCopy>,
}

impl<'a> Base<'a> {
    pub fn new(changes: &'a Changes, host: &'a Host) -> Self {
        Self { changes, host, copy: None }
    }

    pub fn has_run(&self) -> bool {
        self.copy.is_some()
    }

    /// None if the base has no such test. `source` is its file, or what that was compiled from.
    pub fn ask<T>(
        &mut self,
        own: &TestId,
        source: &str,
        aim: Aim,
        options: &Options,
        question: impl FnOnce(&mut dyn OnBase) -> Result<T>,
    ) -> Result<Option<T>> {
        let files = self.changes.former_files(own, source)?;
        if files.is_empty() {
            return Ok(None);
        }
        let root = self.root(Instant::now() + options.max_time)?;
        let cwd = root.join(relative(&options.selection.cwd, &self.changes.root));
        let selection = Selection {
            cwd: if cwd.is_dir() { cwd } else { root.clone() },
            file: None,
            occurrence: None,
            ..options.selection.clone()
        };
        let on_base = Options { selection, ..options.clone() };
        let Some((file, test)) = self.find(own, source, &files, &on_base, options)? else { return Ok(None) };
        let selection =
            Selection { file: Some(root.join(file)), occurrence: Some(test.occurrence), ..on_base.selection };
        let on_base = Options { selection, ..on_base };
        let mut renames = Vec::from_iter(self.changes.renames.iter().map(|(new, old)| (new.clone(), old.clone())));
        renames.push((own.file.clone(), test.file));
        let trials = Some(ProjectTrials::open(&test.name, &on_base, self.host, Expect::Many)?);
        question(&mut Former { trials, renames, aim, options: &on_base }).map(Some)
    }

    fn root(&mut self, deadline: Instant) -> Result<PathBuf> {
        let copy = self.copy.take().map_or_else(|| copy(self.changes, self.host, deadline), Ok)?;
        Ok(self.copy.insert(copy).root.clone())
    }

    /// By its name in one of `files`, or else as the test that its own file has lost in its place.
    fn find(
        &self,
        test: &TestId,
        source: &str,
        files: &[String],
        on_base: &Options,
        on_branch: &Options,
    ) -> Result<Option<(String, TestId)>> {
        let list = |file: &str, options: &Options| {
            let path = project::root(&options.selection.cwd).join(file);
            let selection = Selection { file: None, occurrence: None, ..options.selection.clone() };
            tests_in(&path, &Options { selection, ..options.clone() }, self.host)
        };
        let mut first = None;
        for file in files {
            let tests = list(file, on_base)?;
            if let Some(same) = tests.iter().find(|it| is_namesake(it, test)) {
                return Ok(Some((file.clone(), same.clone())));
            }
            first.get_or_insert((file.clone(), tests));
        }
        let Some((file, old)) = first else { return Ok(None) };
        Ok(retitled(test, &list(source, on_branch)?, &old).map(|it| (file, it)))
    }
}

fn copy(changes: &Changes, host: &Host, deadline: Instant) -> Result<BaseCopy> {
    let copy = BaseCopy::of(changes, &|| host.cancel.is_requested() || Instant::now() >= deadline)?;
    for folder in &copy.to_install {
        let line = Manager::of(folder).install_without_scripts();
        let mut command = process::shell(&line);
        // Plug'n'Play refuses a package that both the copy and the checkout, where our hooks are, lay claim to.
        command.current_dir(folder).env("YARN_ENABLE_GLOBAL_CACHE", "false");
        run_command(&mut command, host, deadline)
            .context(format_args!("the base needs packages of its own, from `{line}`"))?;
    }
    Ok(copy)
}

fn is_namesake(one: &TestId, other: &TestId) -> bool {
    (&one.name, one.occurrence) == (&other.name, other.occurrence)
}

/// The one that has lost the same title, in a suite of another name. Or else, where a file has lost as many names as it
/// has gained, they are taken for the same tests, in order.
fn retitled(test: &TestId, new: &[TestId], old: &[TestId]) -> Option<TestId> {
    let only_in = |own: &[TestId], other: &[TestId]| {
        Vec::from_iter(own.iter().filter(|it| !other.iter().any(|other| is_namesake(it, other))).cloned())
    };
    let (gained, lost) = (only_in(new, old), only_in(old, new));
    let has_its_title =
        |it: &&TestId| it.name.rsplit(TITLE_SEPARATOR).next() == test.name.rsplit(TITLE_SEPARATOR).next();
    let by_title =
        lost.iter().filter(has_its_title).nth(gained.iter().filter(has_its_title).position(|it| it == test)?);
    by_title.or(lost.get(gained.iter().position(|it| it == test)?).filter(|_| gained.len() == lost.len())).cloned()
}

struct Former<'a> {
    trials: Option<ProjectTrials<'a>>,
    /// Each file's name on the branch, and on the base.
    renames: Vec<(String, String)>,
    aim: Aim<'a>,
    options: &'a Options,
}

impl OnBase for Former<'_> {
    fn run(&mut self, setting: &Setting) -> Result<Status> {
        let mut json = serde_json::to_value(setting).context("cannot write JSON")?;
        rename_in(&mut json, &self.renames);
        let setting: Setting = serde_json::from_value(json).context("cannot read JSON")?;
        Ok(self.trials.as_mut().ok_or(Error::Interrupted)?.run(&setting.into())?.status)
    }

    fn diagnose(&mut self) -> Result<Diagnosis> {
        diagnose_found(self.trials.take().ok_or(Error::Interrupted)?, self.aim, self.options, &|_| ())
    }
}

/// A setting names files as those of tests, and within the names of calls.
fn rename_in(json: &mut Value, renames: &[(String, String)]) {
    match json {
        Value::String(text) => {
            if let Some((new, old)) = renames.iter().find(|(new, _)| text == new || text.contains(&format!("@{new}#")))
            {
                *text = text.replace(new, old);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|it| rename_in(it, renames)),
        Value::Object(keys) => keys.values_mut().for_each(|it| rename_in(it, renames)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_title_is_followed_but_a_new_test_is_not() {
        let ids = |names: &str| {
            Vec::from_iter(names.split(' ').map(|name| TestId {
                name: name.into(),
                file: "a.js".into(),
                occurrence: 0,
            }))
        };
        let former = |new: &str| retitled(&ids("x")[0], &ids(new), &ids("a b c")).map(|it| it.name);
        assert_eq!(
            ["a x c", "y b x", "a b c x", "a x y c"].map(former),
            [Some("b".into()), Some("c".into()), None, None]
        );
    }

    #[test]
    fn a_suite_of_another_name_is_followed_beside_a_new_test() {
        let id = |name: &str| TestId { name: name.into(), file: "a.js".into(), occurrence: 0 };
        let new = ["Cart › empties", "Cart › adds"].map(id);
        assert_eq!(new.each_ref().map(|it| retitled(it, &new, &[id("cart › adds")])), [None, Some(id("cart › adds"))]);
    }

    #[test]
    fn a_setting_gets_the_bases_names_for_its_files() {
        let mut json =
            serde_json::json!({ "call": "setTimeout@b.js#1.2", "tests": [{ "file": "b.js" }, { "file": "ab.js" }] });
        rename_in(&mut json, &[("b.js".into(), "old/b.js".into())]);
        assert_eq!(
            json.to_string(),
            r#"{"call":"setTimeout@old/b.js#1.2","tests":[{"file":"old/b.js"},{"file":"ab.js"}]}"#
        );
    }
}
