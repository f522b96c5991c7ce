use std::process::Command;

use super::{Idioms, Isolation, Npm, Profile, Start, Table, Workers};
use crate::model::Runner;

pub const PROFILE: Profile = Profile {
    runner: Runner::Jasmine,
    name: "Jasmine",
    npm: Some(Npm { package: "jasmine", aliases: "", tested: 2..=7, config: "jasmine.json" }),
    programs: "jasmine",
    module: "jasmine",
    is_module_borrowed: true,
    command: &["jasmine"],
    flags: Table {
        switches: "color failfast verbose listnotapplicable",
        dropped: "color failfast parallel random reporter seed verbose",
        other_jobs: "init examples enumerate help version",
        ..Table::EMPTY
    },
    selects: |launch, candidate| candidate.is_selected_by(launch, candidate.matches_glob),
    hook: "runners/jasmine.js",
    start,
    isolation: Isolation::SuiteProcess,
    workers: Workers { configs: "", on: Some("parallel=*"), off: "parallel=1", second: &[] },
    has_subtests: false,
    timeouts: &["Timeout - Async "],
    idioms: Idioms {
        fake_clock: "jasmine.clock().install().mockDate(now)",
        fake_timers: "jasmine.clock().install()",
        mock_random: "spyOn(Math, 'random').and.returnValue(0.5)",
        poll: "a loop around the assertion",
        wait_for: None,
        mocks: "jasmine",
    },
};

fn start(start: &Start, node: &mut Command) -> std::io::Result<()> {
    if !start.launch.wrapper.is_empty() {
        return start.wrapper(node);
    }
    node.arg("--require").arg(start.hook()?).args(&start.launch.node_args).args(&start.launch.entry);
    node.args(&start.launch.args).args(&start.launch.specs);
    Ok(())
}
