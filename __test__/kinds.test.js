// A whole diagnosis of the kinds that no other test reaches. In each, the input decides the outcome on any machine.
const assert = require('node:assert/strict');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

/** Diagnoses the test named `target`, checks its kind and its replay, and returns the diagnosis. */
async function diagnosed(t, kind, lines) {
  const header = "const [assert, { test }] = [require('node:assert'), require('node:test')];";
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'node --test' } },
    'a.test.js': [header, ...lines].join('\n'),
  });
  const watched = await flakerad(['watch', 'target', '--fast', '--json'], { cwd });
  const diagnosis = JSON.parse(watched.stdout || assert.fail(watched.stderr));
  assert.equal(diagnosis.kind, kind, watched.stdout);

  const { status, stdout, stderr } = await flakerad([...diagnosis.replay, '--json'], { cwd });
  assert.equal(status, 1, stderr);
  assert.equal(JSON.parse(stdout).failure.message, diagnosis.failure.message);
  return diagnosis;
}

const places = ({ sites }) => sites.map(({ what, file, line }) => `${what} ${file}:${line}`);

test('clock: the read that decides is blamed', async (t) => {
  // Half of every second fails, in any zone and on any date. A rare edge, once met by chance, could be lost again.
  const diagnosis = await diagnosed(t, 'clock', [
    "test('target', () => {",
    '  const now = new Date();',
    "  assert.ok(now.getUTCMilliseconds() >= 500, 'rounded down');",
    '});',
  ]);
  assert.deepEqual([diagnosis.verdict, places(diagnosis)], ['timing', ['new Date() a.test.js:3']]);
  const msOf = ({ setting }) => new Date(setting.clock).getUTCMilliseconds();
  assert.ok(msOf(diagnosis.witness.failing) < 500 && msOf(diagnosis.witness.passing) >= 500);
});

test('random: a helper that many lines share is blamed on the line that decides', async (t) => {
  const diagnosis = await diagnosed(t, 'random', [
    'const below = (end) => Math.floor(Math.random() * end);',
    "test('target', () => {",
    '  const [width, height] = [below(10), below(10)];',
    '  const count = below(2);',
    "  assert.ok(count > 0 && width + height >= 0, 'empty');",
    '});',
  ]);
  assert.deepEqual(places(diagnosis), ['Math.random() a.test.js:5']);
});

test('time-zone: the halves differ in their zone alone', async (t) => {
  // West of Greenwich it always fails, and elsewhere never: either way another zone makes the pair.
  const { verdict, witness, sites } = await diagnosed(t, 'time-zone', [
    "test('target', () => assert.ok(new Date('2030-06-15').getDate() === 15, 'the day before'));",
  ]);
  const [failing, passing] = [witness.failing.setting, witness.passing.setting];
  assert.deepEqual([verdict, sites], ['timing', []]);
  assert.notEqual(failing.zone, passing.zone);
  assert.deepEqual({ ...failing, zone: undefined }, { ...passing, zone: undefined });
});

test('load: a pause fails where free work passes', async (t) => {
  // The work overruns at any speed. A budget that only a slowdown breaks would rest on this machine's load.
  const { verdict, witness, sites } = await diagnosed(t, 'load', [
    "test('target', () => {",
    '  const start = performance.now();',
    '  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);',
    "  assert.ok(performance.now() - start < 10, 'over budget');",
    '});',
  ]);
  assert.deepEqual(
    [verdict, places({ sites }), witness.failing.setting.pace.delays[0].kind, witness.passing.setting.pace],
    ['timing', ['performance.now() a.test.js:3'], 'pause', { mode: 'prompt' }],
  );
});

test('leaked-async: the culprit and its timer are named', async (t) => {
  // An interval falls due during the target however long the runner takes to reach it.
  const diagnosis = await diagnosed(t, 'leaked-async', [
    'let polls = 0;',
    "test('polls', () => void setInterval(() => polls++, 5).unref());",
    "test('does nothing', () => {});",
    "test('target', async () => {",
    '  const before = polls;',
    '  await new Promise((done) => setTimeout(done, 30));',
    "  assert.ok(polls === before, 'it polled');",
    '});',
  ]);
  assert.deepEqual(
    [diagnosis.verdict, diagnosis.culprits, places(diagnosis)],
    ['order-dependency', [{ name: 'polls', file: 'a.test.js', occurrence: 0 }], ['setInterval() a.test.js:3']],
  );
});

test('polluter: a harmless timer that it also leaves is not the cause', async (t) => {
  const { sites } = await diagnosed(t, 'polluter', [
    "let currency = 'EUR';",
    "test('yen', () => { currency = 'JPY'; setInterval(() => {}, 5).unref(); });",
    "test('target', async () => {",
    '  await new Promise((done) => setTimeout(done, 30));',
    "  assert.ok(currency === 'EUR', 'in yen');",
    '});',
  ]);
  assert.deepEqual(sites, []);
});

test('random: a draw that ends the process, or the loading of the file, is blamed', async (t) => {
  const exits = await diagnosed(t, 'random', ["test('target', () => void (Math.random() < 0.5 && process.exit(0)));"]);
  // A listing tries up to 16 times, so it does not miss this one.
  const throws = await diagnosed(t, 'random', [
    "if (Math.random() < 0.27) throw new Error('too young');",
    "test('target', () => {});",
  ]);
  assert.deepEqual([places(exits), places(throws)], [['Math.random() a.test.js:2'], ['Math.random() a.test.js:2']]);
});

test('random: a draw that is also an async operation is still a draw', async (t) => {
  const diagnosis = await diagnosed(t, 'random', [
    "const draw = require('node:util').promisify(require('node:crypto').randomBytes);",
    "test('target', async () => assert.ok((await draw(1))[0] < 128, 'too high'));",
  ]);
  assert.deepEqual(places(diagnosis), ['crypto.randomBytes() a.test.js:3']);
});
