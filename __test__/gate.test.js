// `scan --changed`, on real branches.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

const HEALTHY = "it('adds', () => {});\n";
const AVA = "const test = require('ava');\nrequire('./a');\ntest('adds', () => {});";
/** It passes in UTC, and a scan always tries a zone to the west. */
const CHECK = "require('assert').equal(new Date('2030-03-10').getDate(), 10)";
const flake = (title) => `it('${title}', () => ${CHECK});\n`;

/** A Mocha project whose base has `before`. `after` is written over it, and null deletes a file. */
function branch(t, before, after) {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'mocha' } },
    '.gitignore': 'node_modules',
    ...before,
  });
  const identity = ['-c', 'user.name=a', '-c', 'user.email=a@example.com', '-c', 'commit.gpgsign=false'];
  const git = (line) => execFileSync('git', [...identity, ...line.split(' ')], { cwd, encoding: 'utf8' });
  const commit = (files) => {
    for (const [name, text] of Object.entries(files)) {
      if (text === null) fs.rmSync(path.join(cwd, name));
      else fs.writeFileSync(path.join(cwd, name), text);
    }
    for (const line of ['add --all', 'commit -qm change --allow-empty']) git(line);
  };
  git('init -qb trunk');
  commit({});
  git('checkout -qb feature');
  commit(after);
  return { cwd, git, commit };
}

async function gate({ cwd }, { base = ['trunk'], env } = {}) {
  const args = ['scan', '--fast', '--json', '--changed', ...base];
  const { status, stdout, stderr } = await flakerad(args, {
    cwd,
    env: { TZ: 'UTC', GITHUB_BASE_REF: undefined, ...env },
  });
  const account = JSON.parse(stdout || assert.fail(stderr));
  const names = (list) => list.map(({ test, toleratedAs }) => [test.name, toleratedAs].filter(Boolean).join(': '));
  return { ...account, status, outline: [status, ...names(account.diagnoses), ...names(account.tolerated)] };
}

test('a new flake counts, and an old one does not, though its file and its title are new', async (t) => {
  const padding = Array.from({ length: 8 }, (_, n) => `it('adds ${n}', () => {});\n`).join('');
  const project = branch(
    t,
    { 'test/a.js': padding + flake('old') },
    { 'test/a.js': null, 'test/b.js': `// Moved.\n${padding}${flake('retitled')}`, 'test/c.js': flake('new') },
  );
  const { outline, run } = await gate(project);
  assert.deepEqual(outline, [1, 'new', 'retitled: on-base']);
  assert.deepEqual([run.commit, project.git('status --porcelain')], [project.git('rev-parse HEAD').trim(), '']);
});

test('a flake that a set-up file brings to an old test counts, unless the team lets its kind pass', async (t) => {
  const before = { '.mocharc.json': { file: ['./setup.js'] }, 'setup.js': '', 'test/a.js': HEALTHY };
  const project = branch(t, before, { 'setup.js': `beforeEach(() => ${CHECK});` });
  assert.deepEqual((await gate(project)).outline, [1, 'adds']);
  project.commit({ '.flakeradrc.json': '{ "scan": { "blocks": ["random"] } }' });
  assert.deepEqual((await gate(project)).outline, [0, 'adds: allowed-kind']);
});

test('a new test that has too little room is stopped', { skip: process.platform !== 'linux' }, async (t) => {
  const works = `it('works', () => {
    const used = () => process.cpuUsage().user + process.cpuUsage().system;
    for (const end = used() + 100_000; used() < end; );
  }).timeout(1000);`;
  const after = { 'test/b.js': works, '.flakeradrc.json': '{ "scan": { "minMargin": 60 } }' };
  const { outline, diagnoses, margins } = await gate(branch(t, { 'test/a.js': HEALTHY }, after));
  assert.deepEqual([outline, diagnoses[0].kind, margins[0].limitMs], [[1, 'works'], 'load', 1000]);
});

test('what cannot be checked is exit 2, with the way out', async (t) => {
  const compiled = { 'package.json': { scripts: { test: 'mocha dist/*.js' } }, 'dist/a.js': HEALTHY, 'src/a.ts': '' };
  for (const [before, after, reason] of [
    [
      { 'test/a.js': HEALTHY },
      { 'test/a.js': `it.only('is debugged', () => {});\n${flake('hidden')}` },
      /line 1 focuses/,
    ],
    [compiled, { 'src/b.test.ts': flake('unbuilt') }, /Build the project first/],
    [
      {
        'package.json': { scripts: { test: 'mocha && ava' } },
        'test/a.js': `require('../a');\n${HEALTHY}`,
        'a.test.js': AVA,
      },
      { 'a.js': '' },
      /run by AVA[^]*name their folders/,
    ],
  ]) {
    const { status, undiagnosed } = await gate(branch(t, before, after));
    assert.equal(status, 2);
    assert.match(undiagnosed[0].reason, reason);
  }
});

test("under GitLab's merged results, the target's later changes are not the branch's", async (t) => {
  const project = branch(t, { 'test/a.js': HEALTHY }, { 'README.md': '' });
  const commitOf = (name) => project.git(`rev-parse ${name}`).trim();
  const forkPoint = commitOf('trunk');
  project.git('checkout -q trunk');
  project.commit({ 'test/b.js': flake('theirs') });
  for (const line of ['checkout -q --detach', 'merge -q --no-edit feature']) project.git(line);
  const env = { CI_MERGE_REQUEST_TARGET_BRANCH_SHA: commitOf('trunk'), CI_MERGE_REQUEST_DIFF_BASE_SHA: forkPoint };
  const { status, scanned } = await gate(project, { base: [], env });
  assert.deepEqual([status, scanned.tests], [0, 0]);
});
