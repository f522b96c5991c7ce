use std::ffi::OsString;

use super::{Adapter, PRELOAD, Start, words};

pub const ADAPTER: Adapter = Adapter {
    hooks: &[(PRELOAD, "mocha.js"), (BOOT, "boot-cache.js")],
    stays_warm: false,
    forks: false,
    is_bound_to_files: false,
    loads_whole_suite: true,
    arguments,
};

const BOOT: &str = "boot.cjs";
const FLAGS: &[&str] = &["--reporter=dot", "--no-diff", "--no-bail", "--no-parallel", "--no-forbid-only"];

/// Mocha adds a command's files to those of its configuration, so the hook chooses among them from inside.
fn arguments(start: &Start) -> Vec<OsString> {
    let preload = vec!["--require".into(), start.preload()];
    let boot = vec!["--require".into(), start.folder.join(BOOT).into()];
    [boot, start.entry(), preload, words(&start.launch.args), words(FLAGS), words(&start.launch.specs)].concat()
}
