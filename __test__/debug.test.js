const assert = require('node:assert/strict');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

const PROJECT = {
  'package.json': { scripts: { test: 'MODE=unit DB_PASS=hunter2 mocha' } },
  'test/cart.js': `let items = 0;
    it('adds', () => { items++; });
    it('is empty', () => { if (items > 0) throw new Error('full\\x1b[2J\\n::error::no'); });`,
};

test('--debug explains each trial, and shows no secret and no control character', async (t) => {
  const env = { LANG: 'C', SHOP_KNOCK: 'a-private-value' };
  const args = ['watch', 'is empty', '--fast', '--json', '--debug', '--before-each-run', 'echo db://me:hunter2@here'];
  const { stdout, stderr } = await flakerad(args, { cwd: createProject(t, PROJECT), env });
  const { kind, totalRuns } = JSON.parse(stdout);
  assert.equal(kind, 'polluter');
  // The replay command is the one run that is no trial.
  for (let n = 1; n < totalRuns; n++) {
    const lines = stderr.split('\n').filter((line) => line.includes(`trial{n=${n}}`));
    assert.match(lines.join('\n'), /purpose=.*flags=[^]*cd .* MODE=… .*mocha[^]*status=.*counts_as=.*trial_took=/);
  }
  assert.match(stderr, /inherits LANG=C$/m);
  assert.match(stderr, /plan=\[Conditions, .*Baselines\]/);
  assert.match(stderr, /proving a_side=4[^]*purpose=Proof flags="--after adds"[^]*replayed/);
  assert.doesNotMatch(stderr, /hunter2|a-private-value|^::error/m);
  assert.ok(!stderr.includes('\x1b'));
});

test('the verdict is the same with no shortcut, and an unknown one is refused', async (t) => {
  const cwd = createProject(t, PROJECT);
  const watch = (FLAKERAD_WITHOUT) =>
    flakerad(['watch', 'is empty', '--safe-mode', '--json'], { cwd, env: { FLAKERAD_WITHOUT } });
  assert.equal(JSON.parse((await watch('all')).stdout).kind, 'polluter');
  const { status, stderr } = await watch('cache');
  assert.deepEqual([status, stderr.includes('sandbox-cache')], [2, true]);
});
