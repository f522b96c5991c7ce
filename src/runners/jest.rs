use std::process::Command;

use regex::RegexBuilder;

use super::{Candidate, Idioms, Isolation, Launch, Npm, Profile, Start, Table, Workers};
use crate::model::Runner;

pub const PROFILE: Profile = Profile {
    runner: Runner::Jest,
    name: "Jest",
    npm: Some(Npm { package: "jest", aliases: "jest-cli", tested: 24..=30, config: "jest.config." }),
    programs: "jest",
    module: "@jest/globals",
    is_module_borrowed: false,
    command: &["jest"],
    flags: FLAGS,
    selects,
    hook: "runners/jest.js",
    start,
    isolation: Isolation::Sandbox,
    workers: Workers {
        configs: "jest.config.ts jest.config.js jest.config.mts jest.config.mjs jest.config.cts jest.config.cjs jest.config.json",
        on: None,
        off: "runInBand=true i=true maxWorkers=1 w=1 detectOpenHandles=true",
        second: &[("JEST_WORKER_ID", "2")],
    },
    has_subtests: false,
    timeouts: &["Exceeded timeout of ", "Async callback was not invoked within"],
    idioms: Idioms {
        fake_clock: "jest.useFakeTimers({ now })",
        fake_timers: "jest.useFakeTimers()",
        mock_random: "jest.spyOn(Math, 'random').mockReturnValue(0.5)",
        poll: "a loop around the assertion",
        wait_for: None,
        mocks: "jest",
    },
};

const FLAGS: Table = Table {
    switches: "all automock cache changedfileswithancestor ci clearcache clearmocks collectcoverage collecttests color \
        colors coverage debug detectleaks detectopenhandles errorondeprecated expand e findrelatedtests forceexit \
        injectglobals json lastcommit listtests logheapusage nostacktrace notify onlychanged o onlyfailures f \
        passwithnotests randomize resetmocks resetmodules restoremocks runinband i runtestsbypath showconfig showseed \
        silent skipfilter testlocationinresults updatesnapshot u usestderr verbose waitforunhandledrejections watch \
        watchall watchman workerthreads",
    lists: "coveragepathignorepatterns coveragereporters ignoreprojects moduledirectories modulefileextensions \
        modulepathignorepatterns modulepaths projects reporters roots selectprojects setupfiles setupfilesafterenv \
        snapshotserializers testmatch testpathignorepatterns testpathpattern testpathpatterns testregex \
        transformignorepatterns unmockedmodulepathpatterns watchpathignorepatterns",
    dropped: "all bail b changed* ci collectcoverage* color colors coverage* debug detectopenhandles findrelatedtests \
        forceexit json lastcommit logheapusage maxworkers w notify* onlychanged o onlyfailures f outputfile \
        passwithnotests randomize reporters runinband i runtestsbypath seed shard showseed testfailureexitcode \
        testresultsprocessor testsequencer updatesnapshot u verbose watch watchall \
        watchpathignorepatterns workeridlememorylimit workerthreads",
    selectors: "testpathpattern testpathpatterns",
    ..Table::EMPTY
};

pub(super) fn selects(launch: &Launch, candidate: &Candidate) -> Option<bool> {
    candidate.is_selected_by(launch, |spec| {
        let regex = RegexBuilder::new(spec).case_insensitive(true).build();
        regex.is_ok_and(|regex| regex.is_match(&format!("/{}", candidate.file)))
    })
}

fn start(start: &Start, node: &mut Command) -> std::io::Result<()> {
    node.args(&start.launch.node_args).args(&start.launch.entry).args(&start.launch.args);
    // `--ci` keeps snapshots from being written.
    node.args(["--reporters=default", "--runInBand", "--ci", "--bail=0", "--coverage=false", "--watchAll=false"]);
    node.args(["--forceExit", "--passWithNoTests", "--testSequencer"]).arg(start.hook()?);
    node.arg("--testResultsProcessor").arg(start.hooks.join("runners/jest/results.js"));
    node.arg("--runTestsByPath").args(start.paths());
    Ok(())
}
