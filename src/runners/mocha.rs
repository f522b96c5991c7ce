use std::process::Command;

use super::flags::Sorted;
use super::{Candidate, Idioms, Isolation, Launch, Npm, Profile, Start, Table, Workers, flags};
use crate::model::Runner;

pub const PROFILE: Profile = Profile {
    runner: Runner::Mocha,
    name: "Mocha",
    npm: Some(Npm { package: "mocha", aliases: "", tested: 2..=12, config: ".mocharc." }),
    programs: "mocha _mocha",
    module: "mocha",
    is_module_borrowed: true,
    command: &["mocha"],
    flags: FLAGS,
    selects,
    hook: "runners/mocha.js",
    start,
    isolation: Isolation::SuiteProcess,
    workers: Workers {
        configs: CONFIGS,
        on: Some("parallel=true p=true"),
        off: "jobs=0 jobs=1 j=0 j=1",
        second: &[("MOCHA_WORKER_ID", "2")],
    },
    has_subtests: false,
    timeouts: &["ms exceeded"],
    idioms: Idioms {
        fake_clock: "sinon.useFakeTimers({ now })",
        fake_timers: "sinon.useFakeTimers()",
        mock_random: "sinon.stub(Math, 'random').returns(0.5)",
        poll: "a loop around the assertion",
        wait_for: None,
        mocks: "sinon",
    },
};

const FLAGS: Table = Table {
    switches: "allowuncaught asynconly A bail b checkleaks color colors c C delay diff dryrun exit failhookaffectedtests \
        failzero forbidonly forbidpending fulltrace growl G inlinediffs invert i parallel p passonfailingtestsuite \
        posixexitcodes recursive sort S watch w paths typecheck listinterfaces listreporters",
    dropped: "bail b color colors c C failzero forbidonly forbidpending growl G inspect* jobs j \
        parallel p reporter R reporteroption reporteroptions O retries watch* w listinterfaces listreporters",
    selectors: "spec",
    ..Table::EMPTY
};

const CONFIGS: &str = ".mocharc.cjs .mocharc.js .mocharc.mjs .mocharc.yaml .mocharc.yml .mocharc.jsonc .mocharc.json";

/// Before Mocha 8, the words in a file go before those of the command.
fn with_opts_file(launch: &Launch) -> Launch {
    let file = launch.cwd.join(flags::values(&launch.args, "--opts").next().unwrap_or("test/mocha.opts"));
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let words = text.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).map(String::from);
    let Sorted { options, selectors } = FLAGS.sort(&Vec::from_iter(words));
    let specs = selectors.into_iter().chain(launch.specs.clone()).collect();
    Launch { args: [options, launch.args.clone()].concat(), specs, ..launch.clone() }
}

/// Its configuration adds to the command's specs. Each is a file, with or without its extension, a folder or a glob.
fn selects(launch: &Launch, candidate: &Candidate) -> Option<bool> {
    let launch = &with_opts_file(launch);
    let configs = flags::values(&launch.args, "--config").next().unwrap_or(CONFIGS);
    let values = |key: &str| -> Vec<String> {
        let flag = format!("--{key}");
        flags::values(&launch.args, &flag).map(String::from).chain((candidate.setting)(configs, key)).collect()
    };
    let or_else =
        |values: Vec<String>, default: &str| if values.is_empty() { vec![default.to_owned()] } else { values };
    let specs = or_else([values("spec"), launch.specs.clone()].concat(), "test");
    let extensions = or_else(values("extension"), "js,cjs,mjs").join(",");
    let is_recursive =
        launch.args.iter().any(|arg| arg == "--recursive") || (candidate.setting)(configs, "recursive") == ["true"];
    let name = candidate.file.rsplit('/').next().unwrap_or_default();
    let ending =
        extensions.split(',').map(|it| format!(".{}", it.trim_start_matches('.'))).find(|it| name.ends_with(it));
    let stands_for = |spec: &String| match &ending {
        Some(_) if launch.cwd.join(spec).is_dir() => {
            (candidate.is_under)(&if is_recursive { spec.clone() } else { format!("{spec}/{name}") })
        }
        Some(ending) if (candidate.matches_glob)(&format!("{spec}{ending}")) => true,
        _ => (candidate.matches_glob)(spec),
    };
    let is_ignored = [values("ignore"), values("exclude")].concat().iter().any(|glob| (candidate.matches_glob)(glob));
    Some(specs.iter().any(stands_for) && !is_ignored)
}

/// Mocha adds a command's files to those of its configuration, so the hook chooses among them from inside.
fn start(start: &Start, node: &mut Command) -> std::io::Result<()> {
    let Launch { node_args, entry, args, specs, major, .. } = start.launch;
    if !start.launch.wrapper.is_empty() {
        return start.wrapper(node);
    }
    if major.is_some_and(|major| major < 6) {
        // Its program starts another, which gets none of Node's flags, and `mocha.opts` goes before the command's.
        let inherited = start.launch.variable("NODE_OPTIONS").unwrap_or_default();
        node.env(
            "NODE_OPTIONS",
            format!("--require {} {inherited}", serde_json::to_string(&*start.hook()?.to_string_lossy())?),
        );
        node.args(node_args).args(entry);
        node.args(flags::values(node_args, "-r --require").flat_map(|module| ["--require", module]));
    } else {
        node.args(node_args).args(entry).arg("--require").arg(start.hook()?);
    }
    node.args(args).args(["--reporter", "dot"]);
    if major.is_none_or(|major| major >= 8) {
        node.args(["--no-bail", "--no-parallel", "--no-forbid-only"]);
    }
    node.args(specs);
    Ok(())
}
