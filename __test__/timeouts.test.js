// A whole diagnosis of a timeout: slow, or stuck.
const assert = require('node:assert/strict');
const { test } = require('node:test');
const { lineOfCall } = require('../npm/hooks/controls/timing/profile.js');
const { createProject, flakerad } = require('./support.js');

async function diagnosed(t, script, failure, files) {
  const cwd = createProject(t, { 'package.json': { scripts: { test: script } }, 'failure.txt': failure, ...files });
  const { stdout, stderr } = await flakerad(['watch', 'target', '--failure', 'failure.txt', '--fast', '--json'], {
    cwd,
  });
  return JSON.parse(stdout || assert.fail(stderr));
}

test('a slow test is blamed on its longest line, with its margin', async (t) => {
  const { kind, sites, spent, margin, remediation } = await diagnosed(t, 'vitest run', 'Test timed out in 5000ms.', {
    'heavy.mjs': `const used = () => process.cpuUsage().user + process.cpuUsage().system;
for (const end = used() + 250_000; used() < end; );`,
    'a.test.mjs': [
      "import { test } from 'vitest';",
      "test('target', async () => {",
      '  await Promise.resolve();',
      "  await import('./heavy.mjs');",
      '});',
    ].join('\n'),
  });
  assert.deepEqual([kind, sites[0].line, margin.unit], ['load', 4, 'slowdown']);
  const [{ what, at }] = spent.parts;
  assert.deepEqual([spent.limitMs, what, at], [5000, "await import('./heavy.mjs');", 'a.test.mjs:4']);
  assert.match(remediation, /Import that module at the top.*Raise the limit/);
});

test('a stuck test is blamed on the listener that comes too late', async (t) => {
  // It misses the event whenever the read takes over 150 ms.
  const { kind, sites, margin, remediation } = await diagnosed(t, 'node --test', 'test timed out after 1000ms', {
    'a.test.js': [
      "const [{ EventEmitter, once }, { test }] = [require('node:events'), require('node:test')];",
      "test('target', { timeout: 1000 }, async (t) => {",
      '  const [job, alive] = [new EventEmitter(), setInterval(() => {}, 60_000)];',
      '  t.after(() => clearInterval(alive));',
      "  setTimeout(() => job.emit('done'), 150);",
      "  await require('node:fs').promises.stat('.');",
      "  const done = once(job, 'done');",
      "  job.emit('log'), job.on('log', Object).off('log', Object), await done;",
      '});',
    ].join('\n'),
  });
  assert.deepEqual(
    [kind, margin.unit, ...sites.slice(0, 2).map(({ what, line }) => [what, line])],
    ['race', 'ms', ["The listener that misses 'done'", 7], ['The await that never ends', 8]],
  );
  assert.match(remediation, /no timeout is long enough/);
});

test("a call is looked for only in its function's own lines", () => {
  const text = [
    'beforeEach(() => {',
    '  const a = 1;',
    '',
    '  app.render(a);',
    '});',
    'test(() => {',
    '  load();',
    '});',
  ];
  const lines = ['App.render', 'load', '', undefined].map((callee) => lineOfCall(text.join('\n'), 1, callee));
  assert.deepEqual(lines, [4, 1, 1, 1]);
});
