const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

const file = (body) => `
  const { test } = require('node:test');
  const assert = require('node:assert');
  const items = [];
  test('is empty', () => { ${body} });
  test('adds', () => { items.push(1); });`;

const project = (t, body) =>
  createProject(t, { 'package.json': { scripts: { test: 'node --test' } }, 'a.test.js': file(body) });

async function json(cwd, ...args) {
  const { status, stdout, stderr } = await flakerad([...args, '--json'], { cwd });
  return { status, ...JSON.parse(stdout || assert.fail(stderr)) };
}

test('verify replays the witness, searches afresh, and passes only a real fix', async (t) => {
  const cwd = project(t, 'assert.equal(items.length, 0);');
  const rewrite = (body) => fs.writeFileSync(path.join(cwd, 'a.test.js'), file(body));
  assert.equal((await json(cwd, 'watch', 'is empty', '--fast')).kind, 'polluter');

  const unfixed = await json(cwd, 'verify', 'is empty', '--fast');
  assert.deepEqual(
    [unfixed.status, unfixed.conclusion, unfixed.witnessed, unfixed.diagnosis],
    [1, 'still-fails', true, null],
  );

  rewrite('assert.equal(items.length, 1);');
  const dodged = await json(cwd, 'verify', 'is empty', '--fast');
  assert.deepEqual([dodged.status, dodged.replay.failure, dodged.diagnosis.kind], [1, null, 'needs-setup']);

  rewrite('');
  const emptied = await json(cwd, 'verify', 'is empty', '--fast');
  assert.deepEqual([emptied.status, emptied.conclusion, emptied.fix.kind], [1, 'weakened', 'emptied']);

  const skipping = file('assert.equal(items.length, 0);').replace("test('adds'", "test.skip('adds'");
  fs.writeFileSync(path.join(cwd, 'a.test.js'), skipping);
  const silenced = await json(cwd, 'verify', 'is empty', '--fast');
  assert.deepEqual([silenced.status, silenced.fix.kind], [1, 'skipped']);

  rewrite('items.length = 0; assert.equal(items.length, 0);');
  const fixed = await flakerad(['verify', 'is empty', '--fast', '--require-witness'], { cwd });
  assert.equal(fixed.status, 0);
  assert.match(fixed.stdout, /^Verified: the old replay passes[^]*Rate +Plain runs fail at most 1\d/);
  assert.doesNotMatch(fixed.stdout, /NOT REPRODUCED/);
});

test('verify says when it has no witness', async (t) => {
  const cwd = project(t, '');
  const { status, witnessed } = await json(cwd, 'verify', 'is empty', '--safe-mode');
  assert.deepEqual([status, witnessed], [0, false]);
  assert.match(
    (await flakerad(['verify', 'is empty', '--safe-mode'], { cwd })).stdout,
    /^No witness: there is no failure to replay/,
  );
  assert.equal((await flakerad(['verify', 'is empty', '--require-witness'], { cwd })).status, 2);
});

test('--failure decides which provoked failure counts', async (t) => {
  const cwd = project(t, "if (items.length > 0) throw new Error('not empty');");
  assert.equal((await json(cwd, 'watch', 'is empty', '--fast', '--failure', 'ECONNRESET')).verdict, 'not-reproduced');
  const { kind, latent } = await json(cwd, 'watch', 'is empty', '--fast', '--failure', 'Error: not empty');
  assert.deepEqual([kind, latent], ['polluter', false]);
});

test('replay exits 0 for a pass, 1 for a failure and 2 for a culprit that is gone', async (t) => {
  const cwd = project(t, 'assert.equal(items.length, 0);');
  const replay = (...flags) => flakerad(['replay', 'is empty', ...flags], { cwd });
  const [alone, after, gone] = await Promise.all([replay(), replay('--after', 'add'), replay('--after', 'removes')]);
  assert.deepEqual([alone.status, after.status, gone.status], [0, 1, 2]);
  assert.match(gone.stderr, /a\.test\.js has no test "removes"/);
});

test('a run stops at the target, and a time estimate follows the first ones', async (t) => {
  const cwd = project(t, '');
  const later =
    "test('is full', () => assert.ok(!items.includes(1)));\ntest('is slow', () => require('node:fs').writeFileSync('ran', ''));";
  fs.appendFileSync(path.join(cwd, 'a.test.js'), later);
  const { stdout, stderr } = await flakerad(['watch', 'is full', '--fast', '--json'], { cwd });
  assert.deepEqual([JSON.parse(stdout).kind, fs.existsSync(path.join(cwd, 'ran'))], ['polluter', false]);
  assert.match(stderr, /\d+ ms a run, so about \d/);
});

test('a longer sleep is no fix, though the slow work has moved to another file', async (t) => {
  const source = (module, ms) => `
    require('node:test').test('loads', async () => {
      const cache = {};
      require('./${module}').load(cache);
      await new Promise((done) => setTimeout(done, ${ms}));
      require('node:assert').ok(cache.isReady);
    });`;
  const load = "exports.load = (cache) => require('node:fs').stat(__filename, () => (cache.isReady = true));";
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'node --test' } },
    'store.js': load,
    'cache.js': load,
    'a.test.js': source('store.js', 40),
  });
  assert.equal((await json(cwd, 'watch', 'loads', '--fast')).kind, 'race');
  fs.writeFileSync(path.join(cwd, 'a.test.js'), source('cache.js', 600));
  const { status, replay, fix } = await json(cwd, 'verify', 'loads', '--require-witness', '--fast');
  assert.match(fix.kind, /^(longer-sleep|none)$/);
  assert.deepEqual([status, JSON.stringify(replay.setting).includes('fs.stat@cache.js')], [1, true]);
});
