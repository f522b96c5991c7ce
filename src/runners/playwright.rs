use std::process::Command;

use super::{Idioms, Isolation, Npm, Profile, Start, Table, Workers, jest};
use crate::model::Runner;

pub const PROFILE: Profile = Profile {
    runner: Runner::Playwright,
    name: "Playwright",
    npm: Some(Npm { package: "@playwright/test", aliases: "playwright", tested: 1..=1, config: "playwright.config." }),
    programs: "playwright",
    module: "@playwright/test playwright/test",
    is_module_borrowed: true,
    command: &["playwright", "test"],
    flags: Table {
        switches: "failonflakytests forbidonly fullyparallel headed ignoresnapshots lastfailed list nodeps passwithnotests \
            quiet ui x",
        lists: "project",
        dropped: "addreporter debug failonflakytests forbidonly globaltimeout headed lastfailed* maxfailures onlychanged \
            output passwithnotests quiet repeateach reporter retries shard shuffle trace ui* updatesnapshots u \
            updatesourcemethod workers j x list",
        subcommands: "test",
        other_jobs: "install* uninstall show* merge-reports codegen open clear-cache screenshot pdf run-server",
        ..Table::EMPTY
    },
    // As for Jest, a selector is a regular expression.
    selects: jest::selects,
    hook: "runners/playwright.js",
    start,
    isolation: Isolation::Staged,
    workers: Workers {
        configs: "playwright.config.ts playwright.config.js playwright.config.mts playwright.config.mjs \
            playwright.config.cts playwright.config.cjs",
        on: None,
        off: "workers=1 j=1",
        second: &[],
    },
    has_subtests: false,
    timeouts: &["Test timeout of "],
    idioms: Idioms {
        fake_clock: "page.clock",
        fake_timers: "page.clock",
        mock_random: "page.addInitScript(() => { Math.random = () => 0.5; })",
        poll: "expect.poll or a web-first assertion",
        wait_for: None,
        mocks: "page",
    },
};

fn start(start: &Start, node: &mut Command) -> std::io::Result<()> {
    let (hook, args) = (start.hook()?, &start.launch.args);
    node.arg("--require").arg(&hook).args(&start.launch.node_args).args(&start.launch.entry).arg("test");
    // Before the options, since `--project` takes every word that follows it.
    node.args(start.files.iter().map(|file| format!("/{}$", regex::escape(file))));
    // Playwright empties its output folder, which may hold the user's traces.
    node.arg("--output").arg(std::path::Path::new(&hook).with_file_name("output"));
    node.args([
        "--workers=1",
        "--retries=0",
        "--repeat-each=1",
        "--max-failures=0",
        "--global-timeout=0",
        "--trace=off",
    ]);
    node.args(["--pass-with-no-tests", "--reporter=dot"]).args(args);
    node.env("PW_TEST_REPORTER", start.hooks.join("runners/playwright/reporter.js"));
    Ok(())
}
