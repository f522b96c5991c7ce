const assert = require('node:assert/strict');
const { once } = require('node:events');
const net = require('node:net');
const { test } = require('node:test');
const { createProject, start } = require('./support.js');

const SURVIVOR_TIMEOUT = { timeout: 60_000 };

// It lives until it is killed or the test hangs up, and its connection closes when it dies.
const SERVER = `
  process.on('SIGINT', () => {}).on('SIGTERM', () => {}).on('SIGHUP', () => {});
  require('node:net').connect(process.env.PORT, '127.0.0.1').resume();
`;

/** Hunts `suite`, which starts `server.js`, and sends `signal` once that runs. Resolves when both are gone. */
async function signalDuring(t, suite, signal) {
  const listener = net.createServer().listen(0, '127.0.0.1');
  t.after(() => listener.close());
  await once(listener, 'listening');

  const cwd = createProject(t, { 'suite.js': suite, 'server.js': SERVER });
  const env = { PORT: listener.address().port };
  const { child, finished } = start('flakehunter', ['--reports', 'reports', '--', 'node', 'suite.js'], { cwd, env });
  const [server] = await once(listener, 'connection');
  t.after(() => server.destroy());

  child.kill(signal);
  await once(server.resume(), 'close');
  return finished;
}

const startServer = (options) => `require('node:child_process').spawn('node', ['server.js'], ${options})`;

for (const signal of ['SIGKILL', 'SIGINT', 'SIGTERM', 'SIGHUP']) {
  test(`${signal} leaves no descendant running`, SURVIVOR_TIMEOUT, async (t) => {
    assert.equal((await signalDuring(t, startServer('{}'), signal)).signal, signal);
  });
}

test('a suite that ignores Ctrl-C is killed', SURVIVOR_TIMEOUT, async (t) => {
  assert.equal((await signalDuring(t, "require('./server.js')", 'SIGINT')).signal, 'SIGINT');
});

test('Ctrl-C lets a suite stop a server that it detached', SURVIVOR_TIMEOUT, async (t) => {
  const suite = `
    process.on('SIGINT', () => server.kill('SIGKILL'));
    const server = ${startServer('{ detached: true }')};
  `;
  assert.equal((await signalDuring(t, suite, 'SIGINT')).signal, 'SIGINT');
});
