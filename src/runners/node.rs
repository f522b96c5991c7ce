use std::process::Command;

use super::{Idioms, Isolation, Profile, Start, Table, Workers};
use crate::model::Runner;

pub const PROFILE: Profile = Profile {
    runner: Runner::Node,
    name: "node:test",
    npm: None,
    programs: "",
    module: "node:test",
    is_module_borrowed: true,
    command: &["node", "--test"],
    flags: Table::EMPTY,
    selects: |launch, candidate| candidate.is_selected_by(launch, candidate.matches_glob),
    hook: "runners/node.js",
    start,
    isolation: Isolation::FileProcess,
    workers: Workers { configs: "", on: None, off: "", second: &[("NODE_TEST_WORKER_ID", "2")] },
    has_subtests: true,
    timeouts: &["test timed out after ", "waitFor() timed out"],
    idioms: Idioms {
        fake_clock: "t.mock.timers.enable({ now })",
        fake_timers: "t.mock.timers.enable()",
        mock_random: "t.mock.method(Math, 'random', () => 0.5)",
        poll: "a loop around the assertion",
        wait_for: None,
        mocks: "mock",
    },
};

/// `node --test` starts a process like this one for each file.
fn start(start: &Start, node: &mut Command) -> std::io::Result<()> {
    node.arg("--require").arg(start.hook()?).args(&start.launch.node_args).args(start.paths());
    // Such a child leaves the global set-up to its parent, which a trial does not have.
    if !start.launch.node_args.iter().any(|arg| arg.starts_with("--test-global-setup")) {
        node.env("NODE_TEST_CONTEXT", "child");
    }
    Ok(())
}
