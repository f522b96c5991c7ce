// The prompt clock, on an event loop that the tests turn by hand, so that none of them waits for real time.
const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Prompt } = require('../npm/hooks/controls/prompt.js');
const natives = require('../npm/hooks/natives.js');

const PATIENCE_MS = 1000;

function setUp(t, earlyMs = 0) {
  const [immediates, timeouts, events] = [[], new Set(), []];
  t.mock.method(natives, 'setImmediate', (callback) => immediates.push(callback));
  t.mock.method(natives, 'clearTimeout', (timeout) => timeouts.delete(timeout));
  t.mock.method(natives, 'setTimeout', (callback, ms) => {
    const timeout = { callback, ms };
    timeouts.add(timeout);
    return timeout;
  });
  const prompt = new Prompt(earlyMs);

  /** Turns the loop until it is idle, and returns what has happened since the last call. */
  function settle() {
    for (let turns = 0; immediates.length > 0; turns++) {
      assert.ok(turns < 1000, 'the loop never rests');
      immediates.shift()();
    }
    return events.splice(0);
  }

  /** Runs the real timeouts that the prompt has set, and returns their delays. */
  function expire() {
    const due = [...timeouts];
    timeouts.clear();
    for (const { callback } of due) callback();
    return due.map(({ ms }) => ms);
  }

  /** Returns the function that ends the operation. */
  function operation(name) {
    return request(name).end;
  }

  /** A server of this process has it from `arrive` until `answer`. */
  function request(name) {
    let end;
    let isWithServer = false;
    const start = (done) => {
      events.push(name);
      end = done;
    };
    prompt.enqueue({ start, patienceMs: PATIENCE_MS, watch: () => () => isWithServer });
    return { arrive: () => (isWithServer = true), answer: () => (isWithServer = false), end: () => end() };
  }

  /** `ripen` says that its real time has come. */
  function timer(name, ms, onFire) {
    const slot = prompt.reserve(ms);
    const fire = () => {
      events.push(`${name} at ${prompt.now()}`);
      onFire?.();
    };
    return { ripen: () => prompt.ripen(slot, fire), cancel: () => prompt.cancel(slot) };
  }

  return { prompt, settle, expire, operation, request, timer };
}

test('operations run one at a time, in the order started, and take no time', (t) => {
  const { prompt, settle, expire, operation } = setUp(t);
  const [endA, endB] = ['a', 'b'].map(operation);
  assert.deepEqual(settle(), ['a']);
  endA();
  // Nothing is running now, but this must not pass the one that waits.
  const endC = operation('c');
  assert.deepEqual(settle(), ['b']);
  endB();
  assert.deepEqual(settle(), ['c']);
  endC();
  assert.deepEqual([settle(), expire(), prompt.now()], [[], [], 0]);
});

test('an operation on an idle machine starts within its call', (t) => {
  const job = { start: () => assert.fail('refused'), patienceMs: PATIENCE_MS };
  assert.throws(() => setUp(t).prompt.enqueue(job), /refused/);
});

test('an operation that outlasts its patience lets the next start, and its end then frees nothing', (t) => {
  const { settle, expire, operation } = setUp(t);
  const [endA] = ['a', 'b', 'c'].map(operation);
  assert.deepEqual([settle(), expire(), settle()], [['a'], [PATIENCE_MS], ['b']]);
  endA();
  assert.deepEqual(settle(), []);
});

test('a request makes way for the work of the server that has it, and timers then wait for the answer', (t) => {
  const { settle, operation, request, timer } = setUp(t);
  const get = request('get');
  timer("the test's", 50).ripen();
  get.arrive();
  assert.deepEqual(settle(), ['get']);
  const endRead = operation('read');
  assert.deepEqual(settle(), ['read']);
  timer("the server's", 5, get.answer).ripen();
  endRead();
  assert.deepEqual(settle(), ["the server's at 5"]);
  get.end();
  assert.deepEqual(settle(), ["the test's at 50"]);
});

test('a request makes way for a timer that its server set, and for no earlier one', (t) => {
  const { settle, request, timer } = setUp(t);
  const get = request('get');
  const earlier = timer('earlier', 9);
  get.arrive();
  const nap = timer('nap', 5, get.answer);
  earlier.ripen();
  assert.deepEqual(settle(), ['get']);
  nap.ripen();
  assert.deepEqual(settle(), ['nap at 5']);
});

test('a request that has its answer keeps its turn', (t) => {
  const { settle, operation, request } = setUp(t);
  const get = request('get');
  get.arrive();
  operation('log');
  get.answer();
  assert.deepEqual(settle(), ['get']);
});

test('a timer waits for every operation, and for one that the last goes on to start', (t) => {
  const { settle, operation, timer } = setUp(t);
  const [endA, endB] = ['a', 'b'].map(operation);
  timer('timer', 5).ripen();
  assert.deepEqual(settle(), ['a']);
  endA();
  assert.deepEqual(settle(), ['b']);
  let endC;
  endB();
  natives.setImmediate(() => (endC = operation('c')));
  assert.deepEqual(settle(), ['c']);
  endC();
  assert.deepEqual(settle(), ['timer at 5']);
});

test('timers fire in due order, and none before its real time', (t) => {
  const { prompt, settle, expire, timer } = setUp(t);
  const [late, soon, last] = [timer('late', 20), timer('soon', 10), timer('last', 30)];
  late.ripen();
  assert.deepEqual([settle(), prompt.now()], [[], 0]);
  // The timer that is due first may be unreferenced, so the prompt keeps the process alive.
  assert.deepEqual([expire(), settle(), expire()], [[1], [], [1]]);
  soon.ripen();
  assert.deepEqual([settle(), expire()], [['soon at 10', 'late at 20'], []]);
  last.ripen();
  assert.deepEqual(settle(), ['last at 30']);
});

test('timers that fell due in a pause go before an immediate that the first sets, and later ones after it', (t) => {
  const { prompt, settle, timer } = setUp(t);
  const seen = [];
  const setImmediate = () => {
    prompt.onImmediate();
    natives.setImmediate(() => seen.push('immediate'));
  };
  const timers = [
    timer('first', 1, setImmediate),
    timer('overdue', 5, () => seen.push('overdue')),
    timer('later', 20, () => seen.push('later')),
  ];
  prompt.advance(10);
  for (const { ripen } of timers) ripen();
  settle();
  assert.deepEqual(seen, ['overdue', 'immediate', 'later']);
});

test('timers that tie fire in the order set', (t) => {
  const { settle, timer } = setUp(t);
  for (const { ripen } of ['a', 'b', 'c'].map((name) => timer(name, 5)).reverse()) ripen();
  assert.deepEqual(settle(), ['a at 5', 'b at 5', 'c at 5']);
});

test("a timer that another sets counts from that one's time", (t) => {
  const { settle, timer } = setUp(t);
  timer('outer', 10, () => timer('inner', 5).ripen()).ripen();
  timer('between', 12).ripen();
  timer('after', 16).ripen();
  assert.deepEqual(settle(), ['outer at 10', 'between at 12', 'inner at 15', 'after at 16']);
});

test('a cancelled timer does not fire, hold up others or move the clock', (t) => {
  const { prompt, settle, timer } = setUp(t);
  const [unripe, kept, ripe] = [timer('unripe', 1), timer('kept', 2), timer('ripe', 3)];
  kept.ripen();
  ripe.ripen();
  ripe.cancel();
  assert.deepEqual(settle(), []);
  unripe.cancel();
  assert.deepEqual([settle(), prompt.now()], [['kept at 2'], 2]);
});

test('early: the clock falls short from the first timer on, and by no more after the second', (t) => {
  const { prompt, settle, timer } = setUp(t, 1);
  assert.equal(prompt.now(), 0);
  timer('first', 20, () => timer('second', 20).ripen()).ripen();
  assert.deepEqual(settle(), ['first at 19', 'second at 39']);
});

test('release starts every operation, and lets a ripe timer pass an unripe one', (t) => {
  const { prompt, settle, operation, timer } = setUp(t);
  ['a', 'b', 'c'].forEach(operation);
  const unripe = timer('unripe', 1);
  timer('ripe', 2).ripen();
  assert.deepEqual(settle(), ['a']);
  prompt.release();
  assert.deepEqual(settle(), ['b', 'c', 'ripe at 2']);
  operation('d');
  unripe.ripen();
  assert.deepEqual(settle(), ['d', 'unripe at 2']);
});

test('a loop that waits for the clock ends, and a timer that it overran does not set the clock back', (t) => {
  const { prompt, settle, timer } = setUp(t);
  const overrun = timer('overrun', 2);
  assert.deepEqual([prompt.now(), prompt.now()], [0, 0]);
  for (let reads = 0; prompt.now() < 5; reads++) assert.ok(reads < 100_000, 'the clock stands still');
  overrun.ripen();
  assert.deepEqual(settle(), ['overrun at 5']);
});
