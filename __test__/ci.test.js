const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

/** Too short for any diagnosis, so a job only accounts for its failures. */
const NO_TIME = ['--budget', '1ms'];
const junit = (cases) => `<testsuites><testsuite name="shop">${cases}</testsuite></testsuites>`;

const RUNNERS = {
  jest: '',
  vitest: "import { describe, it } from 'vitest';",
  mocha: '',
  'jasmine test/*.js': '',
  'node --test': "const { describe, it } = require('node:test');",
};

for (const [script, imports] of Object.entries(RUNNERS)) {
  test(`the failures in one run of the suite are found: ${script}`, async (t) => {
    const cwd = createProject(t, {
      'package.json': { scripts: { test: script } },
      // The test empties its own file, so that no diagnosis can follow.
      'test/cart.test.js': `${imports}
        describe('cart', () => {
          it('adds', () => {});
          describe('when full', () => void it('refuses', () => {
            process.getBuiltinModule('fs').writeFileSync('test/cart.test.js', '');
            throw new Error('it accepted');
          }));
        });`,
    });
    const { status, stdout, stderr } = await flakerad(['ci', '--json'], { cwd });
    const seen = JSON.parse(stdout).undiagnosed.map((it) => [it.name, it.file, it.failedByItself]);
    assert.deepEqual([status, seen], [1, [['cart › when full › refuses', 'test/cart.test.js', true]]]);
    assert.match(stderr, /it accepted/);
  });
}

test('a green suite is exit 0, and one that fails outside its tests is never green', async (t) => {
  const cwd = createProject(t, { 'ok.test.js': "require('node:test')('adds', () => {});", 'bad.test.js': 'not code' });
  const ci = (...command) => flakerad(['ci', '--', ...command], { cwd });
  const green = await ci('node', '--test', 'ok.test.js');
  assert.deepEqual([green.status, green.stdout], [0, 'No test failed.\n']);

  const cases = [
    [['node', '--test'], /bad\.test\.js: NOT DIAGNOSED/],
    [['sh', '-c', 'node --test ok.test.js && exit 3'], /no test was seen to fail/],
    [['cd . && node --test'], /bad\.test\.js: NOT DIAGNOSED/],
    [['no-such-program'], /cannot run no-such-program/],
  ];
  for (const [command, message] of cases) {
    const { status, stdout, stderr } = await ci(...command);
    assert.equal(status, 2);
    assert.match(stdout + stderr, message);
  }
});

test('a suite that outlasts the budget is stopped', async (t) => {
  const command = ['node', '-e', 'setInterval(() => {}, 1000)'];
  const { status, stdout } = await flakerad(['ci', ...NO_TIME, '--', ...command], { cwd: createProject(t, {}) });
  assert.equal(status, 2);
  assert.match(stdout, /time ran out\. Raise --budget/);
});

test('a failure that the budget leaves is still annotated, summarised and red', async (t) => {
  const cwd = createProject(t, {
    'a.test.js': '',
    'junit.xml': junit('<testcase name="##[error]pays" file="/runner/work/a.test.js"><failure/></testcase>'),
  });
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: path.join(cwd, 'summary.md') };
  const { status, stdout } = await flakerad(['ci', '--from-junit', 'junit.xml', ...NO_TIME], { cwd, env });
  assert.equal(status, 1);
  assert.match(stdout, /^::stop-commands::(\w+)\n[^]*\n::\1::\n::error file=a\.test\.js,title=NOT DIAGNOSED.*--budget/);
  assert.match(fs.readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8'), /1 test failed, 1 not diagnosed/);
});

test('a report with no failure is exit 0, and bad input is exit 2', async (t) => {
  const cwd = createProject(t, {
    'green.xml': junit('<testcase name="a"/>'),
    'none.xml': junit(''),
    'cut.xml': '<testsuite>',
  });
  assert.equal((await flakerad(['ci', '--from-junit', 'green.xml'], { cwd })).status, 0);
  const cases = [
    [['--from-junit', 'none.xml'], /has no tests in it/],
    [['--from-junit', 'cut.xml'], /is cut off/],
    [['--from-junit', 'missing.xml'], /cannot read missing\.xml/],
    [['a', '--from-junit', 'green.xml'], /cannot be used with/],
    [['--failure', 'boom'], /about a named test/],
    [['--budget', '10'], /a number and a unit/],
    [[], /no test script or runner/],
  ];
  for (const [args, message] of cases) {
    const { status, stderr } = await flakerad(['ci', ...args], { cwd });
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

test("a reporter that only Vitest's configuration names still runs", async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'vitest run' } },
    'vitest.config.mjs':
      "export default { test: { globals: true, reporters: [['junit', { outputFile: 'out.xml' }]] } };",
    'a.test.js': "test('adds', () => {});",
  });
  assert.deepEqual([(await flakerad(['ci'], { cwd })).status, fs.existsSync(path.join(cwd, 'out.xml'))], [0, true]);
});

test("a file's path stands for each of its tests", async (t) => {
  const cwd = createProject(t, {
    'a.test.js': "const { it } = require('node:test');\nit('adds', () => {});\nit('adds', () => {});",
  });
  const { diagnoses } = JSON.parse((await flakerad(['ci', 'a.test.js', '--safe-mode', '--json'], { cwd })).stdout);
  assert.deepEqual(
    diagnoses.map(({ test: { name, occurrence } }) => `${name} ${occurrence}`),
    ['adds 0', 'adds 1'],
  );
});

test("a red build is sorted first, its flake is diagnosed before its break, and the team's page has only the flake", async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'mocha' } },
    CODEOWNERS: '/test/ @shop/cart',
    'test/a.js': `const cart = [];
      it('is broken', () => { throw new Error('no total'); });
      it('fills', () => void cart.push(1));
      it('starts empty', () => require('assert').equal(cart.length, 0));`,
  });
  const { status, stdout, stderr } = await flakerad(['ci', '--fast', '--save', 'results'], { cwd });
  assert.equal(status, 1);
  assert.match(
    stderr,
    /Real break: "is broken".*\nFlake: "starts empty".*\nDiagnosing starts empty[^]*Diagnosing is broken/,
  );
  assert.match(stdout, /Real breaks \(1\): "is broken"\nFlakes \(1\): "starts empty"/);
  const { diagnoses, team } = JSON.parse((await flakerad(['report', 'results', '--json'], { cwd })).stdout);
  assert.deepEqual(diagnoses.map(({ triage }) => triage).sort(), ['break', 'flake']);
  const rows = team.flakes.map((it) => [it.name, it.failedBuilds, it.owners, it.diagnosis.kind]);
  assert.deepEqual(rows, [['starts empty', 1, ['@shop/cart'], 'polluter']]);
});
