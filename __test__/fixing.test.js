// From a diagnosis to a verified fix: the diff, a witness from elsewhere, and what an agent sees.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

const read = (cwd, file) => fs.readFileSync(path.join(cwd, file), 'utf8');

async function json(cwd, ...args) {
  const { status, stdout, stderr } = await flakerad([...args, '--fast', '--json'], { cwd });
  return { status, ...JSON.parse(stdout || assert.fail(stderr)) };
}

const STORE = `exports.save = async (cache) => {
  await require('node:fs/promises').stat(__filename);
  cache.isSaved = true;
};`;
const RACE = `const { save } = require('./store.js');

test('saves', async () => {
  const cache = {};
  save(cache);
  await new Promise((done) => setTimeout(done, 40));
  expect(cache.isSaved).toBe(true);
});
`.replaceAll('\n', '\r\n');

test('a diff is tried in a copy, applies in another checkout, and is verified there', async (t) => {
  const files = { 'package.json': { scripts: { test: 'jest' } }, 'store.js': STORE, 'a.test.js': RACE };
  const [here, there] = [createProject(t, files), createProject(t, files)];
  const diagnosis = await json(here, 'watch', 'saves');
  assert.match(diagnosis.patch, /^\+ {2}await save\(cache\);\r$/m);
  assert.deepEqual([read(here, 'a.test.js'), read(here, diagnosis.apply.at(-1))], [RACE, diagnosis.patch]);

  fs.writeFileSync(path.join(there, 'flake.json'), JSON.stringify(diagnosis));
  const verifyWith = async (text) => {
    if (text) fs.writeFileSync(path.join(there, 'a.test.js'), text);
    const { status, fix } = await json(there, 'verify', '--witness', 'flake.json');
    return [status, fix.kind];
  };
  execFileSync('git', ['apply'], { cwd: there, input: diagnosis.patch });
  assert.deepEqual(await verifyWith(), [0, 'race-gone']);
  assert.deepEqual(await verifyWith(RACE.replace('test(', 'test.skip(')), [1, 'skipped']);
  assert.equal((await verifyWith(`jest.retryTimes(9);${RACE}`))[0], 1);
});

test('no diff is shown that breaks another test of the file', async (t) => {
  const source = (last) => `const { test } = require('node:test');
const assert = require('node:assert');
const stored = new Map();
const localStorage = { setItem: (key, value) => stored.set(key, value), clear: () => stored.clear() };
test('is empty', () => assert.equal(stored.size, 0));
test('stores', () => {
  localStorage.setItem('a', 1);
});
test('is last', () => assert.ok(${last}));
`;
  const patchFor = async (last) => {
    const cwd = createProject(t, { 'package.json': { scripts: { test: 'node --test' } }, 'a.test.js': source(last) });
    return (await json(cwd, 'watch', 'is empty')).patch;
  };
  assert.match(await patchFor('stored'), /^\+ {2}localStorage\.clear\(\);$/m);
  assert.equal(await patchFor('stored.has("a")'), null);
});

test('an agent gets the answer and the next command, and no progress', async (t) => {
  const source = "require('node:test')('wins', () => require('node:assert').ok(Math.random() < 0.5));";
  const cwd = createProject(t, { 'package.json': { scripts: { test: 'node --test' } }, 'a.test.js': source });
  const { stdout, stderr } = await flakerad(['watch', 'wins', '--fast'], { cwd, env: { AI_AGENT: '1' } });
  assert.equal(stderr, '');
  assert.match(stdout, /^NON-DETERMINISTIC INPUT[^]*\nNext: .*npx flakerad verify wins --file a\.test\.js\n$/);
});

test('init --agent writes a skill where agents look, and replaces none', async (t) => {
  const [own, shared] = ['.claude', '.agents'].map((home) => `${home}/skills/fix-flaky-test/SKILL.md`);
  const cwd = createProject(t, { 'package.json': {}, [own]: 'ours' });
  assert.equal((await flakerad(['init', '--agent', '--force'], { cwd })).status, 0);
  assert.equal(read(cwd, own), 'ours');
  assert.match(read(cwd, shared), /^---\nname: fix-flaky-test\ndescription: .{1,1024}\n---\n/);
});
