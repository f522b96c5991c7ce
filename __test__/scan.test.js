const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { ROOT, createProject, flakerad, start } = require('./support.js');

const RUNNERS = {
  node: { script: 'node --test', header: "const { it } = require('node:test');" },
  mocha: { script: 'mocha', header: '' },
  jasmine: { script: 'jasmine test/*.js', header: '' },
  jest: { script: 'jest', header: '' },
  vitest: { script: 'vitest run --globals', header: '' },
};
const STABLE = "it('adds', () => assert.ok(Math.random() < 2));";
/** It passes as declared, and a scan always tries it last. */
const VICTIM =
  "const cart = [];\nit('starts empty', () => assert.ok(cart.length === 0));\nit('fills', () => void cart.push(1));";

const fileOf = (runner, source) => `${RUNNERS[runner].header} const assert = require('assert');\n${source}\n`;

function projectOf(t, runner, sources) {
  const files = Object.entries(sources).map(([name, source]) => [`test/${name}.test.js`, fileOf(runner, source)]);
  return createProject(t, {
    'package.json': { scripts: { test: RUNNERS[runner].script } },
    ...Object.fromEntries(files),
  });
}

async function scan(cwd, ...flags) {
  const { status, stdout, stderr } = await flakerad(['scan', '--fast', '--json', ...flags], { cwd });
  const account = JSON.parse(stdout || assert.fail(stderr));
  return { status, found: account.diagnoses.map(({ test, kind }) => `${test.name}: ${kind}`), ...account };
}

for (const runner of Object.keys(RUNNERS)) {
  test(`under ${runner}, a latent flake is proved, and the stable tests are only counted`, async (t) => {
    const { status, found, scanned, undiagnosed } = await scan(projectOf(t, runner, { a: STABLE, b: VICTIM }));
    assert.deepEqual(
      [status, found, scanned.files, scanned.tests, undiagnosed],
      [1, ['starts empty: polluter'], 2, 3, []],
    );
  });
}

test('a file that does not load is not green, and does not cost the others of its process', async (t) => {
  const { status, scanned, undiagnosed } = await scan(
    projectOf(t, 'mocha', { a: STABLE, b: `require('./gone');\n${STABLE}`, c: STABLE }),
  );
  assert.deepEqual([status, scanned.tests, undiagnosed.map(({ file }) => file)], [2, 2, ['test/b.test.js']]);
});

test("report merges the shards' results, and the library scans too", async (t) => {
  const cwd = projectOf(t, 'node', { a: STABLE, b: VICTIM, c: STABLE });
  const steps = new Set();
  for (const index of [1, 2]) {
    const account = await require(ROOT).scan({
      cwd,
      fast: true,
      shard: `${index}/2`,
      onProgress: ({ type }) => steps.add(type),
    });
    fs.writeFileSync(path.join(cwd, `${index}.json`), JSON.stringify(account));
  }
  assert.ok(steps.has('sifted') && steps.has('finding'));
  const merged = JSON.parse((await flakerad(['report', '1.json', '2.json', '--json'], { cwd })).stdout);
  assert.deepEqual([merged.scanned.files, merged.scanned.tests, merged.diagnoses.length], [3, 4, 1]);
  assert.match(fs.readFileSync(path.join(cwd, '.flakerad/report.html'), 'utf8'), /starts empty/);
  await assert.rejects(require(ROOT).scan({ cwd, shard: '3/2' }), TypeError);
});

test(
  'Ctrl-C keeps the findings so far, and names what was not reached',
  { skip: process.platform === 'win32' },
  async (t) => {
    const waits = "it('waits', (_, done) => { require('fs').writeFileSync('began', ''); setTimeout(done, 600000); });";
    const cwd = projectOf(t, 'node', { a: VICTIM, b: waits });
    const { child, finished } = start('flakerad', ['scan', '--fast', '--json'], { cwd });
    while (!fs.existsSync(path.join(cwd, 'began'))) await new Promise((done) => setTimeout(done, 20));
    child.kill('SIGINT');
    const { diagnoses, undiagnosed } = JSON.parse((await finished).stdout);
    assert.deepEqual([diagnoses.length, undiagnosed.map(({ file }) => file)], [1, ['test/b.test.js']]);
  },
);
