use std::process::Command;

use super::*;
use crate::code::{checks_of, weakening};
use crate::model::{Failure, Runner, Site, Target, TestId, samples};

const FILE: &str = "a b.test.ts";
const OTHER: &str = "import { faker } from '@faker-js/faker';\nexport async function save() {}";

/// The line with `//!` failed, and the one with `//?` is blamed. With no such line, a call in another file is.
fn changes_for(kind: Kind, runner: Runner, text: &str) -> Vec<Change> {
    let line_with = |mark| text.lines().position(|line| line.contains(mark)).map(|at| at as u32 + 1);
    let id = TestId { name: "t".into(), file: FILE.into(), occurrence: 0 };
    let message = if text.contains("getBy") { "Unable to find an element" } else { "not equal" }.to_owned();
    let (file, line) = line_with("//?").map_or(("other.js", 2), |line| (FILE, line));
    let diagnosis = Diagnosis {
        kind: Some(kind),
        runner,
        failure: Some(Failure {
            message,
            error: "Error".into(),
            at: line_with("//!").map(|it| format!("{FILE}:{it}")),
            count: 8,
        }),
        sites: vec![Site { file: file.into(), line, what: "random() in @faker-js/faker".into(), frame: Vec::new() }],
        culprits: Vec::from_iter((kind == Kind::Polluter).then(|| id.clone().into())),
        test: Target { id: id.clone(), line: None },
        ..samples::not_reproduced()
    };
    let changes = changes_in(&diagnosis, &|file| Code::read(if file == FILE { text } else { OTHER }.to_owned()));
    let old = Code::read(text.to_owned()).unwrap();
    let checks = checks_of(&old, &old.test(&id, None).unwrap(), line_with("//!"));
    for change in &changes {
        let new = Code::read(change.after.clone()).unwrap();
        assert_eq!(
            weakening(Some(&checks), Some(kind), &new, &new.test(&id, None).unwrap()),
            Ok(None),
            "{}",
            change.after
        );
    }
    changes
}

const CASES: [(Kind, Runner, &str); 13] = [
    (
        Kind::Race,
        Runner::Jest,
        "import { screen } from '@testing-library/react';\nit('t', () => {\n  expect(within(screen.body).getByText('a').id).toBe('b'); //!\n});",
    ),
    (
        Kind::Race,
        Runner::Jest,
        "import {\n  screen,\n  waitFor,\n} from './utils';\nit('t', async () => {\n  await waitFor(() => {\n    expect(a).toBe(1);\n  });\n  expect(b).toBe(2); //!\n});",
    ),
    (
        Kind::Race,
        Runner::Vitest,
        "import { it } from 'vitest'\nit('t', async () => {\n\tawait sleep(50)\n\texpect(state).toBe( //!\n\t\t'ready',\n\t)\n})",
    ),
    (
        Kind::Race,
        Runner::Vitest,
        "it('t', async () => {\n  await sleep(50);\n  expect(send).toHaveBeenCalledTimes(1); //!\n});",
    ),
    (Kind::Race, Runner::Mocha, "it('t', function () {\n  store.save(1);\n  assert.ok(isSaved); //!\n});\n"),
    (
        Kind::Race,
        Runner::Vitest,
        "it('t', async () => {\n  const user = userEvent.setup();\n  user.click(a);\n  await waitFor(() => {\n    expect(b).toBe(1); //!\n  });\n});",
    ),
    (
        Kind::Load,
        Runner::Vitest,
        "import { it } from 'vitest';\nit('t', async () => {\n  const { pdf } = await import('./pdf'); //?\n  expect(pdf()).toBe(1);\n});",
    ),
    (
        Kind::Load,
        Runner::Jest,
        "beforeEach(() => jest.resetModules());\nit('t', () => {\n  const pdf = require('./pdf'); //?\n  expect(pdf()).toBe(1);\n});",
    ),
    (
        Kind::Polluter,
        Runner::Vitest,
        "import { it } from 'vitest';\n\n// Why.\nit('t', () => {\n  server.use(http.get('/', fail));\n});",
    ),
    (
        Kind::Polluter,
        Runner::Jest,
        "it('t', () => {\n  jest.spyOn(a, 'b').mockReturnValue(1);\n  expect(c()).toBe(1); // Why.\n});",
    ),
    (
        Kind::Polluter,
        Runner::Node,
        "const test = require('node:test');\ntest('t', () => {\n  localStorage.setItem('a', 1);\n});",
    ),
    (
        Kind::Random,
        Runner::Mocha,
        "import { make } from './other';\ndescribe('a', () => {\n  let user;\n\n  beforeEach(() => (user = make()));\n  it('t', () => {\n    assert.ok(user); //!\n  });\n});",
    ),
    (
        Kind::Clock,
        Runner::Node,
        "test('t', async () => {\n  await fs.promises.writeFile(join(a, 'b'), 'c'); //?\n  assert.ok(isNew());\n});",
    ),
];

#[test]
fn each_mechanical_change_is_made_in_the_files_own_style() {
    let diffs = CASES.map(|(kind, runner, text)| {
        let changes = changes_for(kind, runner, text);
        assert!(!changes.is_empty(), "{text}");
        Vec::from_iter(changes.iter().map(|it| it.diff(9).splitn(5, '\n').last().unwrap().to_owned())).join("or\n")
    });
    insta::assert_snapshot!(diffs.join("\n======\n"));
}

#[test]
fn git_applies_each_diff_however_the_file_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    for (kind, runner, text) in CASES {
        let plain = changes_for(kind, runner, text).remove(0);
        let as_saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let saved = changes_for(kind, runner, &as_saved(text)).remove(0);
        assert_eq!(saved.after, as_saved(&plain.after));
        for change in [plain, saved] {
            std::fs::write(folder.path().join(FILE), &change.before).unwrap();
            std::fs::write(folder.path().join("fix.patch"), change.diff(3)).unwrap();
            let git = Command::new("git")
                .args(["-c", "core.autocrlf=false", "apply", "fix.patch"])
                .current_dir(&folder)
                .output()
                .unwrap();
            assert_eq!(std::fs::read_to_string(folder.path().join(FILE)).unwrap(), change.after, "{git:?}");
        }
    }
}

#[test]
fn nothing_is_proposed_that_would_check_less_or_reach_the_real_thing() {
    let refused = [
        (Kind::Race, "expect(queue.shift()).toBe(1); //!"),
        (Kind::Race, "expect(Date.now() - start).toBeGreaterThan(999); //!"),
        (Kind::Race, "save(1);\nsave(2);\ncheck(); //!"),
        (Kind::Race, "expect(await post()).toBe(1); //!"),
        (Kind::Race, "items.forEach((item) => {\n  expect(item).toBe(1); //!\n});"),
        (Kind::Load, "vi.doMock('./db');\nconst app = require('./app'); //?"),
        (Kind::Load, "process.env.DB = 'test';\nconst app = require('./app'); //?"),
        (Kind::Load, "const app = require('./app'); //?"),
        (Kind::Load, "require('./app'); //?\nexpect(warn).not.toHaveBeenCalled();"),
        (Kind::Load, "vi.spyOn(a, 'warn');\nconst app = require('./app'); //?\nexpect(a.warn).not.toHaveBeenCalled();"),
        (Kind::Race, "for (const row of rows) {\nsave(row);\n}\ncheck(); //!"),
        (Kind::Polluter, "vi.stubEnv('DB', 'test');"),
        (Kind::Polluter, "nock(api).get('/').reply(500);"),
        (Kind::Polluter, "vi.spyOn(a, 'b');\nexpect(spy).not.toHaveBeenCalled();"),
        (Kind::Polluter, "const b = vi.spyOn(a, 'b');\nreturn load().then(() => expect(b).not.toHaveBeenCalled());"),
    ];
    for (kind, body) in refused {
        assert_eq!(changes_for(kind, Runner::Vitest, &format!("it('t', async () => {{\n{body}\n}});")), []);
    }
}

#[test]
fn no_hook_is_added_that_mocha_would_run_for_every_file() {
    assert_eq!(changes_for(Kind::Polluter, Runner::Mocha, "it('t', () => {\n  localStorage.setItem('a', 1);\n});"), []);
}

#[test]
fn a_sleep_goes_only_if_the_test_fails_with_no_wait() {
    let text = "it('t', async () => {\n  await sleep(50);\n  expect(state).toBe('idle'); //!\n});";
    let controls = Vec::from_iter(changes_for(Kind::Race, Runner::Vitest, text).into_iter().map(|it| it.must_fail));
    assert_eq!(controls, [Some(text.replace("  await sleep(50);\n", "")), None]);
}
