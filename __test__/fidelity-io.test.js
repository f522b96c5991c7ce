// What a late operation must keep as it is, and what it must still make late.
const assert = require('node:assert/strict');
const childProcess = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const net = require('node:net');
const path = require('node:path');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { outcomeOf, textOf } = require('./differential/events.js');
const { runUnder } = require('./differential/harness.js');
const { createProject } = require('./support.js');

/** Longer than any test, so that nothing here depends on the machine's speed. */
const NEVER_MS = 600_000;

/** Runs a program with the first call of `what` late, and resolves to its result. */
async function withLate(what, ms, program) {
  const call = `${what}@${path.basename(__filename)}#1.1`;
  const { result, trace } = await runUnder(
    { pace: { mode: 'schedule', prompt: false, delays: [{ kind: 'late', call, ms }] } },
    program,
  );
  const calls = trace.moments.map((moment) => moment.call);
  assert.ok(calls.includes(call), `${call} is not among ${calls}`);
  return result;
}

async function listen(t, server) {
  t.after(() => server.close().closeAllConnections?.());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

const EFFECTS = {
  'fs.writeFile': (from, to) => outcomeOf((done) => fs.writeFile(to, 'x', done)),
  'fs.rename': (from, to) => outcomeOf((done) => fs.rename(from, to, done)),
  'fs.promises.writeFile': (from, to) => fs.promises.writeFile(to, 'x'),
  'fs.promises.appendFile': (from, to) => fs.promises.appendFile(to, 'x'),
  'fs.promises.mkdir': (from, to) => fs.promises.mkdir(to, { recursive: true }),
  'fs.promises.copyFile': (from, to) => fs.promises.copyFile(from, to),
  'fs.promises.cp': (from, to) => fs.promises.cp(from, to),
  'fs.promises.symlink': (from, to) => fs.promises.symlink(path.dirname(from), to, 'junction'),
  'fs.promises.rm': (from) => fs.promises.rm(from),
  'fs.createWriteStream': (from, to) => once(fs.createWriteStream(to).end('x'), 'close'),
};

for (const [what, effect] of Object.entries(EFFECTS)) {
  test(`a late ${what} has no effect until its time`, async (t) => {
    const folder = createProject(t, { from: 'x' });
    const listing = () => fs.readdirSync(folder).join();
    const before = listing();
    const [ended, meanwhile] = await withLate(what, NEVER_MS, async () => [
      effect(path.join(folder, 'from'), path.join(folder, 'to')),
      await sleep(20).then(listing),
    ]);
    await ended;
    assert.equal(meanwhile, before);
    assert.notEqual(listing(), before);
  });
}

test('every fs function refuses bad arguments when and as it does on plain Node', async (t) => {
  const missing = path.join(createProject(t, {}), 'no', 'such');
  const unopened = 2 ** 30;
  const keys = Object.keys(fs).filter((key) => fs[`${key}Sync`] && fs[key] && !/^(exists|glob|mkdir|rm)$/.test(key));
  const rests = [[], ['\0'], [-9], [missing, 'bad'], [missing, 99], [{}, {}], [1.5, 1.5], [0, Symbol.iterator]];
  const cases = keys.flatMap((key) =>
    [missing, unopened, 2 ** 31, 1.5, null].flatMap((first) => rests.map((rest) => [key, first, ...rest])),
  );
  const tryAll = () =>
    Promise.all(cases.map(async ([key, ...args]) => [key, args, await outcomeOf((done) => fs[key](...args, done))]));
  const { result } = await runUnder({ pace: { mode: 'late-neighbours', ms: 5 }, asNeighbour: true }, tryAll);
  assert.deepEqual(result, await tryAll());
});

test("an error from Node's C++ does not seem to come from the hooks", async () => {
  const { beginsInHooks } = require('../npm/hooks/stack.js');
  const refuse = () =>
    assert.throws(
      () => fs.access(__filename, 99, assert.fail),
      ({ stack }) => !beginsInHooks(stack),
    );
  await runUnder({ probe: true }, refuse);
});

test('a write is not overtaken by a later one to its descriptor', async (t) => {
  const file = path.join(createProject(t, {}), 'a');
  const [written, meanwhile] = await withLate('fs.write', NEVER_MS, async () => {
    const fd = fs.openSync(file, 'w');
    const writes = [0, 1].map((at) => outcomeOf((done) => fs.write(fd, 'x', at, done)));
    await sleep(20);
    return [Promise.all(writes).finally(() => fs.closeSync(fd)), fs.readFileSync(file, 'utf8')];
  });
  await written;
  assert.deepEqual([meanwhile, fs.readFileSync(file, 'utf8')], ['', 'xx']);
});

test("a handle's close waits for a late read", async () => {
  const text = await withLate('fileHandle.readFile', 20, async () => {
    const handle = await fs.promises.open(__filename);
    return (await Promise.all([handle.readFile('utf8'), handle.close()]))[0];
  });
  assert.equal(text, fs.readFileSync(__filename, 'utf8'));
});

test("a socket's late write succeeds at once, travels late, and survives destroy", async (t) => {
  const server = net.createServer();
  const port = await listen(t, server);
  const seen = await withLate('socket.write', NEVER_MS, async () => {
    const client = net.connect(port, '127.0.0.1');
    const [[peer]] = await Promise.all([once(server, 'connection'), once(client, 'connect')]);
    const received = textOf(peer);
    await new Promise((resolve) => client.write('a', resolve));
    client.write('b');
    await sleep(20);
    const meanwhile = peer.bytesRead;
    client.destroy();
    return [meanwhile, await received];
  });
  assert.deepEqual(seen, [0, 'ab']);
});

test('a late socket fills up', async (t) => {
  const port = await listen(
    t,
    net.createServer((peer) => peer.resume()),
  );
  await withLate('socket.write', NEVER_MS, async () => {
    const client = net.connect(port, '127.0.0.1');
    await once(client, 'connect');
    while (client.write(Buffer.alloc(1024))) assert.ok(client.bytesWritten < 2 ** 20);
    client.destroy();
  });
});

test('a reset does not overtake the data that came before it', async (t) => {
  const server = net.createServer();
  const port = await listen(t, server);
  const text = await withLate('socket.connect', 100, async () => {
    const client = net.connect(port, '127.0.0.1').on('error', () => {});
    const received = textOf(client);
    const [peer] = await once(server, 'connection');
    peer.write('last words');
    while (client.bytesRead === 0) await sleep(1);
    peer.resetAndDestroy();
    return received;
  });
  assert.equal(text, 'last words');
});

test('a late fetch is sent late, and an abort does not wait for it', async (t) => {
  let requests = 0;
  const port = await listen(
    t,
    http.createServer((_request, response) => response.end(String(++requests))),
  );
  const error = await withLate('fetch', NEVER_MS, () =>
    fetch(`http://127.0.0.1:${port}`, { signal: AbortSignal.timeout(50) }).catch(({ name }) => name),
  );
  assert.deepEqual([error, requests], ['TimeoutError', 0]);
});

test('a late fetch keeps its dispatcher', async () => {
  const dispatcher = {
    dispatch({ path: asked }) {
      throw new Error(asked);
    },
  };
  const cause = await withLate('fetch', 5, () =>
    fetch('http://127.0.0.1:65000/asked', { dispatcher }).catch((error) => error.cause.message),
  );
  assert.equal(cause, '/asked');
});

test('a late child goes on while a synchronous one waits for it', async (t) => {
  const cwd = createProject(t, {});
  const wait = "setInterval(() => require('fs').existsSync('mark') && process.exit(), 5)";
  const [closed, status] = await withLate('child_process.spawn', NEVER_MS, () => {
    const child = childProcess.spawn(process.execPath, ['-e', "require('fs').writeFileSync('mark', '')"], { cwd });
    return [
      once(child, 'close'),
      childProcess.spawnSync(process.execPath, ['-e', wait], { cwd, timeout: 20_000 }).status,
    ];
  });
  await closed;
  assert.equal(status, 0);
});
