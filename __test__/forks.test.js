// A fork must be as good as a process of its own, or give way to one.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { platformName } = require('../npm/lib/platform.js');
const { ROOT, createProject, flakerad } = require('./support.js');

const skip = platformName() !== 'linux-x64-gnu';

const RUNNERS = {
  node: { script: 'node --test', header: "const { before: beforeAll, describe, test } = require('node:test');" },
  mocha: { script: 'mocha a.test.js', header: 'const [test, beforeAll] = [it, before];' },
  jasmine: { script: 'jasmine a.test.js', header: 'const test = it;' },
  jest: { script: 'jest', header: '' },
  vitest: { script: 'vitest --globals', header: '' },
};

/** Diagnoses a test called "works", which may `note` values for us. */
async function watch(t, runner, source, { files, flags = [], script = RUNNERS[runner].script } = {}) {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: script } },
    'a.test.js': `${RUNNERS[runner].header}
      const [assert, crypto, fs] = [require('assert'), require('crypto'), require('fs')];
      const note = (...values) => fs.appendFileSync('notes', JSON.stringify(values) + '\\n');
      ${source}`,
    notes: '',
    ...files,
  });
  const { stdout, stderr } = await flakerad(['watch', 'works', '--fast', '--json', '--debug', ...flags], { cwd });
  assert.ok(stdout, stderr);
  const lines = fs.readFileSync(path.join(cwd, 'notes'), 'utf8').split('\n').filter(Boolean);
  return {
    ...JSON.parse(stdout),
    values: lines.map((line) => JSON.parse(line)),
    forks: stderr.split('is_fork=true').length - 1,
    heldBefore: /a template has loaded before="(.*)"/.exec(stderr)?.[1],
    fallback: /(?:no more forks|not forking at that point) reason="(.*)"/.exec(stderr)?.[1],
  };
}

function assertForksPass(found, heldBefore) {
  assert.deepEqual([found.verdict, found.fallback, found.heldBefore], ['not-reproduced', undefined, heldBefore]);
  assert.ok(found.forks > found.totalRuns / 2 && found.forks < found.totalRuns, `${found.forks} forks`);
}

/** OpenSSL knows of forks, so runs that differ in the first value were not given one seed. */
function assertUnrepeated(values) {
  const unseeded = [...new Map(values.map((run) => [run[0], run])).values()];
  assert.ok(unseeded.length > 20);
  // Forks of two templates may meet by chance.
  for (const column of unseeded[0].keys())
    assert.ok(new Set(unseeded.map((run) => run[column])).size > unseeded.length * 0.8, `value ${column}`);
}

for (const runner of Object.keys(RUNNERS)) {
  test(`${runner}: a fork has its own random values, id and hooks, and the names of functions`, { skip }, async (t) => {
    const source = `
      const { random } = Math;
      const { named } = require('./named.js');
      let setUps = 0;
      beforeAll(() => void (setUps += 1));
      test('works', () => {
        assert.equal(setUps, 1);
        assert.match(named(), /exports\\.named/);
        const inContext = require('vm').runInNewContext('Math.random()', {}, { filename: 'node:elsewhere' });
        const own = [random(), crypto.randomUUID(), crypto.randomInt(2 ** 47), inContext, process.pid];
        note(crypto.randomBytes(16).toString('hex'), ...own);
      });`;
    const found = await watch(t, runner, source, { files: { 'named.js': 'exports.named = () => new Error().stack;' } });
    assertForksPass(found, 'the hooks');
    assertUnrepeated(found.values);
  });
}

describe('a template is held before the project', { skip }, () => {
  const passes = (loading, body) => `${loading}; test('works', async () => { ${body} });`;

  test('draws, and its seed is that of the cold replay', async (t) => {
    const files = { 'lib/node_modules/keys/index.js': 'exports.key = Math.random().toString(36);' };
    const loading = "require('./lib/node_modules/keys'); const drawn = Math.random()";
    const found = await watch(t, 'node', passes(loading, 'assert.ok(drawn < 0.6, `drew ${drawn}`)'), { files });
    assert.deepEqual([found.kind, found.heldBefore, found.fallback], ['random', 'Math.random', undefined]);
    assert.equal(found.sites[0].line, 4);
  });

  test('reads its id', async (t) => {
    const found = await watch(t, 'node', passes('const { pid } = process', 'assert.equal(pid, process.pid)'));
    assertForksPass(found, 'process.pid');
  });

  test('sets a timer, which would grow old', async (t) => {
    const loading =
      'let isSet = false; const set = new Promise((done) => setTimeout(done, 1)).then(() => (isSet = true))';
    assertForksPass(await watch(t, 'node', passes(loading, 'await set; assert.ok(isSet)')), 'setTimeout');
  });

  test('starts a stopwatch, which would run on', async (t) => {
    const found = await watch(t, 'node', passes('const started = performance.now()', 'note(started)'));
    assertForksPass(found, 'performance.now');
    assert.ok(new Set(found.values.flat()).size > found.totalRuns / 2);
  });

  test('opens a file, whose position the forks would share', async (t) => {
    const loading = "const file = fs.openSync('package.json')";
    const found = await watch(t, 'node', passes(loading, "assert.match(fs.readFileSync(file, 'utf8'), /scripts/)"));
    assertForksPass(found, 'openSync');
  });

  test('loads a native addon, which may start threads', async (t) => {
    const files = { 'own.node': fs.readFileSync(path.join(ROOT, 'npm', 'lib', 'flakerad.node')) };
    const source = passes("const own = require('./own.node')", 'assert.ok(own.Job)');
    assertForksPass(await watch(t, 'node', source, { files }), 'dlopen');
  });

  test('opens a port, which the parent would keep open', async (t) => {
    const loading = "const net = require('net'), server = net.createServer().listen(0).unref()";
    const body = `
      const { port } = server.address();
      await new Promise((done) => server.close(done));
      await assert.rejects(require('events').once(net.connect(port, '127.0.0.1'), 'connect'));`;
    assertForksPass(await watch(t, 'mocha', passes(loading, body)), 'listen');
  });

  test('reads a file that the test writes', async (t) => {
    const loading = "const before = fs.readFileSync('notes', 'utf8')";
    const found = await watch(
      t,
      'node',
      passes(loading, "assert.equal(fs.readFileSync('notes', 'utf8'), before); note()"),
    );
    assertForksPass(found, 'readFileSync');
  });
});

describe('a fork', { skip }, () => {
  test("shares Vitest's channel for a late import", async (t) => {
    const source = "test('works', async () => assert.equal((await import('./late.ts')).late, 1));";
    assertForksPass(
      await watch(t, 'vitest', source, { files: { 'late.ts': 'export const late: number = 1;' } }),
      'the hooks',
    );
  });

  test("does not spoil Vitest's channel by dying with a request under way", async (t) => {
    const source = `test('works', async () => {
      const late = import('./late.ts');
      if (Math.random() < 0.3) process.reallyExit(3);
      assert.equal((await late).late, 1);
    });`;
    const options = { files: { 'late.ts': 'export const late: number = 1;' } };
    const found = await watch(t, 'vitest', source, options);
    assert.deepEqual([found.kind, found.failure.error, found.fallback], ['random', 'Crash', undefined]);
  });

  test('has timers that last their time, however long its parent has waited', async (t) => {
    const source = `test('works', async () => {
      const started = performance.now();
      await new Promise((done) => setTimeout(done, 20));
      assert.ok(performance.now() - started > 10);
    });`;
    assertForksPass(await watch(t, 'mocha', source), 'the hooks');
  });

  test('gets a server and a file of its own from beforeAll', async (t) => {
    const source = `const server = require('net').createServer();
      beforeAll(() => new Promise((done) => (fs.writeFileSync('once', ''), server.listen(0, done))));
      test('works', () => (fs.unlinkSync('once'), require('util').promisify(server.close).call(server)));`;
    assertForksPass(await watch(t, 'jest', source), 'the hooks');
  });

  test("tears down a Jest environment of the project's own", async (t) => {
    const own = `module.exports = class extends require('jest-environment-node').TestEnvironment {
      teardown() { require('fs').rmSync('made', { force: true }); return super.teardown(); }
    };`;
    const source = "test('works', () => fs.writeFileSync('made', '', { flag: 'wx' }));";
    const options = { files: { 'own.js': own }, script: 'jest --env ./own.js' };
    assertForksPass(await watch(t, 'jest', source, options), 'the hooks');
  });

  test('ends after a full collection, which wakes a thread that it lacks', async (t) => {
    const source = `test('works', () => {
      for (let round = 0; round < 3; round++) gc();
      setTimeout(() => {}, 5);
    });`;
    assertForksPass(await watch(t, 'node', source, { script: 'node --expose-gc --test' }), 'the hooks');
  });

  for (const [runner, source] of Object.entries({
    mocha: "test('works', () => { note('made'); process.once('beforeExit', () => note('removed')); });",
    vitest: `const using = test.extend({
      thing: [async ({}, use) => { note('made'); await use(1); note('removed'); }, { scope: 'worker' }],
    });
    using('works', ({ thing }) => assert.ok(thing));`,
  })) {
    test(`runs what ${runner} would as its process ends`, async (t) => {
      const found = await watch(t, runner, source);
      assertForksPass(found, 'the hooks');
      assert.match(found.values.join(' '), /^(made removed ?)+$/);
    });
  }

  test('dies as Node would when a listener for uncaught errors throws', async (t) => {
    const source = `test('works', () => new Promise(() => {
      process.prependListener('uncaughtException', (error) => { throw error; });
      setImmediate(() => assert.fail());
    }));`;
    const found = await watch(t, 'node', source, { flags: ['--reruns', '1'] });
    assert.match(found.failure.message, /exit status: 7/);
    assert.ok(found.forks > 0);
  });

  test('leaves no process to the next', async (t) => {
    const source = `test('works', () => {
      for (const [id] of fs.readFileSync('notes', 'utf8').split('\\n').filter(Boolean).slice(-1).map(JSON.parse))
        assert.doesNotMatch(fs.existsSync('/proc/' + id) ? fs.readFileSync('/proc/' + id + '/stat', 'utf8') : '', /\\(sleep\\) S/);
      const child = require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
      child.unref();
      note(child.pid);
    });`;
    assertForksPass(await watch(t, 'node', source), 'the hooks');
  });

  test("is made later, where the runner has a loader's thread", async (t) => {
    const options = { script: 'mocha -n import=tsx a.test.js' };
    const found = await watch(t, 'mocha', "test('works', () => {});", options);
    assert.deepEqual([found.verdict, found.heldBefore], ['not-reproduced', 'the hooks']);
    assert.ok(found.forks > found.totalRuns / 2);
  });

  test("is made earlier, for a test that needs esbuild's process", async (t) => {
    const source = `import { transform } from 'esbuild';
      import { test } from 'node:test';
      await transform('0');
      test('works', () => transform('1'));`;
    const options = {
      files: { 'b.test.mjs': source },
      script: 'node --test b.test.mjs',
      flags: ['--file', 'b.test.mjs'],
    };
    const found = await watch(t, 'node', '', options);
    assert.deepEqual([found.verdict, found.forks > found.totalRuns / 2], ['not-reproduced', true]);
    assert.match(found.fallback, /needs a tool's process/);
  });

  test("is made earlier, for a test that needs a loader's thread", async (t) => {
    const files = {
      'register.mjs': "import { register } from 'node:module'; register('data:text/javascript,');",
      'late.mjs': '',
    };
    const options = { files, script: 'node --import ./register.mjs --test a.test.js' };
    const found = await watch(t, 'node', "test('works', () => import('./late.mjs'));", options);
    assert.equal(found.verdict, 'not-reproduced');
    assert.match(found.fallback, /needs a thread/);
  });
});

for (const [runner, config] of Object.entries({
  jest: { 'jest.config.js': "module.exports = { globalSetup: './up.cjs', globalTeardown: './down.cjs' };" },
  vitest: { 'vitest.config.mjs': "export default { test: { globalSetup: './both.mjs' } };" },
})) {
  test(`${runner}: a diagnosis does not repeat the global set-up`, { skip }, async (t) => {
    const noting = (word) => `module.exports = () => require('fs').appendFileSync('notes', '"${word}"\\n');`;
    const both = "export { default as setup } from './up.cjs'; export { default as teardown } from './down.cjs';";
    const files = { ...config, 'up.cjs': noting('up'), 'down.cjs': noting('down'), 'both.mjs': both };
    const { values } = await watch(t, runner, "test('works', () => {});", { files });
    assert.match(values.join(''), /^(updown)+$/);
  });
}

const lacksGlobalSetup = !process.allowedNodeEnvironmentFlags.has('--test-global-setup');

test('node: each global set-up is torn down', { skip: skip || lacksGlobalSetup }, async (t) => {
  const both = `const noting = (word) => () => require('fs').appendFileSync('notes', '"' + word + '"\\n');
    exports.globalSetup = noting('up');
    exports.globalTeardown = noting('down');`;
  const options = { files: { 'both.cjs': both }, script: 'node --test --test-global-setup=./both.cjs' };
  const { values } = await watch(t, 'node', "test('works', () => {});", options);
  assert.match(values.join(''), /^(updown)+$/);
});

describe('forks give way', { skip }, () => {
  test('to a server of the global set-up', async (t) => {
    const files = {
      'jest.config.js': "module.exports = { globalSetup: './serve.js' };",
      'serve.js': "module.exports = () => void require('net').createServer().listen(0).unref();",
    };
    const found = await watch(t, 'jest', "test('works', () => {});", { files });
    assert.deepEqual([found.verdict, found.forks, found.fallback], ['not-reproduced', 0, 'a socket is open']);
  });

  test('to a test that starts a thread', async (t) => {
    const source = `const { Worker } = require('worker_threads');
      test('works', () => require('events').once(new Worker('gc()', { eval: true }), 'exit'));`;
    const found = await watch(t, 'node', source, { script: 'node --expose-gc --test' });
    assert.deepEqual([found.verdict, found.forks, found.fallback], ['not-reproduced', 0, 'it starts a thread']);
  });

  test('to a thread that is started at load', async (t) => {
    const source = `const echo = "const { parentPort: port } = require('worker_threads'); port.on('message', () => port.postMessage(1))";
      const thread = new (require('worker_threads').Worker)(echo, { eval: true });
      test('works', () => (thread.postMessage(0), require('events').once(thread, 'message').then(() => thread.terminate())));`;
    const found = await watch(t, 'node', source, { flags: ['--reruns', '1'] });
    assert.deepEqual([found.verdict, found.forks, found.fallback], ['not-reproduced', 0, 'it starts a thread']);
  });

  test("to an environment of the project's own, which is torn down each time", async (t) => {
    const files = {
      'own.mjs': `import fs from 'node:fs';
        const note = (what) => fs.appendFileSync('notes', JSON.stringify([what]) + '\\n');
        export default { name: 'own', viteEnvironment: 'ssr', setup: () => (note('up'), { teardown: () => note('down') }) };`,
    };
    const options = { files, script: 'vitest --globals --environment ./own.mjs', flags: ['--reruns', '1'] };
    const found = await watch(t, 'vitest', "test('works', () => assert.ok(Math.random() < 0.5));", options);
    assert.deepEqual([found.forks, found.fallback], [0, "the environment ./own.mjs is the project's own"]);
    assert.match(found.values.join(' '), /^(up down ?)+$/);
  });

  test('when only they fail', async (t) => {
    const source = `const loaded = require('./count.json');
      test('works', () => {
        assert.equal(Number(fs.readFileSync('count.json')), loaded);
        require('child_process').execSync('echo ' + (loaded + 1) + ' > count.json');
      });`;
    const found = await watch(t, 'node', source, { files: { 'count.json': '0' } });
    assert.deepEqual([found.verdict, found.fallback], ['not-reproduced', 'cold runs disagree with them']);
  });

  test('to --no-fork', async (t) => {
    const found = await watch(t, 'node', "test('works', () => assert.ok(Math.random() < 0.6));", {
      flags: ['--no-fork'],
    });
    assert.deepEqual([found.kind, found.forks], ['random', 0]);
  });
});
