const assert = require('node:assert/strict');
const { it } = require('node:test');
const { advise, analyse, parseRun } = require('flakerad');

const REPORT = '<testsuite><testcase classname="a.test.js" name="cart &gt; café" time="0.5"/></testsuite>';

it('has named exports for ESM too', async () => {
  const library = await import('flakerad');
  assert.deepEqual([library.advise, library.analyse, library.parseRun], [advise, analyse, parseRun]);
});

it('reads text and bytes alike', () => {
  const [text, ...others] = parseRun([
    REPORT,
    Buffer.from(`\ufeff${REPORT}`, 'utf16le'),
    new TextEncoder().encode(REPORT),
  ]);
  assert.deepEqual([text.id, text.status, text.durationMs], ['cart › café', 'passed', 500]);
  assert.deepEqual(others, [text, text]);
});

it('names the report that cannot be read, and why', () => {
  assert.throws(() => parseRun([REPORT, REPORT.slice(0, -5)]), { name: 'Error', message: /^reports\[1\] is cut off/ });
  assert.throws(() => parseRun([new Uint8Array()]), { message: /^reports\[0\] is empty/ });
});

it('analyses results from any source, in the order of their numbers', () => {
  const result = (status, message) => [{ id: 'adds', file: 'a.test.js', status, message }];
  const { flakes } = analyse([
    { run: 20_000_000_000, results: result('failed', 'got 404') },
    { run: 7, results: result('failed', 'half an emoji: \ud83d, and \\ud83d') },
    { run: 8, results: result('passed') },
  ]);
  assert.deepEqual([flakes[0].failedRuns, flakes[0].kind], [[7, 20_000_000_000], 'race']);
  assert.equal(flakes[0].failures[0].message, 'half an emoji: \ufffd, and \\ud83d');
  assert.match(advise(flakes[0]), /usually means a race.*\n.*npx flakerad watch adds --file a\.test\.js$/);
});

it('gives a TypeError that names the bad argument', () => {
  const run = { run: 1, results: [] };
  for (const [call, message] of [
    [() => parseRun(REPORT), /^reports must be an array/],
    [() => parseRun([REPORT, 3]), /^reports\[1\] must be a string/],
    [() => analyse(), /^runs must be an array/],
    [() => analyse([null]), /^runs\[0\] must be an object/],
    [() => analyse([{ ...run, run: 1.5 }]), /^runs\[0\]\.run must be a whole number/],
    [() => analyse([run, run]), /^runs\[1\]\.run repeats 1/],
    [() => analyse([{ run: 1 }]), /^runs\[0\]: missing field `results`$/],
    [() => analyse([{ ...run, exitCode: 1n }]), /^runs\[0\] must be plain data/],
    [() => analyse([{ run: 1, results: [{ id: 'a', status: 'ok' }] }]), /^runs\[0\]\.results\[0\]\.status: .*`passed`/],
    [() => advise(), /^flake must be an object/],
    [() => advise({ id: 3 }), /^flake\.id: /],
  ]) {
    assert.throws(call, { name: 'TypeError', message });
  }
});
