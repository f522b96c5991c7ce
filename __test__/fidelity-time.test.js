// What the controls of timers, clocks and seeds must keep as it is, and what they must reach.
const assert = require('node:assert/strict');
const crypto = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const net = require('node:net');
const { test } = require('node:test');
const promises = require('node:timers/promises');
const { runUnder } = require('./differential/harness.js');
const { createProject, flakerad } = require('./support.js');

const PROMPT = { pace: { mode: 'prompt' } };
const CLOCK = '2031-06-15T12:00:00.999Z';
const FILE = 'fidelity-time.test.js';

const resultUnder = async (held, program) => (await runUnder(held, program)).result;

test('a cleared timer stays cleared, whoever cleared it', async () => {
  const unhooked = clearTimeout;
  await runUnder(PROMPT, async () => {
    const refreshed = setTimeout(assert.fail, 1);
    clearTimeout(refreshed);
    refreshed.refresh();
    unhooked(setTimeout(assert.fail, 1));
    await promises.setTimeout(5);
  });
});

test('a prompt timer waits for immediates, but not for an endless chain of them', async () => {
  const turnsBeforeTimer = async () => {
    let [turns, hasFired] = [0, false];
    setTimeout(() => (hasFired = true), 1);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    for (; ; turns++) {
      if (hasFired) return turns;
      await new Promise((done) => setImmediate(done));
    }
  };
  assert.ok((await resultUnder(PROMPT, turnsBeforeTimer)) > 20);
});

test("AbortSignal.timeout does not follow the test's mock timers, and keeps its id", async (t) => {
  const { result, trace } = await runUnder({ probe: true }, () => {
    t.mock.timers.enable({ apis: ['setTimeout'] });
    const signal = AbortSignal.timeout(60_000);
    t.mock.timers.tick(60_000);
    t.mock.timers.reset();
    return signal.aborted;
  });
  assert.deepEqual([result, trace.timers], [false, [{ call: `setTimeout@${FILE}#1.1`, ms: 60_000, fired: false }]]);
});

test('a hooked function prints as itself', async () => {
  const print = () =>
    [Date, Date.now, Math.random, setTimeout, fs.readFile, Function.prototype.toString].flatMap((fn) => [
      String(fn),
      Function.prototype.toString.call(fn),
    ]);
  assert.deepEqual(await resultUnder({ ...PROMPT, seed: 1 }, print), print());
});

test('a draw of no bytes calls back as on plain Node, and uses nothing up', async () => {
  function drawNothing() {
    const seen = [];
    const note = (error, bytes) => seen.push([error, bytes.toString('hex')]);
    crypto.randomFill(Buffer.alloc(0), note);
    crypto.randomFill(Buffer.alloc(2), 1, 0, note);
    crypto.randomBytes(0, note);
    return [...seen];
  }
  const next = await resultUnder({ seed: 1 }, () => crypto.randomInt(1e9));
  const held = await resultUnder({ ...PROMPT, seed: 1 }, () => [drawNothing(), crypto.randomInt(1e9)]);
  assert.deepEqual(held, [drawNothing(), next]);
});

test('prompt: the clock follows a promised interval', async () => {
  const times = await resultUnder(PROMPT, async () => {
    const [start, seen] = [Date.now(), []];
    for await (const _ of promises.setInterval(10)) if (seen.push(Date.now() - start) === 3) break;
    return seen;
  });
  assert.deepEqual(times, [10, 20, 30]);
});

for (const side of ['client', 'server']) {
  test(`prompt: the clock follows the timeout of a ${side}'s socket`, async () => {
    const waited = await resultUnder(PROMPT, async () => {
      const server = http.createServer().listen(0, '127.0.0.1');
      await once(server, 'listening');
      const start = Date.now();
      const request = http.get({ host: '127.0.0.1', port: server.address().port, agent: false }).on('error', () => {});
      await once({ client: request, server }[side].setTimeout(30), 'timeout');
      const ms = Date.now() - start;
      request.destroy();
      server.close().closeAllConnections();
      return ms;
    });
    assert.equal(waited, 30);
  });
}

test("prompt: a socket's timeout that is set again holds nothing up", async () => {
  await runUnder(PROMPT, async () => {
    const socket = new net.Socket().on('timeout', assert.fail);
    for (const ms of [1, 0, 2, 60_000]) socket.setTimeout(ms);
    await promises.setTimeout(5);
    socket.destroy();
  });
});

test('prompt: a stopwatch moves across I/O, by the same amount in every run', async () => {
  const elapsed = await resultUnder(PROMPT, async () => {
    const start = performance.now();
    await fs.promises.stat(__filename);
    return performance.now() - start;
  });
  assert.equal(elapsed, 2 ** -10);
});

test('prompt: a crowd of timers fires in due order, with promises settled and operations ended in between', async () => {
  const delays = Array.from({ length: 2000 }, (_, index) => 1 + ((index * 7) % 23));
  const log = await resultUnder(PROMPT, async () => {
    const seen = [];
    const note = (index) =>
      (index % 500 === 0 ? fs.promises.stat(__filename) : Promise.resolve()).then(() => seen.push(index));
    const timers = delays.map((ms, index) => setTimeout(() => seen.push(index) && note(index), ms));
    for (let index = 1; index < timers.length; index += 2) clearTimeout(timers[index]);
    await promises.setTimeout(24);
    return seen;
  });
  const kept = [...delays.keys()].filter((index) => index % 2 === 0).toSorted((a, b) => delays[a] - delays[b]);
  assert.deepEqual(
    log,
    kept.flatMap((index) => [index, index]),
  );
});

test('a timer keeps its id in a crowd that shares its callback', async () => {
  const stall = {
    mode: 'schedule',
    prompt: false,
    delays: [{ kind: 'stall', call: `setTimeout@${FILE}#2.600`, ms: 50 }],
  };
  const { result, trace } = await runUnder({ pace: stall }, async () => {
    const callback = () => {};
    for (let count = 0; count < 600; count++) {
      clearTimeout(setTimeout(callback, 1));
      setTimeout(callback, 1);
    }
    const setAt = performance.now();
    await promises.setTimeout(1);
    return performance.now() - setAt;
  });
  assert.ok(result >= 49, `it waited ${result} ms`);
  assert.deepEqual(
    trace.timers.slice(-2).map(({ call }) => call),
    [`setTimeout@${FILE}#1.250`, `setTimeout@${FILE}#2.250`],
  );
});

test('a version 7 UUID follows the seed and the clock', { skip: !crypto.randomUUIDv7 }, async () => {
  const draw = () => [crypto.randomUUIDv7(), crypto.randomInt(1e9)];
  const [uuid, next] = await resultUnder({ seed: 1, clock: CLOCK }, draw);
  assert.match(uuid, /^.{8}-.{4}-7.{3}-[89ab].{3}-.{12}$/);
  assert.equal(parseInt(uuid.slice(0, 13).replace('-', ''), 16), Date.parse(CLOCK));
  assert.equal((await resultUnder({ seed: 1, clock: CLOCK }, draw))[0], uuid);
  assert.notEqual((await resultUnder({ seed: 2, clock: CLOCK }, draw))[0], uuid);
  assert.equal(await resultUnder({ seed: 1 }, () => crypto.randomInt(1e9)), next);
});

test('Temporal.Now follows the clock', { skip: !globalThis.Temporal }, async () => {
  const { Now } = globalThis.Temporal;
  const read = () =>
    ['instant', 'zonedDateTimeISO', 'plainDateTimeISO', 'plainDateISO', 'plainTimeISO'].map((key) =>
      String(Now[key]('Pacific/Auckland')),
    );
  assert.deepEqual(await resultUnder({ ...PROMPT, clock: CLOCK }, read), [
    CLOCK,
    '2031-06-16T00:00:00.999+12:00[Pacific/Auckland]',
    '2031-06-16T00:00:00.999',
    '2031-06-16',
    '00:00:00.999',
  ]);
});

/** Replays a test with this body, and resolves to what it returned. */
async function seenIn(t, files, flags, body) {
  const cwd = createProject(t, {
    ...files,
    'a.test.js': `test('tells', async () => { throw new Error(JSON.stringify(await (async () => { ${body} })())); });`,
  });
  const { stdout, stderr } = await flakerad(['replay', 'tells', '--json', ...flags], { cwd });
  const { message } = JSON.parse(stdout || assert.fail(stderr)).failure;
  assert.doesNotThrow(() => JSON.parse(message), message);
  return JSON.parse(message);
}

for (const pool of ['forks', 'vmThreads']) {
  test(`the clock is still held after each of Vitest's mocks of Date, in ${pool}`, async (t) => {
    const body = `
      const years = [];
      const note = () => years.push(new Date().getUTCFullYear());
      const early = new Date('2001-06-01');
      vi.setSystemTime(early); note(); vi.useRealTimers(); note();
      vi.useFakeTimers({ now: early }); note(); vi.useRealTimers(); note();
      const spy = vi.spyOn(globalThis, 'Date').mockImplementation(function () { return early; }); note(); spy.mockRestore(); note();
      vi.stubGlobal('Date', function () { return early; }); note(); vi.unstubAllGlobals(); note();
      return years;`;
    const files = { 'package.json': { scripts: { test: `vitest run --globals --pool=${pool}` } } };
    assert.deepEqual(
      await seenIn(t, files, ['--clock', CLOCK], body),
      [2001, 2031, 2001, 2031, 2001, 2031, 2001, 2031],
    );
  });
}

test("prompt: jsdom's timers keep their arguments, numbers and order", async (t) => {
  const body = `
    const [start, seen] = [Date.now(), []];
    const note = (name) => seen.push([name, Date.now() - start]);
    AbortSignal.timeout(4).addEventListener('abort', () => note('abort'));
    clearTimeout(setTimeout(note, 1, 'cleared'));
    setTimeout(note, 2, 'timer');
    await new Promise((resolve) => setTimeout(resolve, 9));
    return [seen, String(Date)];`;
  const files = { 'package.json': { scripts: { test: 'jest --env=jsdom' } } };
  assert.deepEqual(await seenIn(t, files, ['--prompt'], body), [
    [
      ['timer', 2],
      ['abort', 4],
    ],
    String(Date),
  ]);
});
