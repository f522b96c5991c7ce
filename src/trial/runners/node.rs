use std::ffi::OsString;

use super::{Adapter, PRELOAD, Start};

pub const ADAPTER: Adapter = Adapter {
    hooks: &[(PRELOAD, "node.js")],
    stays_warm: false,
    forks: false,
    is_bound_to_files: true,
    loads_whole_suite: false,
    arguments,
};

/// `node --test` starts a process like this one for each file.
fn arguments(start: &Start) -> Vec<OsString> {
    [vec!["--require".into(), start.preload()], start.entry(), start.paths()].concat()
}
