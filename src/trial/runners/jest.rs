use std::ffi::OsString;

use super::{Adapter, PRELOAD, Start, words};

pub const ADAPTER: Adapter = Adapter {
    hooks: &[(PRELOAD, "jest.js")],
    stays_warm: true,
    forks: false,
    is_bound_to_files: true,
    loads_whole_suite: false,
    arguments,
};

/// `--ci` keeps snapshots from being written.
const FLAGS: &[&str] = &[
    "--reporters=default",
    "--runInBand",
    "--ci",
    "--bail=0",
    "--coverage=false",
    "--watchAll=false",
    "--forceExit",
    "--passWithNoTests",
];

fn arguments(start: &Start) -> Vec<OsString> {
    let hooks = vec![
        "--testSequencer".into(),
        start.preload(),
        "--testResultsProcessor".into(),
        start.hooks.join("runners").join("jest-results.js").into(),
        "--runTestsByPath".into(),
    ];
    [start.entry(), words(&start.launch.args), words(FLAGS), hooks, start.paths()].concat()
}
