// The timers and animation frames of tests that have a DOM.
const assert = require('node:assert/strict');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

const PACKAGES = {
  jest: { scripts: { test: 'jest' }, jest: { testEnvironment: 'jsdom' } },
  vitest: { scripts: { test: 'vitest --globals --environment jsdom' } },
};

async function json(cwd, ...args) {
  const { stdout, stderr } = await flakerad([...args, '--json'], { cwd });
  return JSON.parse(stdout || assert.fail(stderr));
}

test("a library's timer stays under control once Jest's legacy timers have been made real", async (t) => {
  const cwd = createProject(t, {
    'package.json': { ...PACKAGES.jest, jest: { ...PACKAGES.jest.jest, fakeTimers: { legacyFakeTimers: true } } },
    'lib/node_modules/link/index.js': 'exports.ask = (answer) => Promise.resolve().then(() => setTimeout(answer, 0));',
    'lib/a.test.js': `
      const before = setTimeout;
      jest.useRealTimers();
      test('tells', async () => {
        let hasAnswer = false;
        // Only after an immediate does Node look at its timers before the next one.
        await new Promise((done) => require('timers').setImmediate(done));
        require('link').ask(() => (hasAnswer = true));
        await new Promise((done) => require('timers').setImmediate(done));
        throw new Error(JSON.stringify([setTimeout === before, hasAnswer]));
      });`,
  });
  const seenWith = async (...flags) => JSON.parse((await json(cwd, 'replay', 'tells', ...flags)).failure.message);
  assert.deepEqual(await seenWith('--prompt'), [true, false]);
  assert.deepEqual(await seenWith('--slow-turn', 'setTimeout@link#1.1=6'), [true, true]);
});

/** The frame that is left is overdue by the time that the thread is free. */
const LEAVES_A_FRAME = `
  const seen = [];
  afterEach(() => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30));
  it('cancels', () => cancelAnimationFrame(requestAnimationFrame(() => seen.push('cancelled'))));
  it('leaves', () => void requestAnimationFrame(() => seen.push('frame')));
  it('draws', async () => {
    seen.push('begun');
    await new Promise((done) => requestAnimationFrame(done));
    if (seen.length > 1) throw new Error(seen.join());
  });`;

for (const [runner, manifest] of Object.entries(PACKAGES)) {
  test(`${runner}: the frame of the test before lands in this one, and is disarmed without this one's`, async (t) => {
    const cwd = createProject(t, { 'package.json': manifest, 'a.test.js': LEAVES_A_FRAME });
    const { failure } = await json(cwd, 'replay', 'draws', '--after', 'leaves', '--prompt');
    assert.equal(failure.message, 'begun,frame');
    const { kind, culprits, sites } = await json(cwd, 'watch', 'draws', '--fast');
    assert.deepEqual([kind, culprits.map(({ name }) => name), sites[0].line], ['leaked-async', ['leaves'], 5]);
  });
}

test("prompt: the timer of the test before waits for Mocha's own immediates", async (t) => {
  const source = `const [requestAnimationFrame, cancelAnimationFrame] = [setTimeout, clearTimeout];${LEAVES_A_FRAME}`;
  const cwd = createProject(t, { 'package.json': { scripts: { test: 'mocha a.test.js' } }, 'a.test.js': source });
  assert.equal((await json(cwd, 'replay', 'draws', '--after', 'leaves', '--prompt')).failure.message, 'begun,frame');
});
