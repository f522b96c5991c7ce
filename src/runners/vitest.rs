use std::process::Command;

use super::{Candidate, Idioms, Isolation, Launch, Npm, Profile, Start, Table, Workers};
use crate::model::Runner;

pub const PROFILE: Profile = Profile {
    runner: Runner::Vitest,
    name: "Vitest",
    npm: Some(Npm { package: "vitest", aliases: "", tested: 1..=5, config: "vitest.config." }),
    programs: "vitest",
    module: "vitest",
    is_module_borrowed: false,
    command: &["vitest", "run"],
    flags: FLAGS,
    selects,
    hook: "runners/vitest.js",
    start,
    isolation: Isolation::Child,
    workers: Workers {
        configs: "vitest.config.ts vitest.config.js vitest.config.mts vitest.config.mjs vitest.config.cts vitest.config.cjs \
            vite.config.ts vite.config.js vite.config.mts vite.config.mjs vite.config.cts vite.config.cjs",
        on: None,
        off: "fileParallelism=false maxWorkers=1 maxThreads=1 maxForks=1 singleThread=true singleFork=true threads=false",
        // The second counts the files that have run.
        second: &[("VITEST_POOL_ID", "2"), ("VITEST_WORKER_ID", "1002")],
    },
    has_subtests: false,
    timeouts: &["Test timed out in ", "Hook timed out in ", "Timed out in wait", "Matcher did not succeed in "],
    idioms: Idioms {
        fake_clock: "vi.useFakeTimers({ now })",
        fake_timers: "vi.useFakeTimers()",
        mock_random: "vi.spyOn(Math, 'random').mockReturnValue(0.5)",
        poll: "vi.waitFor or expect.poll",
        wait_for: Some("vi.waitFor"),
        mocks: "vi",
    },
};

const FLAGS: Table = Table {
    switches: "allowonly cache clearscreen color coverage dangerouslyignoreunhandlederrors detectasyncleaks \
        disableconsoleintercept dom expandsnapshotdiff fileparallelism globals hideskippedtests includetasklocation \
        isolate logheapusage open passwithnotests printconsoletrace run silent standalone stricttags typecheck ui update u \
        watch w coverage.enabled coverage.all coverage.clean sequence.shuffle sequence.shuffle.files \
        sequence.shuffle.tests sequence.concurrent typecheck.enabled typecheck.only browser.enabled browser.headless \
        lastfailed sincelastrun fsmodulecache injectcjsglobals sharedviteserver clearcache expect expect.requireassertions \
        expect.poll diff.expand diff.includechangecounts diff.omitannotationlines diff.printbasicprototype \
        experimental.vitemodulerunner experimental.nodeloader experimental.tracetimeline experimental.recorddependencies \
        experimental.preparse experimental.importdurations experimental.importdurations.failondanger \
        experimental.importdurations.thresholds experimental.diagnostics* api.strictport api.allowexec api.allowwrite \
        coverage.cleanonrerun coverage.reportonfailure coverage.allowexternal coverage.skipfull coverage.thresholds.100 \
        coverage.excludeafterremap coverage.autoattachsubprocess typecheck.allowjs typecheck.ignoresourceerrors \
        typecheck.build browser.ui browser.dependencysourcemaps browser.trackunhandlederrors browser.importmapmocks \
        browser.traceview browser.traceview.enabled browser.traceview.recordcanvas browser.traceview.inlineimages \
        browser.traceview.ariasnapshot browser.locators.exact",
    choices: "silent=passed-only update=new update=all update=none u=new u=all u=none",
    dropped: "api bail changed clearscreen color coverage fileparallelism hideskippedtests inspect* logheapusage \
        maxworkers minworkers open outputfile passwithnotests reporter reporters retry run sequence.seed sequence.shuffle \
        shard standalone typecheck ui update u watch w lastfailed sincelastrun repeats clearcache listtags mergereports",
    subcommands: "run watch dev related",
    other_jobs: "bench list init typecheck",
    browser: Some("--browser"),
    ..Table::EMPTY
};

fn selects(launch: &Launch, candidate: &Candidate) -> Option<bool> {
    candidate.is_selected_by(launch, |spec| candidate.file.to_lowercase().contains(&spec.to_lowercase()))
}

/// The hook drives Vitest's Node API, so it stands in for Vitest's own script.
fn start(start: &Start, node: &mut Command) -> std::io::Result<()> {
    node.args(&start.launch.node_args).arg(start.hook()?).args(&start.launch.args);
    Ok(())
}
