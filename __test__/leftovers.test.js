const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Leftovers } = require('../npm/hooks/controls/leftovers.js');

test('a timer that was cleared, or that lets the process end, is no leftover', () => {
  const leftovers = new Leftovers();
  leftovers.add('operation');
  leftovers.add('timer', { handle: { hasRef: () => true } });
  leftovers.add('cleared', { isGone: true });
  leftovers.add('watchdog', { handle: { hasRef: () => false } });
  assert.deepEqual(leftovers.calls, ['operation', 'timer']);
});

test("an error is blamed on the leftover that led to it, and on none after a hook's own work", async () => {
  const leftovers = new Leftovers();
  for (const call of ['first', 'second']) leftovers.add(call);
  leftovers.outlive(false);
  leftovers.add("a hook's");
  leftovers.end('first');
  leftovers.add('started by the first');
  await new Promise((resolve) => setImmediate(resolve));
  const blamed = ['second', 'started by the first', "a hook's"].map((call) => (leftovers.end(call), leftovers.latest));
  assert.deepEqual(blamed, ['second', 'first', undefined]);
});
