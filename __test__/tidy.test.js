// What a project sets up is torn down, under each runner, however a run ends.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const { describe, test } = require('node:test');
const { createProject, flakerad, start } = require('./support.js');

const GLOBAL = "const fs = process.getBuiltinModule('fs');";
const SET_UP = "fs.writeFileSync('global.lock', '')";
const TEAR_DOWN = "fs.rmSync('global.lock')";

/** Each runner's timeout is far longer than any test here lasts. */
const RUNNERS = {
  'node --test': { header: "const { after: afterAll, before: beforeAll, describe, it } = require('node:test');" },
  'mocha --timeout 0': {
    header: 'const [beforeAll, afterAll] = [before, after];',
    '.mocharc.json': { require: './global.cjs' },
    'global.cjs': `${GLOBAL} exports.mochaGlobalSetup = () => ${SET_UP}; exports.mochaGlobalTeardown = () => ${TEAR_DOWN};`,
  },
  'jasmine test/*.js': { header: 'jasmine.DEFAULT_TIMEOUT_INTERVAL = 600000;' },
  'jest --testTimeout 600000': {
    header: '',
    'jest.config.js': "module.exports = { globalSetup: './up.cjs', globalTeardown: './down.cjs' };",
    'up.cjs': `${GLOBAL} module.exports = () => ${SET_UP};`,
    'down.cjs': `${GLOBAL} module.exports = () => ${TEAR_DOWN};`,
  },
  'vitest --globals --testTimeout 600000 --hookTimeout 600000': {
    header: '',
    'vitest.config.mjs': "export default { test: { globalSetup: './global.mjs' } };",
    'global.mjs': `${GLOBAL} export const setup = () => ${SET_UP}; export const teardown = () => ${TEAR_DOWN};`,
  },
};

const leftIn = (cwd) => fs.readdirSync(cwd).filter((name) => name.includes('.lock') || name === 'ran');

for (const [script, { header, ...files }] of Object.entries(RUNNERS)) {
  describe(script.split(' ')[0], () => {
    const project = (t, tests) =>
      createProject(t, {
        ...files,
        'package.json': { scripts: { test: script } },
        'test/a.test.js': [header, GLOBAL, tests].join('\n'),
      });

    for (const waiter of ['it', 'beforeAll']) {
      test(`Ctrl-C gives up the ${waiter} that waits, and runs the hooks and the global teardown`, async (t) => {
        const server = net.createServer().listen(0, '127.0.0.1');
        t.after(() => server.close());
        await once(server, 'listening');
        const wait = `() => new Promise(() => (socket = process.getBuiltinModule('net').connect(${server.address().port}, '127.0.0.1')))`;
        const cwd = project(
          t,
          `describe('store', () => {
            let socket;
            beforeAll(() => fs.writeFileSync('store.lock', ''));
            afterAll(() => { socket.destroy(); fs.rmSync('store.lock'); });
            ${waiter === 'it' ? `it('waits', ${wait})` : `beforeAll(${wait})`};
            it('is next', () => fs.writeFileSync('ran', ''));
          });`,
        );
        const { child, finished } = start('flakerad', ['replay', 'is next', '--in-order'], { cwd });
        (await once(server, 'connection'))[0].resume();
        child.kill('SIGINT');
        await finished;
        assert.deepEqual(leftIn(cwd), []);
      });
    }

    test('a suite that made something as it loaded runs its hooks, though none of its tests is wanted, and no other does', async (t) => {
      const cwd = project(
        t,
        `
describe('backup', () => {
  afterAll(() => fs.writeFileSync('ran', ''));
  it('saves', () => {});
});
const shared = fs.mkdtempSync('file.lock');
afterAll(() => fs.rmdirSync(shared));
describe('cart', () => { it('adds', () => {}); });
describe('store', () => {
  const folder = fs.mkdtempSync('store.lock');
  beforeAll(() => fs.writeFileSync(folder + '/row', ''));
  afterAll(() => { fs.rmSync(folder + '/row'); fs.rmdirSync(folder); });
  describe('when full', () => { it('refuses', () => fs.writeFileSync('ran', '')); });
});`,
      );
      const { status, stderr } = await flakerad(['replay', 'adds'], { cwd });
      assert.deepEqual([status, leftIn(cwd)], [0, []], stderr);
    });
  });
}
