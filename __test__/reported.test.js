// The search starts from the failure that the user had, and what it finds on the way is never lost.
const assert = require('node:assert/strict');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

async function json(args, cwd) {
  const { status, stdout, stderr } = await flakerad([...args.slice(0, 2), '--json', ...args.slice(2)], { cwd });
  return { status, ...JSON.parse(stdout || assert.fail(stderr)) };
}

test('a retold failure with no proof still gets a command, and verify fails on it', async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'mocha a.test.js' } },
    // It fails at every date that is far enough ahead, so no later one makes a pair.
    'a.test.js': `it('renews', () => {
      if (new Date().getFullYear() > ${new Date().getFullYear() + 1}) throw new Error('the licence has expired for good');
    });`,
  });
  const found = await json(['watch', 'renews', '--fast', '--failure', 'licences expire, at a.test.js:2'], cwd);
  assert.deepEqual([found.verdict, found.reported.at, found.reported.class], ['inconclusive', 'a.test.js:2', 'error']);
  assert.equal(found.reproduction.failed, found.reproduction.runs);
  assert.equal((await json(found.reproduction.replay, cwd)).failure.message, 'the licence has expired for good');
  const { status, conclusion, witnessed } = await json(['verify', 'renews', '--fast'], cwd);
  assert.deepEqual([status, conclusion, witnessed], [1, 'still-fails', false]);
});

test('a replay under Jest is the first thing that its process loads, whole name or not', async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'jest' } },
    'a.test.js': `const mark = 'loaded-' + process.pid;
      const fs = require('node:fs');
      const isFirst = !fs.existsSync(mark);
      fs.writeFileSync(mark, '');
      test('is the first', () => expect(isFirst).toBe(true));`,
  });
  for (const pattern of ['is the first', 'first']) {
    assert.equal((await json(['replay', pattern, '--file', 'a.test.js'], cwd)).failure, null, pattern);
  }
});
