const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { record, withHistory } = require('./records.js');
const { createProject, flakerad } = require('./support.js');

const daily = (count) =>
  Array.from({ length: count }, (_, n) => record(`cart › day ${n + 1}`, { startedAt: new Date(2026, 0, n + 1) }));

describe('history', () => {
  test('lists the newest twenty, and exports everything unless limited', async (t) => {
    const cwd = createProject(t, withHistory(daily(25)));
    const { stdout } = await flakerad(['history'], { cwd });
    const days = [...stdout.matchAll(/day (\d+)/g)].map(([, day]) => Number(day));
    assert.deepEqual([days.length, days[0], days.at(-1)], [20, 25, 6]);
    assert.match(stdout, /5 older/);

    const exported = async (...flags) => (await flakerad(['history', '--export', ...flags], { cwd })).stdout;
    assert.equal(await exported('json').then(JSON.parse).then(JSON.stringify), JSON.stringify(daily(25).reverse()));
    assert.equal(JSON.parse(await exported('json', '--limit', '2')).length, 2);
    assert.equal((await exported('csv')).trimEnd().split('\n').length, 26);
  });

  test('filters by a part of a name or a regex, from any folder of the repository', async (t) => {
    const root = createProject(t, { ...withHistory(daily(12)), '.git/HEAD': '', 'src/a.js': '' });
    const names = async (pattern) => {
      const { stdout } = await flakerad(['history', pattern, '--json'], { cwd: path.join(root, 'src') });
      return JSON.parse(stdout).map((it) => it.test.name.slice('cart › '.length));
    };
    assert.deepEqual(await names('cart > day 1'), ['day 12', 'day 11', 'day 10', 'day 1']);
    assert.deepEqual(await names('/day [23]$/'), ['day 3', 'day 2']);
    assert.deepEqual(await names('checkout'), []);
  });

  test('keeps a formula as text, and warns of a torn record', async (t) => {
    const cwd = createProject(t, withHistory([record('=1+1'), '{"version":1,"te', record('whole')]));
    const { status, stdout, stderr } = await flakerad(['history', '--export', 'csv'], { cwd });
    assert.equal(status, 0);
    assert.match(stdout, /Z,whole,[^]*Z,'=1\+1,/);
    assert.match(stderr, /1 damaged record .* line 2/);
  });

  test('an empty history is no fault, but a bad option is', async (t) => {
    const cwd = createProject(t, {});
    assert.match((await flakerad(['history'], { cwd })).stdout, /Nothing has been diagnosed/);
    assert.equal((await flakerad(['history', '--export', 'json'], { cwd })).stdout, '[]\n');
    for (const flag of ['--export=xml', '--limit=-1'])
      assert.equal((await flakerad(['history', flag], { cwd })).status, 2);
  });
});

describe('report', () => {
  test('writes each test once, with its evidence and its earlier diagnoses', async (t) => {
    const later = { startedAt: '2026-05-01T00:00:00Z', evidence: 'The latest evidence.' };
    const unknownKind = record('from a later release', { kind: 'of-a-later-release' });
    const cwd = createProject(t, withHistory([record('<b>bold</b>'), record('<b>bold</b>', later), unknownKind]));
    const { status, stdout } = await flakerad(['report', '--out', 'site/index.html'], { cwd });
    assert.deepEqual([status, stdout], [0, 'Wrote site/index.html (2 tests).\n']);
    const page = fs.readFileSync(path.join(cwd, 'site', 'index.html'), 'utf8');
    assert.match(page, /&lt;b&gt;bold.*--seed 7.*The latest evidence.*with seed 9.*Earlier diagnoses \(1\)/s);
    assert.match(page, /from a later release<\/h2>.*Update flakerad/s);
    assert.doesNotMatch(page, /<b>|https?:/);
  });

  test('refuses an empty history, a folder, and a file of another kind', async (t) => {
    const empty = await flakerad(['report'], { cwd: createProject(t, {}) });
    assert.equal(empty.status, 2);
    assert.match(empty.stderr, /Run flakerad watch/);

    const cwd = createProject(t, { ...withHistory([record('a')]), 'notes.txt': 'mine' });
    for (const out of ['.', 'notes.txt', 'notes.txt/page.html']) {
      assert.equal((await flakerad(['report', '--out', out], { cwd })).status, 2, out);
    }
    assert.equal(fs.readFileSync(path.join(cwd, 'notes.txt'), 'utf8'), 'mine');
  });
});
