// A diagnosis must do no harm, and must survive whatever the test does.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { test } = require('node:test');
const { destination } = require('../npm/hooks/controls/effects.js');
const { createProject, flakerad, start } = require('./support.js');

const project = (t, body, files) =>
  createProject(t, {
    'package.json': { scripts: { test: 'node --test' } },
    'a.test.js': `const fs = require('node:fs');\nrequire('node:test').test('works', async () => { ${body} });`,
    ...files,
  });

async function listen(t) {
  const server = net.createServer().listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  return server;
}

test('only loopback counts as this machine', () => {
  const isRemote = (...args) => destination(args).isRemote;
  const local = [
    [80],
    [{ __proto__: null, port: 80 }],
    ['80', 'localhost'],
    ['/tmp/db.sock'],
    [{ port: 1, host: '127.8.0.1' }],
    [[{ port: 1, host: '::1' }]],
  ];
  const remote = ['192.0.2.1', '2001:db8::1', 'localhost.example', '127.0.0.1.example', 'db'].map((host) => [1, host]);
  assert.deepEqual([...local.filter((args) => isRemote(...args)), ...remote.filter((args) => !isRemote(...args))], []);
});

test('a connection to another machine is refused until it is allowed, and safe mode then runs at most 20 times', async (t) => {
  const server = await listen(t);
  let connections = 0;
  server.on('connection', (socket) => socket.end(String(++connections)));
  // The name is never looked up: the test's own stub resolves it to our server.
  const options = `{ host: 'payments.invalid', port: ${server.address().port}, autoSelectFamily: false, lookup: (_host, _options, done) => done(null, '127.0.0.1', 4) }`;
  const cwd = project(
    t,
    `await require('node:events').once(require('node:net').connect(${options}).resume(), 'close');`,
  );

  const refused = await flakerad(['watch', 'works'], { cwd });
  assert.deepEqual([refused.status, connections], [2, 0]);
  assert.match(refused.stderr, /connect to payments\.invalid:\d+[^]*--safe-mode[^]*--allow-side-effects/);

  const { totalRuns } = JSON.parse((await flakerad(['watch', 'works', '--safe-mode', '--json'], { cwd })).stdout);
  assert.ok(connections === totalRuns && totalRuns <= 20, `${connections} connections in ${totalRuns} runs`);
});

test('tracked files that change are reported, and --before-each-run resets leftovers', async (t) => {
  const body = "fs.appendFileSync('log.txt', '.'); fs.writeFileSync('lock', '', { flag: 'wx' });";
  const cwd = project(t, body, { 'log.txt': '', 'reset.js': "require('node:fs').rmSync('lock', { force: true });" });
  execFileSync('git', ['init', '--quiet'], { cwd });
  execFileSync('git', ['add', 'log.txt', 'a.test.js'], { cwd });
  const watch = async (...flags) =>
    JSON.parse((await flakerad(['watch', 'works', '--fast', '--json', ...flags], { cwd })).stdout);

  const leftover = await watch();
  assert.equal(leftover.verdict, 'environment-dependent');
  assert.match(leftover.hints.join('\n'), /leaves something behind[^]*It wrote log\.txt, lock/);
  assert.deepEqual(leftover.notes, ['Tracked files changed while the tests ran: log.txt']);
  assert.equal((await watch('--before-each-run', 'node reset.js')).verdict, 'not-reproduced');
});

test('a hang, a crash and an unhandled rejection are failures', async (t) => {
  const failures = [
    ['for (;;);', /hung/],
    ["process.kill(process.pid, 'SIGKILL');", /process ended during the test/],
    ["Promise.reject(new Error('dropped'));", /dropped/],
  ];
  for (const [body, message] of failures) {
    const limit = body.startsWith('for') ? ['--timeout', '300ms'] : [];
    const { status, stdout } = await flakerad(['replay', 'works', ...limit], { cwd: project(t, body) });
    assert.equal(status, 1);
    assert.match(stdout, message);
  }
});

test('hooks that did not load are an error, not a pass', async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'jest' }, jest: { runner: './runner.js' } },
    'runner.js':
      'module.exports = class { supportsEventEmitters = true; on() { return () => {}; } async runTests() {} };',
    'a.test.js': "test('works', () => {});",
  });
  const { status, stderr } = await flakerad(['watch', 'works'], { cwd });
  assert.equal(status, 2);
  assert.match(stderr, /hooks did not load[^]*flakehunter/);
});

for (const signal of ['SIGINT', 'SIGKILL']) {
  test(`${signal} during a run leaves no child`, { timeout: 60_000 }, async (t) => {
    const server = await listen(t);
    // The third run connects and waits. Its connection closes when it dies.
    const body = `
      fs.appendFileSync('runs', '.');
      if (fs.readFileSync('runs').length < 3) return;
      await require('node:events').once(require('node:net').connect(${server.address().port}, '127.0.0.1').resume(), 'close');`;
    const cwd = project(t, body);
    const env = { TMPDIR: path.join(cwd, 'tmp') };
    fs.mkdirSync(env.TMPDIR);
    const { child, finished } = start('flakerad', ['watch', 'works', '--json'], { cwd, env });
    const [socket] = await once(server, 'connection');
    child.kill(signal);
    await once(socket.resume(), 'close');
    const { stdout } = await finished;
    if (signal === 'SIGKILL') return;
    const { verdict, baseline } = JSON.parse(stdout);
    assert.deepEqual([verdict, baseline.runs, fs.readdirSync(env.TMPDIR)], ['inconclusive', 1, []]);
  });
}

test('an error that the test itself listens for is no failure', async (t) => {
  const body = `
    process.removeAllListeners('unhandledRejection');
    await new Promise((done) => { process.once('unhandledRejection', done); Promise.reject(new Error('expected')); });`;
  assert.equal((await flakerad(['replay', 'works'], { cwd: project(t, body) })).status, 0);
});

test('top-level clean-up after an awaited test still runs', async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'node --test' } },
    'a.test.mjs': `
      import fs from 'node:fs';
      import { test } from 'node:test';
      fs.mkdirSync('work');
      await test('works', () => {});
      await test('later', () => {});
      fs.rmdirSync('work');`,
  });
  assert.deepEqual(
    [(await flakerad(['replay', 'works'], { cwd })).status, fs.existsSync(path.join(cwd, 'work'))],
    [0, false],
  );
});
