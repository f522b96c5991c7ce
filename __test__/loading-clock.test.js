// A held clock stands while the files load, however long that takes.
const assert = require('node:assert/strict');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

const INSTANT = '2031-06-15T12:00:00.250Z';
const RUNNERS = {
  node: ['node --test', "const { before: beforeAll, describe, test } = require('node:test');"],
  mocha: ['mocha a.test.js', 'const [test, beforeAll] = [it, before];'],
  jest: ['jest', ''],
  vitest: ['vitest --globals', ''],
};

/** Returns what `source` pushed to `seen`, then what `body` did. `read` gives the time since the instant. */
async function seenBy(t, runner, source, body = '') {
  const [script, header] = RUNNERS[runner];
  const cwd = createProject(t, {
    'package.json': { scripts: { test: script } },
    'a.test.js': `${header}
      const [seen, read] = [[], () => Date.now() - ${Date.parse(INSTANT)}];
      const work = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
      const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
      describe('all', () => {
        ${source}
        test('tells', async () => { ${body}; throw new Error(JSON.stringify(seen)); });
      });`,
  });
  const { stdout, stderr } = await flakerad(['replay', 'tells', '--json', '--clock', INSTANT], { cwd });
  return JSON.parse(JSON.parse(stdout || assert.fail(stderr)).failure.message);
}

for (const runner of Object.keys(RUNNERS)) {
  test(`${runner}: slow loading and slow hooks take no time, and a timer takes its delay`, async (t) => {
    const source = `
      seen.push(read()); work(50); seen.push(read());
      beforeAll(async () => { work(50); seen.push(read()); await sleep(30); seen.push(read()); });`;
    const seen = await seenBy(t, runner, source, 'seen.push(read()); work(20); seen.push(read())');
    assert.deepEqual(seen.slice(0, 4), [0, 0, 0, 30]);
    assert.ok(seen[4] > 0 && seen[4] % 1000 === 0 && seen[5] > seen[4], String(seen));
  });
}

test('a loop that waits for the clock ends, whether it reads it quickly or slowly', async (t) => {
  const source = `
    const start = read();
    while (read() < start + 5);
    seen.push(read());
    while (read() < start + 100) work(20);
    seen.push(read() >= 100);`;
  assert.deepEqual(await seenBy(t, 'node', source), [5, true]);
});

test('a timer that is set as the file loads does not seem early to the test', async (t) => {
  const source = 'read(); const slept = sleep(1500); work(1400);';
  assert.deepEqual(await seenBy(t, 'node', source, 'read(); await slept; seen.push(read() >= 1500)'), [true]);
});
