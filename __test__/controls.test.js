// Each control, through one `flakerad replay` of a test that reports what it saw.
const assert = require('node:assert/strict');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

const HEADER = `
  const { test } = require('node:test');
  const [child, crypto, fs, http, zlib] = ['child_process', 'crypto', 'fs', 'http', 'zlib'].map(require);
  const { once } = require('node:events');
  const { promisify } = require('node:util');
  const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
  async function serve(t) {
    const server = http.createServer((request, response) => response.end(request.url)).listen(0, '127.0.0.1');
    t.after(() => server.close());
    await once(server, 'listening');
    return 'http://127.0.0.1:' + server.address().port;
  }
`;

/** Runs the body of an async function as a test, and returns what it returned. */
async function seenWith(t, flags, body) {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'node --test' } },
    'a.test.js': `${HEADER}test('tells', async (t) => { throw new Error(JSON.stringify(await (async () => { ${body} })())); });`,
  });
  const { stdout, stderr } = await flakerad(['replay', 'tells', '--json', ...flags], { cwd });
  const { message } = JSON.parse(stdout || assert.fail(stderr)).failure;
  assert.doesNotThrow(() => JSON.parse(message), message);
  return JSON.parse(message);
}

test('a seed gives the same values in every release', async (t) => {
  const body = `
    const hex = (bytes) => Buffer.from(bytes).toString('hex');
    return [
      Math.random(), crypto.randomInt(1000), crypto.randomUUID(), hex(crypto.randomBytes(3)),
      hex(crypto.randomFillSync(Buffer.alloc(4), 1, 2)), hex(globalThis.crypto.getRandomValues(new Uint8Array(3))),
      hex(crypto.getRandomValues(new Uint8Array(3))), globalThis.crypto.randomUUID(),
      hex(await promisify(crypto.randomBytes)(3)), await promisify(crypto.randomInt)(5, 1000),
      hex(await promisify(crypto.randomFill)(Buffer.alloc(3))), (await import('node:crypto')).randomInt(1000),
    ];`;
  assert.deepEqual(await seenWith(t, ['--seed', '1'], body), [
    0.8225734315885206,
    726,
    '5d8790ac-d609-457a-9334-e5e1b64a7f13',
    'f8b9b9',
    '00d27300',
    '553b58',
    'dae679',
    'c64c9e6a-a706-4685-bdc3-039c061bfaec',
    '678ce0',
    328,
    '071ac6',
    974,
  ]);
});

test('a library follows the seed, unless the test gives it its own', async (t) => {
  const body = `
    const { faker } = require('@faker-js/faker/locale/en');
    const unseeded = faker.number.int(1e9);
    faker.seed(42);
    return [unseeded, faker.number.int(1e9)];`;
  const [first, again, other] = await Promise.all(['1', '1', '2'].map((seed) => seenWith(t, ['--seed', seed], body)));
  assert.deepEqual(again, first);
  assert.notEqual(other[0], first[0]);
  assert.equal(other[1], first[1]);
});

test('the first read is the held instant, and Date is otherwise itself', async (t) => {
  const body = `
    class Day extends Date {}
    const first = new Day();
    await sleep(20);
    return [first.toISOString(), first instanceof Day, Date.now() > +first, new Date(5).constructor === Date, Date().includes('2031')];`;
  assert.deepEqual(await seenWith(t, ['--clock', '2031-06-15T12:00:00.999Z'], body), [
    '2031-06-15T12:00:00.999Z',
    true,
    true,
    true,
    true,
  ]);
});

test('two reads can be made to tie, or not to', async (t) => {
  const body = `const a = Date.now(); await sleep(5); const b = Date.now(); return [b === a, Date.now() > b];`;
  assert.deepEqual(await seenWith(t, ['--same-ms', 'Date.now@a.test.js#2.1'], body), [true, true]);
  assert.deepEqual(await seenWith(t, ['--next-ms'], body), [false, true]);
});

test('prompt: operations finish in the order started, timers wait for them, and time follows the timers', async (t) => {
  const body = `
    const [events, date, watch, nanos] = [[], Date.now(), performance.now(), process.hrtime.bigint()];
    const note = (name) => () => events.push(name);
    setTimeout(note('2 ms'), 2);
    clearTimeout(setTimeout(note('cleared'), 1));
    require('node:timers/promises').setTimeout(1).then(note('1 ms'));
    crypto.pbkdf2('a', 'b', 20000, 8, 'sha256', note('crypto'));
    fs.promises.readFile(__filename).then(note('read'));
    fs.stat(__filename, note('stat'));
    let ticks = 0;
    const ticking = setInterval(() => ticks++, 10);
    await sleep(53);
    clearInterval(ticking);
    return [events, ticks, Date.now() - date, Math.round(performance.now() - watch), Number(process.hrtime.bigint() - nanos)];`;
  assert.deepEqual(await seenWith(t, ['--prompt'], body), [
    ['crypto', 'read', 'stat', '1 ms', '2 ms'],
    5,
    53,
    53,
    53e6,
  ]);
});

test('prompt puts AbortSignal.timeout among the timers', async (t) => {
  const body =
    "const [start, signal] = [Date.now(), AbortSignal.timeout(20)]; const ended = once(signal, 'abort').then(() => Date.now()); await sleep(30); return [(await ended) - start, signal.reason.name];";
  assert.deepEqual(await seenWith(t, ['--prompt'], body), [20, 'TimeoutError']);
});

test("prompt leaves a test's own fake timers and mocks working", async (t) => {
  const body = `
    t.mock.timers.enable({ apis: ['setTimeout', 'Date'], now: 1000 });
    let at;
    setTimeout(() => { at = Date.now(); }, 60000);
    t.mock.timers.tick(60000);
    t.mock.timers.reset();
    t.mock.method(Math, 'random', () => 0.5);
    await sleep(1);
    return [at, Math.random()];`;
  assert.deepEqual(await seenWith(t, ['--prompt', '--seed', '1'], body), [61000, 0.5]);
});

const OPERATIONS = {
  'fs.writeFile': "promisify(fs.writeFile)('out', '')",
  'fs.promises.readFile': 'fs.promises.readFile(__filename)',
  'fileHandle.stat': 'handle.stat()',
  'fs.createReadStream': "once(fs.createReadStream(__filename).resume(), 'close')",
  'fs.createWriteStream': "once(fs.createWriteStream('out').end('x'), 'close')",
  'zlib.gzip': "promisify(zlib.gzip)('x')",
  'crypto.pbkdf2': "promisify(crypto.pbkdf2)('a', 'b', 1, 8, 'sha256')",
  'crypto.subtle.digest': "crypto.subtle.digest('SHA-256', Buffer.alloc(1))",
  'socket.connect': "once(http.get(url, { agent: false }), 'response')",
  'socket.write': "once(http.get(url, { agent: false }), 'response')",
  fetch: 'fetch(url)',
  'child.stdout.read': "once(child.spawn(process.execPath, ['--version']).stdout, 'data')",
  'child_process.spawn': "promisify(child.execFile)(process.execPath, ['--version'])",
};

for (const [what, call] of Object.entries(OPERATIONS)) {
  test(`${what} can be made late, and still completes`, async (t) => {
    // The timer is set first and is shorter, so it fires first however slow the machine is.
    const body = `
      const [url, handle] = [await serve(t), await fs.promises.open(__filename)];
      let hasSlept = false;
      sleep(150).then(() => { hasSlept = true; });
      await ${call};
      await handle.close();
      return hasSlept;`;
    assert.equal(await seenWith(t, ['--late', `${what}@a.test.js#1.1`, '--delay-ms', '200'], body), true);
  });
}

test('a late write lands late, and a stall keeps timers in order', async (t) => {
  const write = "fs.promises.writeFile('out', ''); await sleep(50); return fs.existsSync('out');";
  assert.equal(await seenWith(t, ['--late', 'fs.promises.writeFile@a.test.js#1.1', '--delay-ms', '250'], write), false);
  const timers =
    'const start = Date.now(), order = []; setTimeout(() => order.push(10), 10); await sleep(20); return [order, Date.now() - start >= 200];';
  assert.deepEqual(await seenWith(t, ['--stall', 'setTimeout@a.test.js#1.1', '--delay-ms', '200'], timers), [
    [10],
    true,
  ]);
});

test('a full thread pool holds the work that no other control sees', async (t) => {
  const body = `const start = Date.now(); await promisify(fs.realpath.native)('.'); return Date.now() - start >= 100;`;
  assert.equal(await seenWith(t, ['--late', 'thread-pool#1.1', '--delay-ms', '1000'], body), true);
});

test('file times tie, or come apart', async (t) => {
  const body = `const timeOf = (text) => (fs.writeFileSync('a', text), fs.statSync('a').mtimeMs);
    const times = [timeOf('a'), timeOf('b'), timeOf('c')]; return new Set(times).size;`;
  // One of the two gaps may hold the end of a tick.
  assert.ok((await seenWith(t, ['--same-file-times'], body)) <= 2);
  assert.equal(await seenWith(t, ['--later-file-times'], body), 3);
});
