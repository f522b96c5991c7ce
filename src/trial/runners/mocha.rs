use std::ffi::OsString;

use super::{Adapter, Start, words};

pub const ADAPTER: Adapter =
    Adapter { hook: "mocha.js", stays_warm: false, is_bound_to_files: false, files_share_a_process: true, arguments };

const FLAGS: &[&str] = &["--reporter=dot", "--no-bail", "--no-parallel", "--no-watch", "--no-forbid-only"];

/// Mocha adds a command's files to those of its configuration, so the hook chooses among them from inside.
fn arguments(start: &Start) -> Vec<OsString> {
    let preload = vec!["--require".into(), start.preload.into()];
    [start.entry(), preload, words(&start.launch.args), words(FLAGS), words(&start.launch.specs)].concat()
}
