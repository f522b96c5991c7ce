const assert = require('node:assert/strict');
const { test } = require('node:test');
const { diagnose } = require('..');
const { createProject } = require('./support.js');

test('a bad argument is a TypeError that names it', async () => {
  const cases = [
    [[/a/], /pattern must be/],
    [['a', null], /options must be an object/],
    [['a', { rerun: 4 }], /Did you mean "reruns"/],
    [['a', { reruns: '4' }], /"reruns": expected a whole number/],
    [['a', { timeoutMs: NaN }], /"timeoutMs" cannot be NaN/],
    [['a', { runner: 'ava' }], /The choices are jest, vitest, mocha, jasmine, node/],
    [['a', { file: 3 }], /"file"/],
    [['a', { signal: true }], /AbortSignal/],
    [['a', { onProgress: 'log' }], /onProgress must be a function/],
  ];
  for (const [args, message] of cases) await assert.rejects(diagnose(...args), { name: 'TypeError', message });
});

test('a fault in the project is a plain Error', async (t) => {
  const cwd = createProject(t, { '.flakeradrc.json': '{' });
  await assert.rejects(diagnose('a', { cwd }), { name: 'Error', message: /not valid JSON/ });
  await assert.rejects(diagnose('a', { cwd: `${cwd}/missing` }), { name: 'Error', message: /not a folder/ });
});

test('a signal that has already aborted starts nothing', async () => {
  await assert.rejects(diagnose('a', { signal: AbortSignal.abort('why'), onProgress: assert.fail }), {
    name: 'AbortError',
    cause: 'why',
  });
});
