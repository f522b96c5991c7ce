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
        await require('link').ask(() => (hasAnswer = true));
        await new Promise((done) => require('timers').setImmediate(done));
        throw new Error(JSON.stringify([setTimeout === before, hasAnswer]));
      });`,
  });
  const seenWith = async (...flags) => JSON.parse((await json(cwd, 'replay', 'tells', ...flags)).failure.message);
  assert.deepEqual(await seenWith('--prompt'), [true, false]);
  assert.deepEqual(await seenWith('--slow-turn', 'setTimeout@link#1.1=6'), [true, true]);
});
