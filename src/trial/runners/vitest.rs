use std::ffi::OsString;

use super::{Adapter, PRELOAD, Start, words};

pub const ADAPTER: Adapter = Adapter {
    hooks: &[(PRELOAD, "vitest.js")],
    stays_warm: true,
    forks: true,
    is_bound_to_files: false,
    loads_whole_suite: false,
    arguments,
};

/// The hook drives Vitest's Node API, so it stands in for Vitest's own script.
fn arguments(start: &Start) -> Vec<OsString> {
    [words(&start.launch.node_args), vec![start.preload()], words(&start.launch.args)].concat()
}
