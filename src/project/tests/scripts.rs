//! What a test script comes to.

use proptest::prelude::*;

use super::*;

const FILE: &str = "test/a.test.js";

#[track_caller]
fn assert_commands(cases: &[(&str, &str)]) {
    let project = Project::new("");
    project.install("react-scripts", "5.0.1").write(".env.test", "").write(".env", "");
    for (script, expected) in cases {
        let scripts =
            json!({ "test": script, "lint": "eslint .", "unit": "TZ=UTC jest --silent", "again": "npm test" });
        assert_eq!(project.scripts(".", scripts).command(FILE), *expected, "{script}");
    }
}

#[test]
fn variables_reach_the_runner() {
    assert_commands(&[
        ("TZ=Asia/Tokyo jest", "TZ=Asia/Tokyo node jest"),
        (
            "cross-env A=1 NODE_OPTIONS='--no-warnings --expose-gc' jest",
            "A=1 NODE_OPTIONS='--no-warnings --expose-gc' node jest",
        ),
        ("export A=1 && B=${A}2 C=${UNSET_IN_TESTS:-3} jest", "A=1 B=12 C=3 node jest"),
        ("set A=1&& jest", "A=1 node jest"),
        ("A=1 eslint . && (export B=1) && C=1; env D=$C jest", "D=1 node jest"),
        ("cross-env-shell A=1 \"eslint . && jest\"", "A=1 node jest"),
        ("for zone in UTC Asia/Tokyo; do TZ=$zone jest; done", "TZ=UTC node jest"),
        ("API_TOKEN=hunter2 jest", "API_TOKEN=… node jest"),
        ("dotenv -e .env.test -v A=1 -- jest", "A=1 node '--env-file=<root>/.env.test' jest"),
        ("dotenv -c test jest", "node '--env-file=<root>/.env' '--env-file=<root>/.env.test' jest"),
        ("env-cmd -f .env.missing jest", "node jest"),
    ]);
}

#[test]
fn words_are_split_as_sh_splits_them() {
    assert_commands(&[
        (r#"jest -t "it's \"a\" \d$" -c a\ b 2>log"#, r#"node jest -t 'it'\''s "a" \d$' -c 'a b'"#),
        (r#"F='-t a'; jest $F -c "$F" "${@}" -t "2">log"#, "node jest -t a -c '-t a' -t 2"),
        ("jest && echo don't", "node jest"),
        ("A=1; jest ${A:+-c a.js} ${UNSET_IN_TESTS:+--silent} ${A+--no-cache}", "node jest -c a.js --no-cache"),
        ("A=; B=b; jest -c ${A:-${B:-c}.js} -t x${A-y} -t ${B%.js}", "node jest -c b.js -t x"),
    ]);
}

#[test]
fn other_scripts_and_wrappers_are_followed() {
    let unit = "TZ=UTC node jest --silent";
    assert_commands(&[
        ("npm run lint && npm run unit", unit),
        ("npm run --silent unit -- --no-cache", "TZ=UTC node jest --silent --no-cache"),
        ("pnpm lint && pnpm unit", unit),
        ("yarn unit || exit 1", unit),
        ("node --run unit", unit),
        ("pnpm run '/^(lint|unit)$/'", unit),
        ("node --expose-gc node_modules/vitest/dist/cli-wrapper.js", "node --expose-gc vitest run"),
        ("run-s lint un*", unit),
        ("concurrently -n a,b \"npm:lint\" \"npm:unit\"", unit),
        ("npm run again; npm run unit", unit),
        ("pnpm vitest run", "node vitest run"),
        ("npx -y jest@30 2>&1 | tee log", "node jest"),
        ("bash -ec 'timeout 60 jest'", "node jest"),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "node --experimental-vm-modules jest"),
        (
            r#""$npm_node_execpath" -e "check()" && "$npm_node_execpath" ./node_modules/vitest/vitest.mjs run"#,
            "node vitest run",
        ),
        ("yarn node --experimental-vm-modules $(yarn bin jest)", "node --experimental-vm-modules jest"),
        ("node_modules/.bin/mocha test/*.*.js", "node mocha"),
        ("c8 --100 -r lcov mocha && c8 report", "node mocha"),
        ("nyc --reporter text -i ts-node/register _mocha", "node --require ts-node/register mocha"),
        ("react-scripts test --env=jsdom", "CI=true node react-scripts test --env=jsdom"),
        ("node --import tsx --test --test-reporter spec test/*.test.js", "node --import tsx --test"),
        ("tsx --tsconfig t.json --test test/", "TSX_TSCONFIG_PATH=t.json node --import tsx --test"),
        ("borp --expose-gc -C -X docs --timeout 9 -p 'test/*.test.js'", "node --expose-gc --test"),
        ("glob -c \"node -r a --test\" \"test/**/*.js\"", "node -r a --test"),
    ]);
}

#[test]
fn flags_that_a_trial_sets_itself_are_dropped() {
    assert_commands(&[
        (
            "jest --coverage --bail 1 -w2 --watchAll=false -t x --reporters a b -c j.js -u test",
            "node jest -t x -c j.js",
        ),
        ("jest --max-workers $(nproc) --selectProjects a b --ci", "node jest --selectProjects a b"),
        (
            "vitest watch --coverage.provider v8 --retry=2 --sequence.shuffle --pool threads test",
            "node vitest run --pool threads",
        ),
        ("mocha -R dot --bail -r ./setup.js --retries 3 --exit test -t 50", "node mocha -r ./setup.js --exit -t 50"),
    ]);
}

#[test]
fn a_wrappers_own_short_flag_keeps_its_value() {
    let project = Project::new("ts-mocha -p tsconfig.json test");
    project.install("ts-mocha", "10.0.0");
    assert_eq!(project.command(FILE), "node ts-mocha --project tsconfig.json");
}

#[test]
fn mocha_is_given_a_file_only_if_it_would_not_find_it() {
    let project = Project::new("mocha $(find lib -name '*.test.js')");
    project.write("test/mocha.opts", "# Old.\r\n--recursive\r\n");
    assert_eq!(project.route("lib/a.test.js").launch.specs, ["lib/a.test.js"]);
    assert!(project.route("test/deep/a.test.js").launch.specs.is_empty());
}

#[test]
fn an_untested_version_is_tried_with_a_note() {
    let project = Project::new("react-scripts test");
    project.install("react-scripts", "2.1.8");
    let notes = |version| project.install("jest", version).route(FILE).notes.concat();
    assert_eq!([notes("24.0.0"), notes("30.9.0")], ["", ""]);
    assert_has(&notes("23.6.0"), "Jest 23.6.0 is untested: flakerad is tested with Jest 24 to 30");
    assert_has(&notes("31.0.0"), "untested");
}

#[test]
fn a_runners_own_repository_is_run_by_its_own_program() {
    let project = Project::new("");
    std::fs::remove_dir_all(project.root.join("node_modules")).unwrap();
    let scripts = json!({ "test": "nyc node bin/mocha.js test && playwright test" });
    project
        .write("bin/mocha.js", "")
        .package(".", json!({ "name": "mocha", "bin": { "mocha": "bin/mocha.js" }, "scripts": scripts }));
    assert_eq!(project.command(FILE), "node bin/mocha.js");
}

#[test]
fn a_file_that_uses_globals_is_not_playwrights() {
    let project = Project::new("");
    let scripts = json!({ "test": "node run.js && playwright test" });
    project.package(".", json!({ "scripts": scripts, "devDependencies": { "mocha": "11" } }));
    assert_eq!(project.command(FILE), "node mocha");
    project.write(FILE, "import { test } from '../fixtures';\ntest('works', f);");
    project
        .write("fixtures/index.ts", "export * from './page.js';")
        .write("fixtures/page.ts", "import '@playwright/test';");
    assert_has(&route::routes(FILE, &project.selection).unwrap_err().to_string(), "@playwright/test is not installed");
}

#[test]
fn borp_runs_compiled_output_in_a_typescript_project() {
    let project = Project::new("borp");
    let text = "import { test } from 'node:test';\ntest('works', f);";
    project.write("tsconfig.json", "{}").write("test/a.test.ts", text).write("dist/test/a.test.js", text);
    assert_eq!(project.route("test/a.test.ts").file, "dist/test/a.test.js");
}

#[test]
fn configuration_outside_the_script_counts() {
    let project = Project::new("nyc mocha");
    project.write(".npmrc", "node-options = --no-warnings\r\n").write(".nycrc", r#"{ "require": ["tsx/cjs"] }"#);
    assert_eq!(project.command(FILE), "NODE_OPTIONS=--no-warnings node --require tsx/cjs mocha");
}

#[test]
fn a_shell_script_is_read() {
    let project = Project::new("./scripts/test --silent");
    let text = "#!/usr/bin/env bash\nset -eu\nROOT=$(dirname \"$0\")/..\ncd \"$ROOT\"\nZONE=UTC\nexport TZ=$ZONE\n\
                if [ -n \"$X\" ]; then echo x; fi\nexec npx jest \\\n  -c unit.js \"$@\"\n";
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        project.write("scripts/test", text);
        assert_eq!(project.command(FILE), "TZ=UTC node jest -c unit.js --silent");
        assert!(project.route(FILE).notes.is_empty());
    }
}

#[test]
fn a_wrapper_that_hides_the_runner_is_named() {
    let project = Project::new("TZ=UTC node scripts/test.js && rimraf tmp");
    project.write("scripts/test.js", "process.env.BABEL_ENV = 'test';\nrequire('jest').run(argv);");
    assert_eq!(project.command(FILE), "TZ=UTC BABEL_ENV=test node jest");
    assert_has(&project.route(FILE).notes.concat(), "cannot see how `node scripts/test.js` starts the tests, so Jest");

    project.package(".", json!({ "scripts": { "test": "make test" }, "devDependencies": { "mocha": "11" } }));
    assert_eq!(project.command(FILE), "node mocha");
    assert_has(&project.route(FILE).notes.concat(), "`make test`");

    project.scripts(".", json!({ "test": "make test", "test:unit": "vitest" }));
    assert_eq!(project.command(FILE), "node vitest run");
    assert_has(&project.route(FILE).notes.concat(), "`make test` starts the tests, so it follows another script");
}

#[test]
fn what_is_left_out_is_said() {
    let project = Project::new("");
    let notes = |scripts| project.scripts(".", scripts).route(FILE).notes.join("\n");
    assert_eq!(notes(json!({ "pretest": "eslint . && tsc --noEmit", "test": "jest && rimraf tmp" })), "");
    assert_eq!(
        notes(json!({ "pretest": "node seed.js", "test": "jest" })),
        "Not run, from the test script: `node seed.js`."
    );
    assert_has(&notes(json!({ "test": "doppler run -- jest" })), "started without `doppler`");
    assert_has(&notes(json!({ "test": "node --test --test-isolation=none" })), "all files in one process");
    assert_has(&notes(json!({ "test": "PORT=$(free-port) jest" })), "computes PORT");
    assert_has(&notes(json!({ "test": "TZ=UTC jest && TZ=Asia/Tokyo jest" })), "several environments");
    assert_eq!(project.command(FILE), "TZ=UTC node jest");
}

#[test]
fn scripts_that_call_themselves_or_nest_without_end_are_cut_short() {
    let project = Project::new("");
    project.scripts(".", json!({ "test": "jest; npm test; npm test; npm test" }));
    assert_eq!(project.command(FILE), "node jest");
    project.scripts(".", json!({ "test": format!("{}jest; {}jest", "env ".repeat(5000), "(".repeat(50_000)) }));
    assert_eq!(project.command(FILE), "node jest");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_runner_is_found_whatever_follows_it(
        rest in r#"(npm |run |tsx |node |--tsconfig |dotenv |glob |sh |cd |for |-c |-- |[ aé=$'"`\\(){}&|;<>#*-]){0,14}"#
    ) {
        let found = script::Reader::of_command(&[], &[format!("jest; {rest}")], script::Environment::default());
        prop_assert_eq!(found.invocations[0].runner, Runner::Jest);
    }
}
