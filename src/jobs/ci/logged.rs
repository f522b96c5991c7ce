//! Turns what a runner printed into the tests to diagnose.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::{Case, in_this_checkout, stray};
use crate::jobs::log::{Logged, Subject, in_project};
use crate::model::{Error, Frame, Options, Selection, TITLE_SEPARATOR, shorten};
use crate::process::Host;
use crate::project;

/// For finding the test behind one stray error.
const SEARCH_TIME: Duration = Duration::from_secs(120);

pub fn cases_of(failures: &[Logged], options: &Options, deadline: Instant, host: &Host) -> Vec<Case> {
    let located = Vec::from_iter(failures.iter().map(|failure| (failure, file_of(failure, &options.selection))));
    // node:test fails a file for its stray error, and says no more than that.
    let strays =
        Vec::from_iter(located.iter().filter(|(it, _)| it.subject == Subject::Stray).map(|(_, file)| file.clone()));
    let is_explained = |failure: &Logged, file| failure.text.contains("'test failed'") && strays.contains(file);
    let (mut cases, mut seen) = (Vec::new(), HashSet::new());
    for (failure, file) in located.iter().filter(|(it, file)| it.subject != Subject::File || !is_explained(it, file)) {
        let error = shorten(
            failure.text.lines().map(str::trim).find(|it| !it.is_empty()).unwrap_or("no reason was given"),
            160,
        );
        let text = Some(failure.text.clone()).filter(|text| !text.is_empty());
        let case = Case { file: file.clone(), failure: text, has_failed: true, ..Case::named(&failure.name) };
        let undiagnosed = |name: &str, obstacle| Case {
            name: name.to_owned(),
            has_failed: false,
            obstacle: Some(obstacle),
            ..case.clone()
        };
        let case = match failure.subject {
            Subject::Test => {
                let project =
                    failure.file.as_ref().zip(file.as_ref()).and_then(|(printed, file)| project_before(printed, file));
                Case { name: in_project(project.unwrap_or_default(), &failure.name), ..case }
            }
            Subject::File => {
                let name =
                    if failure.name.is_empty() { failure.file.as_deref().unwrap_or("a file") } else { &failure.name };
                undiagnosed(name, format!("this is a file or hook that failed, not a test: {error}"))
            }
            Subject::Stray => {
                let max_time = SEARCH_TIME.min(deadline.saturating_duration_since(Instant::now()));
                let options = Options { max_time, ..options.clone() };
                match stray::origin(&failure.text, file.as_deref(), &failure.name, &options, host) {
                    Ok(Some(test)) => {
                        Case { name: test.name, file: Some(test.file), occurrence: Some(test.occurrence), ..case }
                    }
                    Err(Error::Failed(reason) | Error::Refused(reason)) => undiagnosed(&error, reason),
                    _ => undiagnosed(&error, "it came outside any test, and no test was seen to cause it.".to_owned()),
                }
            }
        };
        cases.extend(seen.insert((case.name.clone(), case.file.clone())).then_some(case));
    }
    cases
}

/// Without colour, Jest puts only a space between a project and a path. Both may hold more, so the real `file` decides.
fn project_before<'a>(printed: &'a str, file: &str) -> Option<&'a str> {
    let is_its_end = |path: &str| {
        let path = path.replace('\\', "/");
        format!("/{file}").ends_with(&format!("/{}", path.trim_start_matches("../").trim_start_matches("./")))
    };
    let mut splits = printed.match_indices(' ').map(|(at, _)| (&printed[..at], &printed[at + 1..]));
    splits.find(|(_, path)| is_its_end(path)).filter(|_| !is_its_end(printed)).map(|(project, _)| project)
}

/// Mocha and Jasmine name no file, but the stack may pass through the one that has the test's title.
fn file_of(failure: &Logged, selection: &Selection) -> Option<String> {
    let locate = |path: &str| {
        let in_package = failure.package.as_deref().and_then(|package| project::locate_in(package, path, selection));
        in_package.or_else(|| in_this_checkout(path, selection))
    };
    let title = failure.name.rsplit(TITLE_SEPARATOR).next()?;
    // Titles may be joined by spaces alone.
    let ending = title.rmatch_indices(' ').nth(1).map_or(title, |(at, _)| &title[at + 1..]);
    let root = project::root(&selection.cwd);
    let declares_it = |file: &String| match failure.subject {
        Subject::Test => project::read_text(&root.join(file)).is_some_and(|text| text.contains(ending)),
        _ => project::is_named_like_a_test(file),
    };
    match &failure.file {
        Some(file) => locate(file),
        None => Frame::all_own(&failure.text).filter_map(|frame| locate(frame.path)).find(declares_it),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_found_in_its_package_and_never_outside_the_project() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("shop");
        for (file, text) in [
            ("shop/packages/web/package.json", r#"{"name":"@shop/web"}"#),
            ("shop/packages/api/package.json", r#"{"name":"@shop/api"}"#),
            ("shop/packages/web/test/a.test.js", "it('pays twice')"),
            ("shop/packages/api/test/a.test.js", ""),
            ("shop/packages/web/test/helper.js", ""),
            ("outside.test.js", ""),
        ] {
            std::fs::create_dir_all(folder.path().join(file).parent().unwrap()).unwrap();
            std::fs::write(folder.path().join(file), text).unwrap();
        }
        let found = |file: Option<&str>, package: &str, text: &str| {
            let (file, package) = (file.map(String::from), Some(package.to_owned()));
            let failure =
                Logged { name: "cart pays twice".into(), file, package, text: text.into(), ..Logged::default() };
            file_of(&failure, &Selection { cwd: root.clone(), ..Selection::default() })
        };
        let web = Some("packages/web/test/a.test.js".to_owned());
        for package in ["@shop/web", "packages/web", "web", "/home/runner/shop/packages/web"] {
            assert_eq!(found(Some("test/a.test.js"), package, ""), web, "{package}");
        }
        assert_eq!(found(Some("unit test/a.test.js"), "web", ""), web);
        assert_eq!(found(None, "web", "  at x (test/helper.js:1:1)\n  at y (test/a.test.js:1:1)"), web);
        assert_eq!(found(Some("../outside.test.js"), "web", ""), None);
    }

    #[test]
    fn a_project_is_what_comes_before_the_files_path() {
        let project = |printed| project_before(printed, "web/my tests/a.test.js");
        assert_eq!(["my tests/a.test.js", "/ci/my shop/web/my tests/a.test.js"].map(project), [None, None]);
        assert_eq!(project("@shop/web app my tests\\a.test.js"), Some("@shop/web app"));
        assert_eq!(project("unit ./a.test.js"), Some("unit"));
    }
}
