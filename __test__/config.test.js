const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { ROOT, createProject, flakerad } = require('./support.js');

const FILE = '.flakeradrc.json';
const read = (cwd) => JSON.parse(fs.readFileSync(path.join(cwd, FILE), 'utf8'));

test('init records the runner and points to a schema that ships', async (t) => {
  const cwd = createProject(t, { 'package.json': { scripts: { test: 'c8 mocha' } } });
  assert.match((await flakerad(['init'], { cwd })).stdout, /for Mocha/);
  const { runner, $schema } = read(cwd);
  assert.equal(runner, 'mocha');
  assert.ok(fs.existsSync($schema.replace('./node_modules/flakerad', ROOT)));
});

test('init keeps an existing file, even a broken one, unless forced', async (t) => {
  const cwd = createProject(t, { [FILE]: '{ mine' });
  assert.match((await flakerad(['init'], { cwd })).stdout, /Kept .* --force/);
  assert.equal(fs.readFileSync(path.join(cwd, FILE), 'utf8'), '{ mine');
  assert.match((await flakerad(['init', '--force'], { cwd })).stdout, /No test runner was found/);
  assert.equal(read(cwd).runner, undefined);
});

test('the file is read with a BOM or in UTF-16, and a flag beats it', async (t) => {
  const text = '\ufeff{\r\n"command": "echo from-the-file é"\r\n}';
  for (const content of [text, Buffer.from(text, 'utf16le')]) {
    const cwd = createProject(t, { [FILE]: content });
    assert.equal((await flakerad(['ci'], { cwd })).stderr, 'from-the-file é\n');
    assert.equal((await flakerad(['ci', '--', 'echo', 'flag'], { cwd })).stderr, 'flag\n');
  }
});

test('a fault in the file is exit 2, with its place and the way out', async (t) => {
  const cases = [
    ['{\n  "safemode": true\n}', /\.flakeradrc\.json:2:\d+: unknown key "safemode"\. Did you mean "safeMode"\?/],
    ['{\n  "fast": true\n  "reruns": 4\n}', /\.flakeradrc\.json:3:3: not valid JSON/],
    [Buffer.from('{"command": "é"}', 'latin1'), /Save it as UTF-8/],
    ['['.repeat(100_000), /not valid JSON/],
    [' '.repeat(2 << 20), /limit of 1 MiB/],
  ];
  for (const [content, message] of cases) {
    const { status, stderr } = await flakerad(['watch', 'a'], { cwd: createProject(t, { [FILE]: content }) });
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});
