//! Finds the test that started the work whose error failed no test.

use crate::diagnose::{LINGER_MS, OUTLIVING_MS, Trial, Trials};
use crate::model::{Delay, DelayKind, Frame, ListedTest, Options, Pace, Result, Setting, Source, TestId, Trace};
use crate::process::Host;
use crate::project::{self, Pattern};
use crate::trial::{Expect, ProjectTrials, tests_in};

/// `file` is the test file that was running, and `blamed` the test that was, where the runner says.
pub fn origin(error: &str, file: Option<&str>, blamed: &str, options: &Options, host: &Host) -> Result<Option<TestId>> {
    let root = project::root(&options.selection.cwd);
    let sources = Frame::all_own(error).filter_map(|frame| super::in_this_checkout(frame.path, &options.selection));
    let files =
        file.map_or_else(|| project::tests_that_use(&Vec::from_iter(sources), root), |file| vec![file.to_owned()]);
    let mut fallback = None;
    for file in &files {
        let mut tests = tests_in(&root.join(file), options, host)?;
        let is_blamed = |test: &TestId| !blamed.is_empty() && Pattern::new(blamed).names(&test.name, &test.file);
        // Work that outlives a file is most often its last test's.
        tests.reverse();
        tests.sort_by_key(|test| !is_blamed(test));
        fallback = fallback.or(tests.first().filter(|test| is_blamed(test)).cloned());
        if let Some(test) = first_to_throw(error, &tests, options, host)? {
            return Ok(Some(test));
        }
    }
    Ok(fallback)
}

fn first_to_throw(error: &str, tests: &[TestId], options: &Options, host: &Host) -> Result<Option<TestId>> {
    let Some(first) = tests.first() else { return Ok(None) };
    let options = crate::jobs::watch::options_for(first, options);
    let mut trials = ProjectTrials::open(&first.name, &options, host, Expect::Many)?;
    for test in tests {
        trials.resolved.target = ListedTest { id: test.clone(), line: None, skipped: false };
        let trace = trials.run(&Trial::probe(Setting::default()))?.trace;
        let own_pace = (!trace.leftovers.is_empty()).then_some(None);
        for pace in own_pace.into_iter().chain(all_late(&trace).map(Some)) {
            let outcome = trials.run(&Setting { pace, linger: Some(LINGER_MS), ..Setting::default() }.into())?;
            if outcome.status.failure().is_some_and(|thrown| thrown.is_described_by(error)) {
                return Ok(Some(test.clone()));
            }
        }
    }
    Ok(None)
}

/// Any operation that the test does not wait for then outlives it. Each site's last call is enough.
fn all_late(trace: &Trace) -> Option<Pace> {
    let operations = trace.sites.iter().filter(|site| site.source == Source::Operation);
    let lasts = operations.filter_map(|site| trace.moments.iter().rfind(|it| !it.is_end && it.call.site() == site.id));
    Pace::of(
        false,
        lasts.map(|moment| Delay { kind: DelayKind::Late, call: moment.call.clone(), ms: OUTLIVING_MS }).collect(),
    )
}
